package dev.millrace.simulator.scenario;

import static dev.millrace.simulator.scenario.Scenario.given;
import static dev.millrace.simulator.scenario.StoreOps.housekeep;
import static dev.millrace.simulator.scenario.StoreOps.syncAll;

import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamWriter;
import dev.millrace.simulator.model.Fact;
import dev.millrace.simulator.model.StageModel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Operations on a stage, which has two streams of its own, and their scenarios. */
final class StageOps {
    private static final Name INPUT = Name.of("stage-input");
    private static final Name OUTPUT = Name.of("stage-output");
    private static final Name STAGE = Name.of("stage");
    private static final Name READER = Name.of("reader");
    private static final Name PRODUCER = Name.of("batches");
    private static final Field NUMBER = Field.of("number");
    private static final Field TEXT = Field.of("text");

    private StageOps() {}

    static void addTo(Map<String, Scenario> all) {
        all.put(
                "stage",
                given("admin", create(), feed(4), run(1, true), syncAll())
                        .race("stage", run(4, false), syncAll())
                        .race("standby", feed(3), run(9, true), read(3)));
        all.put(
                "stage-in-lane",
                given("admin", create(), feed(5), syncAll())
                        .race("writer", drain(), sendBatch(), drain(), syncAll(), drain())
                        .race("stage", run(3, true), feed(2), run(9, false))
                        .race("producer", sendBatch(), sendBatch()));
        all.put(
                "stage-handed-over",
                given("admin", create(), feed(8), run(1, true), syncAll())
                        .race("stage", run(4, false), feed(1))
                        .race("writer", drain(), run(9, false)));
        all.put(
                "stage-trim",
                given("admin", create(), feed(9), run(2, true), read(1), retain(), syncAll())
                        .race("stage", read(5), run(4, true), housekeep(1), run(2, false), read(9), housekeep(2))
                        .race("keeper", touch(), housekeep(2), feed(1), housekeep(1)));
    }

    private static Op create() {
        return new Op(
                "create a stage's streams",
                client -> Stream.of(INPUT, OUTPUT).forEach(name -> client.store().stream(name, StoreOps.SETTINGS)));
    }

    private static Op retain() {
        return new Op(
                "keep only what is unread of the stage's input",
                client -> stream(client, INPUT)
                        .configure(settings -> settings.withRetainEntries(1).withKeepUnacknowledged(true)));
    }

    private static Op touch() {
        return new Op(
                "open the stage's streams", client -> Stream.of(INPUT, OUTPUT).forEach(name -> stream(client, name)));
    }

    private static Op feed(int count) {
        return new Op("append %d inputs".formatted(count), client -> {
            MappedStream input = stream(client, INPUT);
            try (StreamWriter writer = input.writer()) {
                for (int i = 0; i < count; i++) {
                    writer.begin()
                            .put(NUMBER, client.model().stage().newInput(input.lastOrdinal() + 1))
                            .put(TEXT, "x".repeat(AppendOps.LARGE))
                            .commit();
                }
            }
        });
    }

    private static Op run(int limit, boolean closes) {
        return new Op("run the stage for %d inputs".formatted(limit), client -> {
            Stage stage = stream(client, OUTPUT).stage(STAGE, stream(client, INPUT));
            try {
                poll(client, stage, limit);
            } finally {
                if (closes) {
                    stage.close();
                }
            }
        });
    }

    private static int poll(Client client, Stage stage, int limit) {
        return stage.poll(
                (input, out) -> {
                    client.model().stage().handled(input.ordinal());
                    StageModel.outputsOf(input.getLong(NUMBER))
                            .forEach(number -> out.begin()
                                    .put(NUMBER, number)
                                    .put(TEXT, "x".repeat(number / 10 % 2 == 0 ? AppendOps.SMALL : AppendOps.LARGE))
                                    .commit());
                },
                limit);
    }

    private static Op read(int limit) {
        return new Op("read %d inputs by name".formatted(limit), client -> {
            try (StreamReader reader = stream(client, INPUT).reader(READER)) {
                reader.poll(entry -> client.model().stage().read(entry.getLong(NUMBER)), limit);
            }
        });
    }

    private static Op sendBatch() {
        return new Op("send a batch", client -> {
            try (StreamProducer producer = stream(client, OUTPUT).producer(PRODUCER)) {
                long before = (long) client.model().stage().batches().size() * StageModel.BATCH;
                Fact accepted = client.model().stage().newBatch();
                producer.beginBatch();
                if (LongStream.rangeClosed(1, StageModel.BATCH)
                        .allMatch(i -> producer.begin(before + i).put(NUMBER, 0).tryCommit() > 0)) {
                    producer.commitBatch();
                    accepted.complete();
                }
            }
        });
    }

    private static Op drain() {
        return new Op(
                "drain the stage's output, and keep its role",
                client -> client.writerOf(stream(client, OUTPUT)).drain());
    }

    static void audit(Client client) {
        StageModel model = client.model().stage();
        if (!model.isUsed()) {
            return;
        }
        MappedStream input = stream(client, INPUT);
        long survivors = input.lastOrdinal();
        // So that a stage which is ahead of its input finds entries under the ordinals that it has had.
        client.run(List.of(feed(5), read(Integer.MAX_VALUE)));
        model.checkReader(input.lastOrdinal());
        try (Stage stage = stream(client, OUTPUT).stage(STAGE, input)) {
            poll(client, stage, Integer.MAX_VALUE);
        } catch (MillraceException e) {
            model.checkStop(survivors, String.valueOf(e.getMessage()));
            return;
        }
        List<Long> outputs = new ArrayList<>();
        List<Long> numbers = new ArrayList<>();
        stream(client, OUTPUT).range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, entry -> {
            boolean fromStage = entry.producer().equals(Optional.of(STAGE));
            numbers.add(fromStage ? 0 : entry.producerNumber());
            if (fromStage) {
                outputs.add(entry.getLong(NUMBER));
            }
        });
        model.checkOutputs(input.lastOrdinal(), outputs);
        model.checkBatches(numbers);
    }

    /** Opened: opening may wait for a lock, where later calls may not. */
    static MappedStream stream(Client client, Name name) {
        MappedStream stream = client.store().findStream(name).orElseThrow();
        stream.settings();
        return stream;
    }
}
