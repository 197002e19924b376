package dev.millrace.compatibility;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Delivery;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupSettings;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.PendingQuery;
import dev.millrace.ReadOptions;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.archive.Archive;
import dev.millrace.support.Await;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/**
 * All that a store holds, as text, through the public API alone. Each fixture's own release ran this to write the dump beside
 * it, so its output must never change. What no call shows, such as delays, gates and keys, it shows by using the store.
 */
final class Dump {
    /** The time at which the fixtures were written. */
    static final long NOW = 1_800_000_000_000L;

    static final StageHandler TWICE = (input, out) -> {
        out.begin().putAll(input).commit();
        out.begin().putAll(input).commit();
    };

    private static final int ALL = 100_000;
    private static final int LINES_SHOWN = 40;
    private static final Name PROBE = Name.of("probe");

    private final List<String> lines = new ArrayList<>();

    private Dump() {}

    /** Changes the store. {@code letters} is how many dead letters its groups will have sent once their outboxes are empty. */
    static String ofStore(Path directory, int letters) {
        Dump dump = new Dump();
        AtomicLong clock = new AtomicLong(NOW);
        StoreOptions options = StoreOptions.defaults()
                .withClock(clock::get)
                .withClockGuard(false)
                .withCallerHousekeeping(true);
        try (StreamStore store = StreamStore.open(directory, options)) {
            dump.line("== as stored");
            dump.state(store, true);
            dump.line("== with lanes and outboxes emptied");
            streams(store).forEach(Dump::drain);
            Await.until("the outboxes are empty", () -> lettersAfterHousekeeping(store) == letters);
            streams(store).forEach(dump::resume);
            dump.runStage(store);
            for (long later : new long[] {0, 999, 1000, 2000, 10_000, 59_999, 60_000, 100_000_000}) {
                clock.set(NOW + later);
                dump.line("== after", later, "ms");
                streams(store).forEach(Dump::drain);
                streams(store).forEach(stream -> stream.groups().forEach(group -> dump.deliver(stream, group)));
            }
            streams(store).forEach(dump::cancelAll);
            dump.line("== at the end");
            streams(store).forEach(dump::entries);
        }
        return dump.text();
    }

    /** Only what every member of a cluster has alike. */
    static String ofMember(StreamStore store) {
        Dump dump = new Dump();
        dump.state(store, false);
        streams(store).forEach(dump::resendKeys);
        return dump.text();
    }

    static String ofArchive(Path directory) {
        Dump dump = new Dump();
        Archive archive = Archive.open(directory);
        dump.line("entries", archive.verify().entries(), archive.verify().problems());
        for (var stream : archive.streams()) {
            List<String> entries = new ArrayList<>();
            try (StreamReader reader = stream.readerAfter(StreamId.MIN)) {
                Await.until("all is read", () -> reader.poll(entry -> entries.add(describe(entry)), ALL) == 0);
            }
            dump.list(hex(stream.name()), entries);
        }
        return dump.text();
    }

    private static List<MappedStream> streams(StreamStore store) {
        return store.streamNames().stream()
                .flatMap(name -> store.findStream(name).stream())
                .toList();
    }

    private static void drain(MappedStream stream) {
        try (StreamWriter writer = stream.writer()) {
            Await.until("all is drained", () -> writer.drain() == 0);
        }
    }

    private static long lettersAfterHousekeeping(StreamStore store) {
        try {
            store.housekeeper().doWork();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
        return streams(store).stream()
                .flatMap(stream -> stream.groups().stream())
                .mapToLong(group -> group.info().deadLetters())
                .sum();
    }

    private void state(StreamStore store, boolean local) {
        for (Name key : store.values().keys().stream().sorted().toList()) {
            store.values()
                    .get(key)
                    .ifPresent(value -> line("value", hex(key), brief(value.bytes()), value.expiresAt()));
        }
        for (MappedStream stream : streams(store)) {
            var info = stream.info();
            line("stream", hex(stream.name()), "identity", stream.identity(), "expires", stream.expiresAt());
            line(" length", info.length(), "last", info.lastId(), stream.lastOrdinal(), "added", info.entriesAdded());
            line(" max deleted", info.maxDeletedId());
            settings(stream.settings());
            entries(stream);
            list(
                    " scheduled " + stream.scheduledCount(),
                    stream.scheduled(ALL).stream()
                            .map(entry -> entry.ticket() + " " + entry.due() + " " + describe(entry.fields()))
                            .toList());
            if (local) {
                line(" keys", info.idempotentProducers(), info.idempotencyKeys(), info.idempotentAppends());
                stream.producers()
                        .forEach(it ->
                                line(" producer", it.name(), it.lastAccepted(), it.lastSequenced(), it.backlog()));
                stream.readers().forEach(it -> line(" reader", it.name(), it.stage(), it.lastId(), it.lastError()));
            }
            stream.groups().forEach(group -> group(group, local));
        }
    }

    private void settings(StreamSettings it) {
        line(" sizes", it.nodeMaxEntries(), it.nodeMaxBytes(), it.maxEntryBytes(), it.maxSegmentBytes());
        line(" lanes", it.laneCapacity(), "idempotence", it.idempotenceWindow(), it.idempotenceKeys());
        line(" retain", it.retainEntries(), it.retainBytes(), it.retainAge(), it.keepUnacknowledged(), it.noDelete());
        line(" backlog", it.maxBacklog(), "reserve", it.reserveBytes(), "wake", it.wakeSleepers());
    }

    private void entries(MappedStream stream) {
        List<String> entries = new ArrayList<>();
        stream.range(StreamId.MIN, StreamId.MAX, ALL, entry -> entries.add(describe(entry)));
        list(" entries of " + hex(stream.name()), entries);
    }

    private void group(ConsumerGroup group, boolean local) {
        GroupSettings it = group.settings();
        var info = group.info();
        Object cursor = local ? info.lastDeliveredId() : "its home's cursor";
        line(" group", group.name(), "pending", info.pending(), "at", cursor, "lag", info.lag());
        line("  policy", it.maxInFlight(), it.takeoverOnDeath(), it.idleTimeout(), it.maxDeliveries());
        line("  backoff", it.firstBackoff(), it.longestBackoff(), "letters to", it.deadLetterStream());
        line("  order", it.orderBy().map(Field::toBytes).map(Dump::brief), it.holdKey(), "shares", it.shares());
        line("  filter", it.filterField().map(Field::toBytes).map(Dump::brief), it.filterPatterns());
        letters(group);
        if (!local) {
            return;
        }
        line("  counts", info.entriesRead(), info.redeliveries(), info.trimmedUnread(), info.deadLetters());
        line("  trimmed", group.trimmedPending(), group.trimmedPendingIds(), "waiting", group.waiting());
        list(
                "  consumers",
                group.consumers().stream()
                        .map(each -> words(
                                each.name(),
                                each.pending(),
                                each.seenAtMillis(),
                                each.activeAtMillis(),
                                each.lastError()))
                        .toList());
        list(
                "  pending",
                group.pending(PendingQuery.all().withCount(ALL)).stream()
                        .map(each -> words(each.id(), each.owner(), each.deliveredAtMillis(), each.deliveries()))
                        .toList());
        group.waitingKeys(ALL).forEach(key -> line("  key", key.key(), key.entries(), key.waitsFor(), key.cause()));
    }

    private void letters(ConsumerGroup group) {
        if (group.settings().deadLetterStream().isPresent()) {
            group.deadLetters(StreamId.MIN, ALL)
                    .forEach(each -> line("  letter", each.id(), each.entryId(), each.deliveries(), each.reason()));
        }
    }

    /** What each producer, key and named reader carries on from. */
    private void resume(MappedStream stream) {
        line("stream", hex(stream.name()));
        stream.groups().forEach(this::letters);
        resendKeys(stream);
        for (var known : stream.producers()) {
            if (!known.name().toString().matches("twice.*|millrace\\..*")) {
                try (StreamProducer producer = stream.producer(known.name())) {
                    line(" producer", known.name(), producer.numbering(), producer.lastAccepted());
                    line("  receipt", producer.awaitSequenced(producer.lastAccepted(), Await.DEADLINE));
                }
            }
        }
        for (var known : stream.readers()) {
            if (!known.stage()) {
                try (StreamReader reader = stream.reader(known.name())) {
                    reader.poll(entry -> line(" reader", known.name(), "reads", describe(entry)), 1);
                }
            }
        }
    }

    /** The fixtures' keys are {@code k-1} and up, from {@code desk}. */
    private void resendKeys(MappedStream stream) {
        if (stream.name().toString().matches("inbox|idempotent")) {
            int keys = stream.name().toString().equals("inbox") ? 1 : 3;
            for (int key = 1; key <= keys; key++) {
                line(" repeat of key", key, stream.append(Fields.of("keyed", "again"), key(key)));
            }
        }
    }

    static AppendOptions key(int number) {
        return AppendOptions.defaults().withIdempotencyKey(Name.of("desk"), Name.of("k-" + number));
    }

    private void runStage(StreamStore store) {
        store.findStream("staged").ifPresent(input -> {
            try (Stage stage = store.stream("staged.twice").stage("twice", input)) {
                line("stage handles", stage.poll(TWICE, ALL));
            }
        });
    }

    /** Each round acknowledges what it got, which lets the next entry of each key go. */
    private void deliver(MappedStream stream, ConsumerGroup group) {
        while (true) {
            List<Delivery> round = group.read(PROBE, ReadOptions.defaults().withCount(ALL));
            if (round.isEmpty()) {
                return;
            }
            list(
                    hex(stream.name()) + " " + group.name(),
                    round.stream()
                            .map(each -> words(each.id(), each.earlierDeliveries(), describe(each.fields())))
                            .toList());
            round.forEach(each -> group.ack(each.id()));
        }
    }

    private void cancelAll(MappedStream stream) {
        stream.scheduled(ALL).forEach(entry -> line("cancel", entry.ticket(), stream.cancel(entry.ticket())));
    }

    private static String describe(EntryView entry) {
        return words(
                entry.ordinal(),
                entry.id(),
                entry.producer()
                        .map(name -> name + "#" + entry.producerNumber())
                        .orElse("-"),
                describe(entry.toEntry().fields()));
    }

    private static String describe(Fields fields) {
        return fields == null
                ? "gone"
                : IntStream.range(0, fields.size())
                        .mapToObj(field -> brief(fields.name(field)) + "=" + brief(fields.value(field)))
                        .collect(Collectors.joining(" "));
    }

    private static String hex(Name name) {
        return brief(name.toBytes());
    }

    private static String brief(byte[] bytes) {
        String text = new String(bytes, StandardCharsets.ISO_8859_1);
        if (bytes.length > 32) {
            return "(%d bytes, %s)".formatted(bytes.length, checksum(bytes));
        }
        return text.matches("[ -~]*") ? text : "0x" + HexFormat.of().formatHex(bytes);
    }

    private static String checksum(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return Long.toHexString(crc.getValue());
    }

    /** A long list is its first item and a checksum of all. */
    private void list(String title, List<String> items) {
        if (items.size() > LINES_SHOWN) {
            String all = checksum(String.join("\n", items).getBytes(StandardCharsets.UTF_8));
            line(title + ":", items.size(), "with checksum", all, "from", items.get(0));
        } else if (!items.isEmpty()) {
            line(title + ":");
            items.forEach(item -> line("   ", item));
        }
    }

    private void line(Object... words) {
        lines.add(words(words));
    }

    private static String words(Object... words) {
        return Arrays.stream(words).map(String::valueOf).collect(Collectors.joining(" "));
    }

    private String text() {
        return String.join("\n", lines) + "\n";
    }
}
