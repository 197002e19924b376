package dev.millrace.cli.internal.snapshot;

import dev.millrace.ClusterStatus;
import dev.millrace.MillraceException;
import dev.millrace.StreamStore;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A store at one moment. Processes carry on while it is taken, so its figures may be a few entries apart.
 *
 * @param takenAtNs {@code System.nanoTime()}, for rates
 * @param freeBytes what new entries may still take
 */
public record StoreSnapshot(
        Path directory,
        long takenAtNs,
        long freeBytes,
        long capacityBytes,
        Optional<ClusterSnapshot> cluster,
        List<StreamSnapshot> streams) {
    public static StoreSnapshot of(StreamStore store) {
        long takenAtNs = System.nanoTime();
        List<StreamSnapshot> streams = surviving(
                store.streamNames(),
                name -> store.findStream(name)
                        .map(stream -> StreamSnapshot.of(
                                stream,
                                store.clock(),
                                store.cluster().map(ClusterStatus::inTouch).orElse(true))));
        File directory = store.directory().toFile();
        return new StoreSnapshot(
                store.directory(),
                takenAtNs,
                store.freeBytes(),
                directory.getTotalSpace(),
                store.cluster().map(ClusterSnapshot::new),
                streams);
    }

    public long diskBytes() {
        return streams.stream().mapToLong(stream -> stream.stats().diskBytes()).sum();
    }

    /** Describes each item, leaving out those that are deleted meanwhile. */
    static <T, R> List<R> surviving(List<T> items, Function<T, Optional<R>> describe) {
        List<R> described = new ArrayList<>();
        for (T item : items) {
            try {
                describe.apply(item).ifPresent(described::add);
            } catch (MillraceException e) {
                if (e.reason() != MillraceException.Reason.DELETED) {
                    throw e;
                }
            }
        }
        return List.copyOf(described);
    }
}
