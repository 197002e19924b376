package dev.millrace.simulator.scenario;

import dev.millrace.AppendOptions;
import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.simulator.model.ScheduleModel;
import dev.millrace.simulator.model.Violation;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;

/** Operations on scheduled entries, which have a stream of their own. */
final class ScheduleOps {
    private static final Name STREAM = Name.of("timed");
    private static final int LATEST_SECONDS = 100;

    private ScheduleOps() {}

    static Op create() {
        return new Op("create a stream to schedule on", client -> client.store().stream(STREAM, StoreOps.SETTINGS));
    }

    static Op schedule(int bytes, int... inSeconds) {
        return new Op("schedule for %s s".formatted(Arrays.toString(inSeconds)), client -> {
            try (StreamScheduler scheduler = stream(client).scheduler()) {
                for (int seconds : inSeconds) {
                    ScheduleModel.Item item =
                            client.model().schedule().add(client.machine().wallMillis() + 1000L * seconds);
                    item.ticket = scheduler
                            .begin(item.dueMillis)
                            .putAll(Fields.of(
                                    ScheduleModel.NUMBER, Integer.toString(item.number), "text", "x".repeat(bytes)))
                            .commit();
                    item.scheduled.complete();
                    item.inGoodTime = client.machine().wallMillis() < item.dueMillis;
                }
            }
        });
    }

    static Op scheduleWithKey(int bytes, int... inSeconds) {
        return new Op("schedule with keys for %s s".formatted(Arrays.toString(inSeconds)), client -> {
            for (int seconds : inSeconds) {
                ScheduleModel.Item item =
                        client.model().schedule().add(client.machine().wallMillis() + 1000L * seconds);
                item.keyed = true;
                send(client, item, bytes);
            }
        });
    }

    static Op sendAgain(int number) {
        return new Op(
                "send %d again".formatted(number),
                client -> send(client, client.model().schedule().items().get(number), 1));
    }

    private static void send(Client client, ScheduleModel.Item item, int bytes) {
        String number = Integer.toString(item.number);
        long ticket = stream(client)
                .schedule(
                        Fields.of(ScheduleModel.NUMBER, number, "text", "x".repeat(bytes)),
                        Instant.ofEpochMilli(item.dueMillis),
                        AppendOptions.defaults().withIdempotencyKey(STREAM, Name.of(number)));
        Violation.require(
                !item.scheduled.isCertain() || ticket == item.ticket, "entry %d got a second ticket", item.number);
        item.ticket = ticket;
        item.scheduled.complete();
    }

    /** By their places among all that have been scheduled. */
    static Op cancel(int... numbers) {
        return new Op("cancel " + Arrays.toString(numbers), client -> {
            MappedStream stream = stream(client);
            for (int number : numbers) {
                ScheduleModel.Item item = client.model().schedule().items().get(number);
                item.cancelsUnrefused++;
                if (client.withoutWaiting(() -> stream.cancel(item.ticket))) {
                    item.cancelled.complete();
                } else {
                    item.cancelsUnrefused--;
                }
            }
        });
    }

    static Op drainAfter(int seconds) {
        return new Op("drain %d s later".formatted(seconds), client -> {
            client.machine().elapse(Duration.ofSeconds(seconds));
            try (StreamWriter writer = stream(client).writer()) {
                writer.drain(Integer.MAX_VALUE);
            }
        });
    }

    static Op syncAndTrim() {
        return new Op("sync what was scheduled, and trim it", client -> {
            List<Entry> content = content(client);
            stream(client).sync();
            client.model().schedule().noteDurable(content);
            if (!content.isEmpty()) {
                stream(client)
                        .trim(Trim.before(content.get(content.size() - 1).id().next()));
            }
        });
    }

    static void audit(Client client) {
        if (!client.model().schedule().items().isEmpty()) {
            stream(client);
            client.model().schedule().items().stream()
                    .filter(item -> item.keyed)
                    .forEach(item -> send(client, item, 1));
            client.run(List.of(StoreOps.housekeep(2), drainAfter(LATEST_SECONDS)));
            client.model().schedule().check(content(client));
            Violation.require(stream(client).scheduledCount() == 0, "scheduled entries are wedged");
        }
    }

    private static List<Entry> content(Client client) {
        return stream(client).range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE);
    }

    /** Opened: opening may wait for a lock, where later calls may not. */
    private static MappedStream stream(Client client) {
        MappedStream stream = client.store().findStream(STREAM).orElseThrow();
        stream.settings();
        return stream;
    }
}
