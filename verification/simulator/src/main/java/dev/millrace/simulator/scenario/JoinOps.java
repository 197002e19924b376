package dev.millrace.simulator.scenario;

import static dev.millrace.simulator.scenario.Scenario.given;

import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StageBuilder;
import dev.millrace.StageHandler;
import dev.millrace.StageOutput;
import dev.millrace.StageState;
import dev.millrace.StreamId;
import dev.millrace.StreamWriter;
import dev.millrace.simulator.model.JoinModel;
import dev.millrace.simulator.model.StageModel;
import dev.millrace.simulator.model.Violation;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Operations on a stage with two inputs, two outputs, state and timers, and their scenarios. */
final class JoinOps {
    private static final String LEFT = "join-left";
    private static final String RIGHT = "join-right";
    private static final String HASHES = "join-hashes";
    private static final String FANNED = "join-fanned";
    private static final String DEAD = "join-dead";
    private static final Field NUMBER = Field.of("number");
    private static final Field TEXT = Field.of("text");

    private JoinOps() {}

    static void addTo(Map<String, Scenario> all) {
        all.put(
                "join",
                given("admin", create(), feed(LEFT, 2), feed(RIGHT, 2), run(1, true), feed(LEFT, 2), sync())
                        .race("stage", run(20, false))
                        .race("syncer", sync()));
        all.put(
                "join-standby",
                given("admin", create(), feed(RIGHT, 3), feed(LEFT, 2), sync())
                        .race("stage", run(4, false), idle(1), sync())
                        .race("standby", feed(RIGHT, 1), run(20, true), idle(1), sync()));
        Op solo = new Op(
                "give the join one input", client -> client.model().join().setSolo());
        all.put(
                "join-solo",
                given("admin", solo, create(), feed(RIGHT, 4), run(2, true), sync())
                        .race("stage", feed(RIGHT, 3), run(20, false), idle(1))
                        .race("standby", run(20, true), sync()));
        all.put(
                "join-snapshot",
                given("admin", create(), feed(LEFT, 5), run(4, true), feed(RIGHT, 4), idle(1), sync())
                        .race("stage", run(20, false), idle(1))
                        .race("writer", drain(), feed(LEFT, 1), drain(), sync()));
    }

    /** Its state is all the numbers that it has had. */
    private static final class Join implements StageState, StageHandler {
        final List<Long> steps = new ArrayList<>();
        final Client client;
        final MappedStream right;
        final MappedStream fanned;
        long ticket;

        Join(Client client) {
            this.client = client;
            this.right = stream(client, RIGHT);
            this.fanned = stream(client, FANNED);
        }

        StageBuilder builder() {
            return client.store()
                    .stage("join")
                    .from(inputsOf(client).map(name -> stream(client, name)).toArray(MappedStream[]::new))
                    .to(stream(client, HASHES), fanned)
                    .state(this)
                    .deadLetters(stream(client, DEAD), 2)
                    .snapshotEvery(3);
        }

        @Override
        public void onEntry(EntryView input, StageOutput out) {
            long number = input.getLong(NUMBER);
            steps.add(number);
            out.begin()
                    .put(NUMBER, steps.hashCode())
                    .put(TEXT, "x".repeat(AppendOps.LARGE))
                    .commit();
            StageModel.outputsOf(number)
                    .forEach(each -> out.to(fanned).begin().put(NUMBER, each).commit());
            if (number < JoinModel.TIMER && number % 4 == 1) {
                ticket = out.schedule(right, input.idMillis() + 500)
                        .put(NUMBER, number + JoinModel.TIMER)
                        .commit();
            } else if (number < JoinModel.TIMER && number % 4 == 3) {
                out.cancel(ticket);
            }
            if (JoinModel.isBad(number)) {
                throw new ArithmeticException("bad input");
            }
        }

        /** A failure ends a poll. */
        void poll(Stage stage, int limit) {
            for (int left = limit, count = 1; left > 0 && count > 0; left -= count) {
                count = stage.poll(this, left);
            }
        }

        @Override
        public void save(DataOutput out) throws IOException {
            out.writeLong(ticket);
            out.writeInt(steps.size());
            for (long step : steps) {
                out.writeLong(step);
            }
        }

        @Override
        public void load(DataInput in) throws IOException {
            ticket = in.readLong();
            for (int left = in.readInt(); left > 0; left--) {
                steps.add(in.readLong());
            }
        }

        @Override
        public void reset() {
            ticket = 0;
            steps.clear();
        }
    }

    private static Stream<String> inputsOf(Client client) {
        return client.model().join().isSolo() ? Stream.of(RIGHT) : Stream.of(LEFT, RIGHT);
    }

    private static Op change(String description, Consumer<Client> action) {
        return new Op(description, client -> client.model().join().change(client.actor(), () -> action.accept(client)));
    }

    private static Op create() {
        return new Op(
                "create a join's streams",
                client -> Stream.of(LEFT, RIGHT, HASHES, FANNED, DEAD)
                        .forEach(name -> client.store().stream(Name.of(name), StoreOps.SETTINGS)));
    }

    private static Op feed(String input, int count) {
        return change("append %d to %s".formatted(count, input), client -> {
            try (StreamWriter writer = stream(client, input).writer()) {
                for (int i = 0; i < count; i++) {
                    writer.begin()
                            .put(NUMBER, client.model().join().newInput())
                            .put(TEXT, "x".repeat(AppendOps.LARGE))
                            .commit();
                }
            }
        });
    }

    private static Op run(int limit, boolean closes) {
        return change("run the join for %d inputs".formatted(limit), client -> {
            Join join = new Join(client);
            Stage stage = join.builder().open();
            try {
                join.poll(stage, limit);
            } finally {
                if (closes) {
                    stage.close();
                }
            }
        });
    }

    /** Timers fall due, and snapshots are written. */
    private static Op idle(int seconds) {
        return change("let the join wait", client -> {
            StoreOps.housekeep(seconds).action().accept(client);
            try (StreamWriter writer = stream(client, RIGHT).writer()) {
                writer.drain();
            }
        });
    }

    private static Op drain() {
        return change(
                "drain an output of the join, and keep its role",
                client -> client.writerOf(stream(client, FANNED)).drain());
    }

    private static Op sync() {
        return new Op(
                "sync the join",
                client -> client.model()
                        .join()
                        .sync(() -> StoreOps.syncAll().action().accept(client)));
    }

    static void audit(Client client) {
        JoinModel model = client.model().join();
        if (!model.isUsed()) {
            return;
        }
        // So that a stage which is ahead of its inputs finds entries under the ordinals that it has had.
        client.run(List.of(feed(LEFT, 3), feed(RIGHT, 3)));
        Join join = new Join(client);
        try (Stage stage = join.builder().open()) {
            for (int round = 0; round < 2; round++) {
                join.poll(stage, Integer.MAX_VALUE);
                client.machine().elapse(Duration.ofSeconds(1));
                client.run(List.of(idle(1)));
            }
            join.poll(stage, Integer.MAX_VALUE);
        } catch (MillraceException e) {
            model.checkStop(String.valueOf(e.getMessage()));
            return;
        }
        List<Long> steps = List.copyOf(join.steps);
        JoinModel.checkSteps(
                steps, inputsOf(client).map(name -> numbersIn(client, name)).toList(), numbersIn(client, DEAD));
        List<Long> hashes = IntStream.rangeClosed(1, steps.size())
                .mapToObj(count -> (long) steps.subList(0, count).hashCode())
                .toList();
        Violation.require(
                numbersIn(client, HASHES).equals(hashes)
                        && numbersIn(client, FANNED)
                                .equals(steps.stream()
                                        .flatMapToLong(StageModel::outputsOf)
                                        .boxed()
                                        .toList()),
                "the outputs %s and %s are not those of %s",
                numbersIn(client, HASHES),
                numbersIn(client, FANNED),
                steps);

        client.store().deleteStream(Name.of("stage:join:snapshots"));
        try (Stage stage = join.builder().open()) {
            join.poll(stage, Integer.MAX_VALUE);
        }
        Violation.require(join.steps.equals(steps), "the journal gives %s, and not %s", join.steps, steps);
    }

    private static List<Long> numbersIn(Client client, String name) {
        List<Long> numbers = new ArrayList<>();
        stream(client, name)
                .range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, entry -> numbers.add(entry.getLong(NUMBER)));
        return numbers;
    }

    private static MappedStream stream(Client client, String name) {
        return StageOps.stream(client, Name.of(name));
    }
}
