package dev.millrace.simulator.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.ConsumerGroup;
import dev.millrace.Delivery;
import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.PendingQuery;
import dev.millrace.ReadOptions;
import dev.millrace.ReleaseOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.simulator.model.Fact;
import dev.millrace.simulator.model.Violation;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PrimitiveIterator;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Operations on an ordered group, which has a stream of its own. */
final class KeyOps {
    private static final Name STREAM = Name.of("keyed");
    private static final Field KEY = Field.of("key");
    private static final Field STEP = Field.of("step");
    private static final Name AUDITOR = Name.of("auditor");

    private KeyOps() {}

    static Op create() {
        return new Op(
                "create an ordered group",
                client -> client.store().stream(STREAM, StoreOps.SETTINGS)
                        .createGroup(Client.GROUP, StreamId.MIN)
                        .configure(settings -> settings.withOrderBy(KEY).withFilter(KEY, "[a-z]")));
    }

    /** Only without a filter do attached consumers take entries in runs. */
    static Op createUnfiltered() {
        return new Op(
                "create an ordered group with no filter",
                client -> client.store().stream(STREAM, StoreOps.SETTINGS)
                        .createGroup(Client.GROUP, StreamId.MIN)
                        .configure(settings -> settings.withOrderBy(KEY)));
    }

    /** One entry for each letter. A capital does not pass the filter. */
    static Op append(String keys) {
        return appendEach(keys.split(""));
    }

    static Op appendEach(String... keys) {
        return new Op("append %d keyed entries".formatted(keys.length), client -> {
            try (StreamWriter writer = stream(client).writer()) {
                for (String key : keys) {
                    writer.begin()
                            .put(KEY, key)
                            .put(STEP, client.model().keys().append(key))
                            .commit();
                }
            }
        });
    }

    /** As {@link #handle}, in one poll of an attached consumer. */
    static Op poll(String ways) {
        return new Op("poll %d keyed entries".formatted(ways.length()), client -> {
            PrimitiveIterator.OfInt way = ways.chars().iterator();
            try (GroupConsumer consumer = group(client).consumer(client.consumerName())) {
                EntryHandler handler = entry -> handle(
                        client,
                        entry.toEntry().fields(),
                        (char) way.nextInt(),
                        () -> consumer.ack(entry),
                        () -> consumer.release(entry));
                client.withoutWaiting(() -> consumer.poll(handler, ways.length()));
            }
        });
    }

    /** Starts an epoch where the cursor stands, with a filter that every key passes. */
    static Op filterNothing() {
        return new Op(
                "give the ordered group a filter",
                client -> group(client).configure(settings -> settings.withFilter(KEY, "*")));
    }

    /** Takes one entry at a time. For each letter it acknowledges (a), releases (r) or keeps (k). */
    static Op handle(String ways) {
        return new Op(
                "handle %d keyed entries".formatted(ways.length()),
                client -> ways.chars().forEach(way -> handleOne(client, client.consumerName(), (char) way)));
    }

    private static boolean handleOne(Client client, Name consumer, char way) {
        ConsumerGroup group = group(client);
        List<Delivery> taken = group.read(consumer, ReadOptions.defaults().withCount(1));
        for (Delivery delivery : taken) {
            handle(
                    client,
                    Objects.requireNonNull(delivery.fields()),
                    way,
                    () -> group.ack(delivery.id()),
                    () -> group.release(delivery.id(), ReleaseOptions.defaults()));
        }
        return !taken.isEmpty();
    }

    private static void handle(Client client, Fields fields, char way, BooleanSupplier ack, Runnable release) {
        Violation.require(Character.isLowerCase(keyOf(fields).charAt(0)), "%s has passed the filter", fields);
        client.model().keys().deliver(keyOf(fields), stepOf(fields));
        if (way == 'a') {
            Fact acknowledged = client.model().keys().acknowledge(keyOf(fields), stepOf(fields));
            Violation.require(ack.getAsBoolean(), "%s could not be acknowledged", fields);
            acknowledged.complete();
        } else if (way == 'r') {
            release.run();
        }
    }

    static Op delete(int place) {
        return new Op("delete a keyed entry", client -> {
            Entry entry =
                    stream(client).range(StreamId.MIN, StreamId.MAX, place + 1).get(place);
            client.model().keys().allowDeletion(keyOf(entry.fields()), stepOf(entry.fields()));
            stream(client).delete(entry.id());
        });
    }

    static Op trimFirst(int count) {
        return new Op("trim %d keyed entries".formatted(count), client -> {
            List<Entry> entries = stream(client).range(StreamId.MIN, StreamId.MAX, count + 1);
            entries.subList(0, count)
                    .forEach(entry ->
                            client.model().keys().allowDeletion(keyOf(entry.fields()), stepOf(entry.fields())));
            stream(client).trim(Trim.before(entries.get(count).id()));
        });
    }

    static Op releaseAll() {
        return new Op("release every keyed entry", client -> releaseAll(group(client)));
    }

    private static void releaseAll(ConsumerGroup group) {
        group.pending(PendingQuery.all()).forEach(record -> group.release(record.id(), ReleaseOptions.defaults()));
    }

    static void audit(Client client) {
        if (!client.model().keys().isUsed()) {
            return;
        }
        ConsumerGroup group = group(client);
        releaseAll(group);
        for (int idle = 0; idle < 3; ) {
            idle = handleOne(client, AUDITOR, 'a') ? 0 : idle + 1;
            if (idle == 2) {
                // An acknowledger may have died before it woke the next of its key.
                client.run(List.of(StoreOps.housekeep(2)));
            }
        }
        Violation.require(
                group.info().lag() == 0 && group.info().pending() == 0,
                "the ordered group is wedged: %s",
                group.info());
        Map<String, Integer> lastSteps = new TreeMap<>();
        stream(client)
                .range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE)
                .forEach(entry -> lastSteps.put(keyOf(entry.fields()), stepOf(entry.fields())));
        lastSteps.keySet().removeIf(key -> Character.isUpperCase(key.charAt(0)));
        lastSteps.forEach((key, step) -> client.model().keys().requireDoneBelow(key, step + 1));
    }

    private static String keyOf(Fields fields) {
        return new String(fields.value(0), UTF_8);
    }

    private static int stepOf(Fields fields) {
        return Integer.parseInt(new String(fields.value(1), UTF_8));
    }

    private static MappedStream stream(Client client) {
        return client.store().findStream(STREAM).orElseThrow();
    }

    private static ConsumerGroup group(Client client) {
        return stream(client).group(Client.GROUP);
    }
}
