package dev.millrace.cluster;

import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.forward.BlockWriter;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.replica.ReplicaStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Makes commands from a real lane, as a forwarder does. */
final class Blocks {
    private Blocks() {}

    /** What {@code sending} commits in a new store, in blocks of up to {@code most} entries. */
    static List<PacketWriter> of(
            Path directory, long most, Supplier<PacketWriter> head, Consumer<StreamProducer> sending) {
        try (StreamStore store =
                        StreamStore.open(directory, StoreOptions.defaults().withCallerHousekeeping(true));
                StreamProducer producer = store.stream("lanes").producer("own")) {
            sending.accept(producer);
            try (ReplicaStream stream = Objects.requireNonNull(
                            new Replica(store).pin(store.stream("lanes").identity()));
                    Lane lane = Objects.requireNonNull(stream.pinLane(Name.of("own")));
                    LogCursor cursor = lane.log().newCursor(false)) {
                List<PacketWriter> commands = new ArrayList<>();
                BlockWriter writer = new BlockWriter();
                for (cursor.seekOrdinal(1); cursor.load(); ) {
                    commands.add(writer.write(cursor, most, head.get()));
                }
                return commands;
            }
        }
    }
}
