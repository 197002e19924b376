package dev.millrace.simulator.scenario;

import dev.millrace.ClaimOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.Delivery;
import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.GroupConsumer;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.simulator.model.Fact;
import dev.millrace.simulator.model.GroupModel;
import dev.millrace.simulator.model.Violation;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** What consumers and operators do to the group. */
final class GroupOps {
    static final Name DEAD_LETTERS = Name.of("dead");

    /** What a consumer does with each entry that it is handed. */
    enum Handling {
        KEEP,
        ACK,
        RELEASE,
        DELAY,
        REJECT
    }

    private GroupOps() {}

    static Op poll(int limit, Handling handling) {
        return new Op("poll " + limit + " and " + handling, client -> poll(client, limit, handling));
    }

    static int poll(Client client, int limit, Handling handling) {
        GroupConsumer consumer = client.consumer();
        return client.withoutWaiting(() -> consumer.poll(handler(client, handling), limit));
    }

    static Op claim(int limit, Handling handling) {
        return new Op("claim " + limit + " and " + handling, client -> {
            GroupConsumer consumer = client.consumer();
            client.withoutWaiting(() -> consumer.claim(0, handler(client, handling), limit));
        });
    }

    private static EntryHandler handler(Client client, Handling handling) {
        GroupModel model = client.model().group();
        GroupConsumer consumer = client.consumer();
        long since = client.now();
        return new EntryHandler() {
            @Override
            public void onEntry(EntryView entry) {
                model.deliver(entry.toEntry(), entry.deliveryCount(), since);
                switch (handling) {
                    case KEEP -> {}
                    case ACK -> model.acknowledge(entry.id(), () -> consumer.ack(entry));
                    case RELEASE -> consumer.release(entry);
                    case DELAY -> consumer.release(entry, 500);
                    case REJECT -> {
                        Fact rejection = model.rejection(entry.id());
                        rejection.begin();
                        if (consumer.reject(entry, "poison")) {
                            rejection.complete();
                        }
                    }
                }
            }

            @Override
            public void onGap(long missed) {
                Violation.require(missed > 0, "a consumer was told of a gap of %d entries", missed);
            }
        };
    }

    /** XREADGROUP, and then XACK of each. */
    static Op readAndAck(int count) {
        return deliverAndAck(
                "read " + count + " unattached",
                client -> client.group()
                        .read(client.consumerName(), ReadOptions.defaults().withCount(count)));
    }

    /** XAUTOCLAIM, and then XACK of each. */
    static Op autoClaimAndAck(int count) {
        return deliverAndAck(
                "auto-claim " + count,
                client -> client.group()
                        .autoClaim(client.consumerName(), Duration.ZERO, StreamId.MIN, count, false)
                        .claimed());
    }

    private static Op deliverAndAck(String description, Function<Client, List<Delivery>> call) {
        return new Op(description + " and acknowledge by ID", client -> {
            GroupModel model = client.model().group();
            long since = client.now();
            for (Delivery delivery : call.apply(client)) {
                Entry entry = new Entry(delivery.id(), Objects.requireNonNull(delivery.fields()));
                model.deliver(entry, delivery.earlierDeliveries() + 1, since);
                model.acknowledge(
                        entry.id(),
                        () -> client.withoutWaiting(() -> client.group().ack(entry.id())));
            }
        });
    }

    static Op redriveAll() {
        return new Op("redrive every dead letter", client -> {
            for (DeadLetter letter : client.group().deadLetters(StreamId.MIN, Integer.MAX_VALUE)) {
                if (letter.fields() != null) {
                    client.model().log().see(new Entry(letter.entryId(), letter.fields()), 0);
                    client.model().group().beginRedrive(letter.entryId());
                    try {
                        client.group().redrive(letter.id());
                    } catch (MillraceException e) {
                        if (e.reason() != MillraceException.Reason.OUTCOME_UNKNOWN) {
                            throw e;
                        }
                    }
                }
            }
        });
    }

    /** XREADGROUP with NOACK. */
    static Op readWithoutAck(int count) {
        return new Op("read " + count + " with NOACK", client -> {
            ConsumerGroup group = client.group();
            client.model()
                    .group()
                    .readWithoutAck(
                            count,
                            () -> group.read(
                                    client.consumerName(),
                                    ReadOptions.defaults().withCount(count).withNoAck(true)));
        });
    }

    /** XCLAIM with FORCE, and then XACK. */
    static Op forceAndAck(int percent) {
        return deliverAndAck(
                "force a claim at " + percent + "%",
                client -> LogOps.pick(client, percent)
                        .map(entry -> {
                            client.model().group().beginForce(entry.id());
                            return client.group()
                                    .claim(
                                            client.consumerName(),
                                            Duration.ZERO,
                                            List.of(entry.id()),
                                            ClaimOptions.defaults().withForce(true));
                        })
                        .orElse(List.of()));
    }

    /** Moves the cursor to just after an entry, or with 0 to the start. */
    static Op setId(int percent) {
        return new Op(
                "set the group's ID to " + percent + "%",
                client -> LogOps.pick(client, percent).ifPresent(entry -> {
                    StreamId after = percent == 0 ? StreamId.MIN : entry.id();
                    Fact moved = client.model().group().move(after);
                    client.group().setId(after);
                    moved.complete();
                }));
    }

    static Op removeConsumer(String name) {
        return new Op("remove the consumer " + name, client -> client.group().removeConsumer(Name.of(name)));
    }

    static Op takeOverOnDeath() {
        return new Op(
                "turn takeover on", client -> client.group().configure(settings -> settings.withTakeoverOnDeath(true)));
    }

    /** With 0, only a reject makes a dead letter. */
    static Op deadLettersAfter(int deliveries) {
        return new Op("turn dead letters on", client -> {
            client.model().group().limitDeliveries(deliveries);
            client.group()
                    .configure(settings ->
                            settings.withDeadLetterStream(DEAD_LETTERS).withMaxDeliveries(deliveries));
        });
    }
}
