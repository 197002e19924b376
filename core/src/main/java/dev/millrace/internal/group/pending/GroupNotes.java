package dev.millrace.internal.group.pending;

import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.Notes;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A group's {@link Notes} about entries: why they were rejected, until their dead letters are sent, and the IDs of the
 * latest 65,536 that were trimmed while they were pending.
 */
public final class GroupNotes {
    private static final int MOST_TRIMMED = 1 << 16;
    // More than a page's longest reasons take, so only entries that were rejected again and again can fill it.
    private static final int LARGE_PAGE_BYTES = 1 << 20;

    private final Chunks chunks;
    private final Notes reasons;
    private final Notes trimmed;
    private Map<Long, String> loaded = Map.of();
    private long loadedPage = -1;

    /** For one thread. It may not see the reasons that are written after its first {@link #reason}. */
    public GroupNotes(Chunks chunks) {
        this.chunks = chunks;
        this.reasons = new Notes(chunks.log().store().disk(), chunks.directory(), Notes.Kind.REASON);
        this.trimmed = new Notes(chunks.log().store().disk(), chunks.directory(), Notes.Kind.TRIMMED);
    }

    public void writeReason(long ordinal, String reason) {
        reasons.write(ordinal, reason);
    }

    /** Of a dead record in this state; null if it has none. */
    public @Nullable String reason(long ordinal, long state) {
        if (SlotState.consumer(state) != SlotState.HAS_REASON) {
            return null;
        }
        if (loadedPage != reasons.pageOf(ordinal)) {
            loaded = reasons.readPage(reasons.pageOf(ordinal), PacketReader::text);
            loadedPage = reasons.pageOf(ordinal);
        }
        return loaded.get(ordinal);
    }

    /** Deletes the reasons that no record needs. Needs the group's lock. */
    public void sweepReasons(SlotCursor slots) {
        for (long page : reasons.pages()) {
            long first = reasons.firstKeyOf(page);
            long end = reasons.firstKeyOf(page + 1);
            boolean settled = end <= CursorWord.ordinal(chunks.control().cursor())
                    && slots.nextBelow(first, end) == SlotCursor.NONE;
            // A large page goes as soon as it has no letter to send. An entry that is rejected just then loses its
            // reason.
            if (settled || (reasons.bytesOf(page) > LARGE_PAGE_BYTES && !hasLetters(slots, first, end))) {
                reasons.deletePage(page);
            }
        }
    }

    private static boolean hasLetters(SlotCursor slots, long first, long end) {
        long ordinal = slots.nextBelow(first, end);
        while (ordinal != SlotCursor.NONE && SlotState.kind(slots.state()) != SlotState.DEAD) {
            ordinal = slots.nextBelow(ordinal + 1, end);
        }
        return ordinal != SlotCursor.NONE;
    }

    public void noteTrimmed(StreamId id) {
        long number = chunks.control().countTrimmedId();
        try {
            if (number == trimmed.firstKeyOf(trimmed.pageOf(number))) {
                LongStream.of(trimmed.pages())
                        .filter(page -> page < trimmed.pageOf(number - MOST_TRIMMED))
                        .forEach(trimmed::deletePage);
            }
            trimmed.write(number, new PacketWriter().put(id));
        } catch (StoreFullException stillCounted) {
            // Consumers must be able to go on, or nothing frees the disk.
        }
    }

    /** In order of ID. */
    public List<StreamId> trimmedIds() {
        long end = chunks.control().trimmedIds();
        long first = Math.max(0, end - MOST_TRIMMED);
        return LongStream.rangeClosed(trimmed.pageOf(first), trimmed.pageOf(end - 1))
                .boxed()
                .flatMap(page -> trimmed.readPage(page, PacketReader::id).entrySet().stream())
                .filter(note -> note.getKey() >= first && note.getKey() < end)
                .map(Map.Entry::getValue)
                .sorted()
                .distinct()
                .toList();
    }
}
