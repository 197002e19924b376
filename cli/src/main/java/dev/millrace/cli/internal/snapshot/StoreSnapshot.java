package dev.millrace.cli.internal.snapshot;

import dev.millrace.StreamStore;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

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
        List<StreamSnapshot> streams = Probes.surviving(
                store.streamNames(),
                name -> store.findStream(name).map(stream -> StreamSnapshot.of(stream, store.clock())));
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
}
