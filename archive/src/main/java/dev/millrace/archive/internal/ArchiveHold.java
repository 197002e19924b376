package dev.millrace.archive.internal;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.internal.store.MappedStore;
import dev.millrace.internal.store.stream.StoreParts;
import java.util.List;

/**
 * An archive's hold on a name whose stream has been deleted or renamed, or has yet to be created.
 *
 * @param keptBytes the size of the deleted streams of that name which wait to be archived
 */
public record ArchiveHold(Name stream, Name reader, long keptBytes) {
    /** All that a store has. */
    public static List<ArchiveHold> in(StreamStore store) {
        StoreParts parts = ((MappedStore) store).streams().parts();
        return parts.call(() -> parts.directories().tenures().recorded().stream()
                .map(tenure -> new ArchiveHold(tenure.name(), tenure.reader(), 0))
                .distinct()
                .map(hold -> new ArchiveHold(
                        hold.stream, hold.reader, parts.directories().tenures().keptBytes(hold.stream)))
                .toList());
    }

    /** As {@link dev.millrace.MappedStream#removeReader}, for a name that no stream has now. What was kept for it is lost. */
    public static boolean remove(StreamStore store, Name stream, Name reader) {
        StoreParts parts = ((MappedStore) store).streams().parts();
        return parts.call(() -> parts.directories().abandon(stream, reader));
    }
}
