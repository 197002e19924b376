package dev.millrace.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.SyncMode;
import dev.millrace.archive.Archive;
import dev.millrace.archive.Archiver;
import dev.millrace.gateway.Gateway;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.support.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

/** Any entry reads back as the text that 0.2.0 gave, by every path. {@code -Dseed} and {@code -Dentries} try others. */
class SameTextTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int COUNT = Integer.getInteger("entries", 300);
    private static final StreamSettings SMALL_SEGMENTS =
            StreamSettings.defaults().withMaxSegmentBytes(64 << 10);

    private final SplittableRandom random = new SplittableRandom(SEED);
    private final List<RandomEntry> entries =
            Stream.generate(() -> RandomEntry.next(random)).limit(COUNT).toList();
    private final List<Fields> expected =
            entries.stream().map(RandomEntry::text).toList();
    private final AtomicLong now = new AtomicLong(1_700_000_000_000L);

    @TempDir
    Path root;

    private StreamStore store;
    private MappedStream stream;

    @BeforeEach
    void open() {
        store = StreamStore.open(
                root.resolve("store"),
                StoreOptions.defaults().withClock(now::get).withSyncMode(SyncMode.ON_DEMAND));
        stream = store.stream(Name.of("orders"), SMALL_SEGMENTS);
    }

    @AfterEach
    void close() {
        store.close();
    }

    @Test
    void fromAWriterToAReaderThatFollowsIt() {
        List<Fields> seen = new ArrayList<>();
        try (StreamWriter writer = stream.writer();
                StreamReader reader = stream.readerAfter(StreamId.MIN)) {
            for (RandomEntry entry : entries) {
                entry.commitTo(writer.begin());
                reader.poll(view -> seen.add(view.toEntry().fields()), 9);
            }
        }
        assertSame(seen, expected);
        assertHolds(stream, expected);
    }

    @Test
    void throughBatchesAmongOthersThatAreAborted() {
        try (StreamWriter writer = stream.writer()) {
            for (int next = 0; next < COUNT; ) {
                boolean aborts = random.nextInt(3) == 0;
                int end = Math.min(COUNT, next + 1 + random.nextInt(40));
                writer.beginBatch();
                entries.subList(next, end).forEach(entry -> entry.commitTo(writer.begin()));
                if (aborts) {
                    writer.abortBatch();
                } else {
                    writer.commitBatch();
                    next = end;
                }
            }
        }
        assertHolds(stream, expected);
    }

    @Test
    void throughAProducer() {
        try (StreamWriter writer = stream.writer();
                StreamProducer producer = stream.producer("desk")) {
            for (RandomEntry entry : entries) {
                entry.commitTo(producer.begin());
                if (random.nextInt(10) == 0) {
                    writer.drain();
                }
            }
            drain(writer);
        }
        assertHolds(stream, expected);
    }

    @Test
    void throughARelay() {
        try (StreamWriter writer = stream.writer()) {
            CompletableFuture<Void> relayed = CompletableFuture.runAsync(() -> expected.forEach(stream::append));
            while (!relayed.isDone()) {
                writer.drain();
                LockSupport.parkNanos(100_000);
            }
            relayed.join();
        }
        assertHolds(stream, expected);
    }

    @Test
    void throughTheSchedule() {
        try (StreamWriter writer = stream.writer();
                StreamScheduler scheduler = stream.scheduler()) {
            for (int index = 0; index < COUNT; index++) {
                entries.get(index).commitTo(scheduler.begin(now.get() + 1000 + index));
            }
            assertSame(
                    stream.scheduled(COUNT).stream().map(ScheduledEntry::fields).toList(), expected);
            now.addAndGet(1000 + COUNT);
            drain(writer);
        }
        assertHolds(stream, expected);
    }

    @Test
    void throughStagesThatBuildCopyAndChangeEntries() {
        write();
        Field price = RandomEntry.NAMES.get(1);

        assertHolds(
                stage(
                        "built",
                        (input, out) -> entries.get((int) input.ordinal() - 1).commitTo(out.begin())),
                expected);
        assertHolds(stage("copied", (input, out) -> out.begin().putAll(input).commit()), expected);
        assertHolds(
                stage(
                        "changed",
                        (input, out) -> out.begin()
                                .putAllExcept(input, price)
                                .put(price, 7)
                                .commit()),
                entries.stream().map(entry -> entry.with(price, 7).text()).toList());
        assertHolds(
                stage(
                        "doubled",
                        (input, out) -> out.begin().putAll(input).putAll(input).commit()),
                entries.stream()
                        .map(entry -> new RandomEntry(Stream.of(entry, entry)
                                .flatMap(each -> each.puts().stream())
                                .toList()))
                        .map(RandomEntry::text)
                        .toList());
    }

    private MappedStream stage(String name, StageHandler handler) {
        MappedStream output = store.stream(Name.of(name), SMALL_SEGMENTS);
        try (Stage stage = output.stage(name, stream)) {
            Await.until("the stage is done", () -> stage.poll(handler, COUNT) == 0 && output.length() == COUNT);
        }
        return output;
    }

    @Test
    void throughAGroupAndItsDeadLetters() {
        write();
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        group.configure(settings -> settings.withDeadLetterStream(Name.of("dead")));
        List<Fields> delivered = new ArrayList<>();

        try (GroupConsumer consumer = group.consumer("worker")) {
            consumer.poll(
                    entry -> {
                        delivered.add(entry.toEntry().fields());
                        consumer.reject(entry, "unwanted");
                    },
                    COUNT);
        }

        assertSame(delivered, expected);
        Await.until("the letters are sent", () -> group.info().pending() == 0);
        assertSame(
                group.deadLetters(StreamId.MIN, COUNT).stream()
                        .map(DeadLetter::fields)
                        .toList(),
                expected);
    }

    @Test
    void throughABackupAndASalvageThatRewritesEverySegment() throws IOException {
        write();
        Path backup = root.resolve("backup");
        StreamStore.backup(store.directory(), backup);
        assertStoreHoldsAll(backup);

        Files.write(backup.resolve("s1/stream"), new byte[4096]);
        assertThat(StreamStore.salvage(backup, root.resolve("rescued")).problems())
                .isNotEmpty();
        assertStoreHoldsAll(root.resolve("rescued"));
    }

    private void assertStoreHoldsAll(Path directory) {
        try (StreamStore copy = StreamStore.open(directory)) {
            assertHolds(copy.stream("orders"), expected);
        }
    }

    @Test
    void throughAnArchive() {
        write();
        try (Archiver archiver = Archiver.open(stream, root.resolve("archive"))) {
            assertThat(archiver.archive()).isEqualTo(COUNT);
        }

        var archived =
                Archive.open(root.resolve("archive")).findStream("orders").orElseThrow();
        assertSame(collect(handler -> archived.range(StreamId.MIN, StreamId.MAX, COUNT, handler)), expected);
        assertSame(
                reversed(collect(handler -> archived.reverseRange(StreamId.MAX, StreamId.MIN, COUNT, handler))),
                expected);
    }

    @Test
    void toAndFromARedisClient() {
        write();
        try (Gateway gateway = Gateway.start(store, GatewayOptions.defaults().withPort(0));
                Jedis client = new Jedis("127.0.0.1", gateway.address().getPort(), (int) Await.DEADLINE.toMillis())) {
            List<Fields> replies = new ArrayList<>();
            for (Object reply : client.xrange(bytes("orders"), bytes("-"), bytes("+"))) {
                List<byte[]> fields = ((List<?>) ((List<?>) reply).get(1))
                        .stream().map(byte[].class::cast).toList();
                replies.add(Fields.ofBytes(fields));
                client.sendCommand(
                        () -> bytes("XADD"),
                        Stream.concat(Stream.of(bytes("echo"), bytes("*")), fields.stream())
                                .toArray(byte[][]::new));
            }
            assertSame(replies, expected);
        }
        assertHolds(store.stream("echo"), expected);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    /** In turns, so that each writer takes over another's shapes. */
    private void write() {
        for (int next = 0; next < COUNT; next += 100) {
            try (StreamWriter writer = stream.writer()) {
                entries.stream().skip(next).limit(100).forEach(entry -> entry.commitTo(writer.begin()));
            }
        }
    }

    private void drain(StreamWriter writer) {
        Await.until("all is appended", () -> writer.drain(COUNT) == 0 && stream.length() == COUNT);
    }

    private static void assertHolds(MappedStream holder, List<Fields> wanted) {
        assertSame(
                holder.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE).stream()
                        .map(Entry::fields)
                        .toList(),
                wanted);
        assertSame(
                reversed(collect(handler -> holder.reverseRange(StreamId.MAX, StreamId.MIN, COUNT, handler))), wanted);
    }

    /** Also looks each name up, which finds its first value. */
    private static List<Fields> collect(Consumer<EntryHandler> read) {
        List<Fields> seen = new ArrayList<>();
        read.accept(entry -> {
            Fields fields = entry.toEntry().fields();
            for (Field name : RandomEntry.NAMES) {
                assertThat(entry.getString(name, "absent"))
                        .isEqualTo(fields.get(new String(name.toBytes(), UTF_8)).orElse("absent"));
            }
            seen.add(fields);
        });
        return seen;
    }

    private static List<Fields> reversed(List<Fields> fields) {
        Collections.reverse(fields);
        return fields;
    }

    private static void assertSame(List<Fields> actual, List<Fields> wanted) {
        assertThat(actual.size()).isEqualTo(wanted.size());
        for (int index = 0; index < wanted.size(); index++) {
            assertThat(actual.get(index)).as("entry %d of seed %d", index, SEED).isEqualTo(wanted.get(index));
        }
    }
}
