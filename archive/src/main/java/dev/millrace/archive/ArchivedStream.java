package dev.millrace.archive;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.archive.internal.ArchiveReader;
import dev.millrace.archive.internal.BlockCursor;
import dev.millrace.archive.internal.Contents;
import dev.millrace.archive.internal.Part;
import dev.millrace.archive.internal.PartFile;
import dev.millrace.archive.internal.Parts;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One stream of an {@link Archive}. Its entries have the IDs, ordinals and fields that they had, but no producer. Thread-safe.
 *
 * <p>A read that meets a damaged or missing file throws {@link DamagedStoreException}, which names the entries that it held. A reader's next
 * poll goes on after them. Entries that were trimmed before they were archived, or whose days have been removed, are a gap.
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

    private final Path directory;
    private final Name name;

    ArchivedStream(Parts parts) {
        this.directory = parts.directory();
        this.name = Optional.ofNullable(parts.newestContents())
                .map(Contents::stream)
                .orElseGet(() -> Name.of(directory.getFileName().toString()));
    }

    /** Its name. */
    public Name name() {
        return name;
    }

    Path directory() {
        return directory;
    }

    /** A reader whose first entry is the first above this ID. It follows the archive as that grows. It reads files, and allocates a little for each. */
    public StreamReader readerAfter(StreamId id) {
        StreamReader reader = new ArchiveReader(directory);
        reader.seekAfter(id);
        return reader;
    }

    /** The newest entry's. */
    public StreamId lastId() {
        return Optional.ofNullable(new Parts(directory).last())
                .map(Part::lastId)
                .orElse(StreamId.MIN);
    }

    /** As {@link dev.millrace.MappedStream#range(StreamId, StreamId, int, EntryHandler)}. */
    public int range(StreamId first, StreamId last, int count, EntryHandler handler) {
        boolean[] within = {true};
        int handled = 0;
        try (StreamReader reader = readerAfter(first.equals(StreamId.MIN) ? first : first.previous())) {
            while (handled < count
                    && reader.peek(new OverGaps(entry -> within[0] = entry.id().compareTo(last) <= 0))
                    && within[0]) {
                handled += reader.poll(handler, 1);
            }
        }
        return handled;
    }

    /** As {@link dev.millrace.MappedStream#reverseRange(StreamId, StreamId, int, EntryHandler)}. */
    public int reverseRange(StreamId last, StreamId first, int count, EntryHandler handler) {
        Parts parts = new Parts(directory);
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
        try (BlockCursor cursor = new BlockCursor()) {
            for (Part part = Optional.ofNullable(parts.firstAfter(last)).orElseGet(parts::last); part != null; ) {
                try (PartFile file = new PartFile(directory, part)) {
                    for (int block = file.contents().blocks().size() - 1; block >= 0; block--) {
                        cursor.enter(file, block);
                        if (!cursor.walkBack(wanted)) {
                            return handled[0];
                        }
                    }
                    part = parts.lastBelow(part.firstOrdinal()) == null
                            ? null
                            : file.contents().previous();
                }
            }
        }
        return handled[0];
    }

    /** It opens every file. */
    public Extent extent() {
        List<Part> parts = new Parts(directory).all();
        long bytes = 0;
        long entries = 0;
        StreamId firstId = null;
        for (Part part : parts) {
            bytes += part.in(directory).toFile().length();
            try (PartFile file = new PartFile(directory, part)) {
                entries += file.contents().entries();
                firstId = firstId == null ? file.contents().firstId() : firstId;
            } catch (DamagedStoreException forVerifyToReport) {
                // It is counted, and its entries are not.
            }
        }
        return new Extent(parts.size(), bytes, entries, firstId);
    }
}
