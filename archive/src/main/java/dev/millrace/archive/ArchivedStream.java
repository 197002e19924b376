package dev.millrace.archive;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.archive.internal.BlockCursor;
import dev.millrace.archive.internal.Chapter;
import dev.millrace.archive.internal.History;
import dev.millrace.archive.internal.Part;
import dev.millrace.archive.internal.PartFile;
import dev.millrace.archive.internal.Parts;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The history of one name in an {@link Archive}: the streams that have had it, in turn. Entries have the IDs, ordinals, fields and producers that
 * they had, so IDs and ordinals can start again with the next stream. Thread-safe.
 *
 * <p>A read that meets a damaged or missing file throws {@link DamagedStoreException}, which names the entries that it held. A reader's next
 * poll goes on after them. Entries that were lost before they were archived, or whose days have been removed, are a gap.
 */
public final class ArchivedStream {
    /**
     * What the files hold.
     *
     * @param entries not counting those of files that cannot be read
     * @param firstId null if no file can be read
     */
    public record Extent(
            long files, long bytes, long entries, @Nullable StreamId firstId) {}

    private final Path archive;
    private final Name name;

    ArchivedStream(Path archive, Name name) {
        this.archive = archive;
        this.name = name;
    }

    /** Its name. */
    public Name name() {
        return name;
    }

    private List<Chapter> chapters() {
        return Chapter.of(archive, name);
    }

    /** A reader of each stream's entries above this ID. It follows the archive as that grows. It reads files, and allocates a little for each. */
    public StreamReader readerAfter(StreamId id) {
        StreamReader reader = new History(archive, name, null);
        reader.seekAfter(id);
        return reader;
    }

    /** The newest entry's. */
    public StreamId lastId() {
        return chapters().stream()
                .filter(chapter -> !chapter.isEmpty())
                .map(Chapter::lastId)
                .reduce(StreamId.MIN, (earlier, later) -> later);
    }

    /** Why its archiver has stopped, if it failed and could still write here. */
    public Optional<String> failure() {
        return chapters().stream().reduce((earlier, later) -> later).map(Chapter::failure);
    }

    /** As {@link dev.millrace.MappedStream#range(StreamId, StreamId, int, EntryHandler)}, for each stream in turn. */
    public int range(StreamId first, StreamId last, int count, EntryHandler handler) {
        try (History reader = new History(archive, name, null)) {
            var within = new EntryHandler() {
                int handled;
                boolean isOver;

                @Override
                public void onEntry(EntryView entry) {
                    int order = entry.id().compareTo(last);
                    if (order <= 0) {
                        handler.onEntry(entry);
                        handled++;
                    }
                    isOver = order >= 0 && !reader.leaveEarlierStream();
                }

                @Override
                public void onGap(long missed) {}
            };
            reader.seekAfter(first.equals(StreamId.MIN) ? first : first.previous());
            for (int read = 1; read > 0 && within.handled < count && !within.isOver; ) {
                read = reader.poll(within, 1);
            }
            return within.handled;
        }
    }

    /** As {@link dev.millrace.MappedStream#reverseRange(StreamId, StreamId, int, EntryHandler)}, from the latest stream back. */
    public int reverseRange(StreamId last, StreamId first, int count, EntryHandler handler) {
        int[] handled = {0};
        Predicate<EntryView> wanted = entry -> {
            if (handled[0] < count
                    && entry.id().compareTo(last) <= 0
                    && entry.id().compareTo(first) >= 0) {
                handler.onEntry(entry);
                handled[0]++;
            }
            return handled[0] < count && entry.id().compareTo(first) > 0;
        };
        List<Chapter> chapters = chapters();
        for (int index = chapters.size() - 1; index >= 0 && handled[0] < count; index--) {
            walkBack(chapters.get(index).parts(), last, wanted);
        }
        return handled[0];
    }

    private static void walkBack(Parts parts, StreamId last, Predicate<EntryView> wanted) {
        try (BlockCursor cursor = new BlockCursor()) {
            for (Part part = Optional.ofNullable(parts.firstAfter(last)).orElseGet(parts::last); part != null; ) {
                try (PartFile file = new PartFile(parts.directory(), part)) {
                    for (int block = file.contents().blocks().size() - 1; block >= 0; block--) {
                        cursor.enter(file, block);
                        if (!cursor.walkBack(wanted)) {
                            return;
                        }
                    }
                    part = parts.lastBefore(part) == null
                            ? null
                            : file.contents().previous();
                }
            }
        }
    }

    /** It opens every file. */
    public Extent extent() {
        long files = 0;
        long bytes = 0;
        long entries = 0;
        StreamId firstId = null;
        for (Chapter chapter : chapters()) {
            for (Part part : chapter.parts().all()) {
                files++;
                bytes += part.in(chapter.directory()).toFile().length();
                try (PartFile file = new PartFile(chapter.directory(), part)) {
                    entries += file.contents().entries();
                    firstId = firstId == null ? file.contents().firstId() : firstId;
                } catch (DamagedStoreException forVerifyToReport) {
                    // It is counted, and its entries are not.
                }
            }
        }
        return new Extent(files, bytes, entries, firstId);
    }
}
