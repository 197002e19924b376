package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ConsumerGroup;
import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StageBuilder;
import dev.millrace.StageState;
import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Value;
import dev.millrace.support.Await;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever frees space goes on in a full store, and new work does not. */
class DrainingTest {
    private static final Field BODY = Field.of("body");
    private static final byte[] BYTES = new byte[1000];
    private static final StreamSettings HANDLED_GO =
            StreamSettings.defaults().withRetainEntries(1).withKeepUnacknowledged(true);

    @TempDir
    Path root;

    @Test
    @Thorough
    void stagesTimersLanesLettersAndMarksDrainAFullStore() throws Exception {
        Sandbox.onTmpfs(
                root,
                24,
                List.of(),
                Drains.class,
                "stage",
                "lane stage",
                "join",
                "join with state",
                "small snapshot",
                "large snapshot",
                "timers",
                "lanes",
                "letters",
                "marks",
                "values",
                "margin");
    }

    static final class Drains {
        public static void main(String[] arguments) throws IOException {
            for (String name : List.of(arguments).subList(1, arguments.length)) {
                System.out.println(name);
                Path directory = Path.of(arguments[0], name);
                try (StreamStore store = StreamStore.open(directory)) {
                    switch (name) {
                        case "stage", "lane stage" -> stage(store, name.equals("lane stage"));
                        case "join", "join with state" -> join(store, !name.equals("join"));
                        case "small snapshot" -> snapshot(store, directory, 100, 0);
                        case "large snapshot" -> snapshot(store, directory, 200_000, 600_000);
                        case "timers" -> timers(store);
                        case "lanes" -> lanes(store);
                        case "letters" -> letters(store);
                        case "marks" -> marks(store);
                        case "values" -> values(store);
                        default -> margin(store);
                    }
                }
                assertThat(StreamStore.verify(directory).problems()).as(name).isEmpty();
                org.assertj.core.util.Files.delete(directory.toFile());
            }
        }
    }

    private static long fill(Supplier<EntryBuilder> entries) {
        long count = 0;
        while (entries.get().put(BODY, BYTES).tryCommit() > 0) {
            count++;
        }
        return count;
    }

    private static long fill(StreamStore store, MappedStream stream) {
        try (StreamWriter writer = stream.writer()) {
            long count = fill(writer::begin);
            assertThat(count).isGreaterThan(18_000);
            stream.configure(settings -> settings.withRetainEntries(1));
            assertThat(store.freeBytes()).isZero();
            return count;
        }
    }

    private static GroupConsumer consumerOf(MappedStream stream) {
        return stream.createGroup("risk", StreamId.MIN).consumer("worker");
    }

    private static int acknowledge(GroupConsumer consumer) {
        return consumer.poll(consumer::ack, Integer.MAX_VALUE);
    }

    private static void drain(String what, long count, IntSupplier step) {
        long[] done = {0};
        Await.until(what + " drains " + count, () -> {
            try {
                done[0] += step.getAsInt();
            } catch (StoreFullException untilRetentionHasCaughtUp) {
                // The next step has the same input again.
            }
            return done[0] >= count;
        });
        assertThat(done[0]).isEqualTo(count);
    }

    private static void stage(StreamStore store, boolean throughLane) {
        MappedStream input = store.stream("in");
        MappedStream output = store.stream(Name.of("out"), HANDLED_GO);
        try (StreamWriter other = throughLane ? output.writer() : null;
                Stage stage = output.stage(Name.of("copy"), input);
                GroupConsumer consumer = consumerOf(output)) {
            drain("a stage", fill(store, input), () -> {
                int handled = acknowledge(consumer);
                try {
                    stage.poll((entry, out) -> out.begin().put(BODY, BYTES).commit(), 1000);
                } catch (StoreFullException untilRetentionHasCaughtUp) {
                    // The next poll has the same input again.
                }
                if (other != null) {
                    other.drain(1000);
                }
                return handled;
            });
        }
    }

    private static void join(StreamStore store, boolean hasState) {
        MappedStream input = store.stream("in");
        MappedStream output = store.stream(Name.of("out"), HANDLED_GO);
        StageBuilder builder =
                store.stage("join").from(input, store.stream("quiet")).to(output);
        try (Stage stage = (hasState ? builder.state(new Padding(0)) : builder).open();
                GroupConsumer consumer = consumerOf(output)) {
            drain("a join", 2 * fill(store, input), () -> {
                int handled = acknowledge(consumer);
                try {
                    stage.poll(
                            (entry, out) -> {
                                out.begin().put(BODY, BYTES).commit();
                                out.begin().put(BODY, BYTES).commit();
                            },
                            1000);
                } catch (StoreFullException untilRetentionHasCaughtUp) {
                    // A later poll has the same input again.
                }
                return handled;
            });
        }
    }

    /** What frees a stage's input is its snapshot, also when nothing is left of the room for draining. */
    private static void snapshot(StreamStore store, Path directory, int stateBytes, int freeBytes) throws IOException {
        MappedStream input = store.stream("in");
        try (Stage stage = store.stage("count")
                .from(input)
                .to(store.stream("out"))
                .state(new Padding(stateBytes))
                .open()) {
            drain("a count", fill(store, input), () -> stage.poll((entry, out) -> {}, 1000));
            store.sync();
            Path filler = directory.resolveSibling("filler");
            Files.write(filler, new byte[(int) Files.getFileStore(directory).getUsableSpace() - freeBytes]);
            stage.snapshot();
            Await.until("the input has gone", () -> store.freeBytes() > 10 << 20);
            Files.delete(filler);
        }
    }

    private record Padding(int bytes) implements StageState {
        @Override
        public void save(DataOutput out) throws IOException {
            out.write(new byte[bytes]);
        }

        @Override
        public void load(DataInput in) throws IOException {
            in.readFully(new byte[bytes]);
        }

        @Override
        public void reset() {}
    }

    private static void timers(StreamStore store) {
        MappedStream stream = store.stream(Name.of("due"), HANDLED_GO);
        try (GroupConsumer consumer = consumerOf(stream)) {
            long count;
            try (StreamWriter idle = stream.writer();
                    StreamScheduler scheduler = stream.scheduler()) {
                idle.drainOnlyWhenAsked();
                count = fill(() -> scheduler.begin(1));
                assertThat(stream.length()).isZero();
            }
            assertThat(count).isGreaterThan(15_000);
            drain("the queue", count, () -> acknowledge(consumer));
        }
    }

    private static void lanes(StreamStore store) {
        MappedStream stream = store.stream(Name.of("fed"), HANDLED_GO.withLaneCapacity(1 << 17));
        try (GroupConsumer consumer = consumerOf(stream);
                StreamWriter writer = stream.writer();
                StreamProducer producer = stream.producer("desk")) {
            writer.drainOnlyWhenAsked();
            long count = fill(producer::begin);
            assertThat(store.freeBytes()).isZero();
            drain("a lane", count, () -> {
                writer.drain(1000);
                return acknowledge(consumer);
            });
        }
    }

    private static void letters(StreamStore store) {
        MappedStream stream = store.stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        group.configure(settings -> settings.withDeadLetterStream(Name.of("dead")));
        fill(store, stream);
        try (GroupConsumer consumer = group.consumer("worker")) {
            consumer.poll(entry -> consumer.reject(entry, "unwanted"), 300);
            Await.until("the letters are sent", () -> group.info().deadLetters() == 300);
        }
        assertThat(store.stream("dead").length()).isEqualTo(300);
    }

    private static void marks(StreamStore store) {
        MappedStream stream = store.stream("orders");
        try (GroupConsumer consumer = consumerOf(stream)) {
            long count = fill(store, stream);
            drain(
                    "a consumer",
                    count,
                    () -> consumer.poll(
                            entry -> {
                                Await.until(
                                        "there is room for the mark",
                                        () -> trySet(store, entry.id().toString(), 1));
                                consumer.ack(entry);
                            },
                            1000));
            assertThat(store.values().count()).isEqualTo(count);
        }
    }

    private static boolean trySet(StreamStore store, String key, int bytes) {
        try {
            return store.values().setIfAbsent(Name.of(key), Value.of(new byte[bytes]));
        } catch (StoreFullException full) {
            return false;
        }
    }

    private static void values(StreamStore store) {
        MappedStream stream = store.stream("orders");
        int count = 0;
        while (trySet(store, "key " + count, 1000)) {
            count++;
        }
        assertThat(count * 1040L).isGreaterThan(8 << 20);
        try (StreamWriter writer = stream.writer()) {
            fill(writer::begin);
        }
        for (int i = 0; i < count; i++) {
            assertThat(store.values().remove(Name.of("key " + i))).isTrue();
        }
        assertThat(store.values().count()).isZero();
    }

    private static void margin(StreamStore store) {
        MappedStream stream = store.stream("orders");
        try (StreamProducer producer = stream.producer("desk")) {
            long count;
            try (StreamWriter writer = stream.writer()) {
                writer.drainOnlyWhenAsked();
                for (int i = 0; i < 10; i++) {
                    producer.begin().put(BODY, BYTES).commit();
                }
                count = fill(writer::begin);
                assertThat(writer.drain()).isEqualTo(10);
                assertThat(writer.begin().put(BODY, BYTES).tryCommit()).isEqualTo(EntryBuilder.FULL);
            }
            assertThatThrownBy(() -> stream.append(Fields.of("a", "b"))).isInstanceOf(StoreFullException.class);
            assertThat(stream.length()).isEqualTo(count + 10);
        }
    }
}
