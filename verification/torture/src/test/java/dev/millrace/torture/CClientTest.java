package dev.millrace.torture;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Entry;
import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.InboxProblem;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ProducerInfo;
import dev.millrace.RoleHeldException;
import dev.millrace.Sequencer;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.support.Await;
import dev.millrace.support.Effort;
import dev.millrace.torture.CCorpus.Value;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code millrace.h} against the engine, under the address and undefined-behaviour sanitizers. */
class CClientTest {
    private static final long SEED = Long.getLong("millrace.seed", 30);
    private static final Field N = Field.of("n");
    private static final Name FEED = Name.of("feed");
    private static final StreamSettings SMALL = StreamSettings.defaults().withMaxSegmentBytes(32 << 10);
    private static final int START = 144;
    private static final int SHAPES = 256;
    private static final int RING = 69_632;
    // Of an entry with one number.
    private static final int STRIDE = 32;
    private static String program;

    @TempDir(factory = InMemory.class)
    Path root;

    private final List<Throwable> errors = new CopyOnWriteArrayList<>();
    private Path directory;
    private StreamStore store;
    private CDriver c;

    record Order(long n, String symbol) {}

    @BeforeAll
    static void build(@TempDir Path scratch) throws Exception {
        program = CDriver.build(scratch);
    }

    @BeforeEach
    void start() throws IOException {
        directory = root.resolve("store");
        store = open(directory);
        c = new CDriver(program);
    }

    @AfterEach
    void stop() throws IOException {
        store.close();
        c.close();
        assertThat(errors).isEmpty();
    }

    private StreamStore open(Path path) {
        return StreamStore.open(
                path, StoreOptions.defaults().withErrorHandler(errors::add).withCallerHousekeeping(true));
    }

    @Test
    void cReadsEveryValueThatJavaWritesWhetherItFollowsReplaysOrSeeks() {
        MappedStream stream = store.stream(Name.of("ticks"), SMALL);
        openReader(directory);
        List<String> expected = new ArrayList<>();
        List<String> followed = new ArrayList<>();
        for (int round = 0; round < 10; round++) {
            expected.addAll(write(stream, CCorpus.of(SEED + round, Effort.of(60, 2000, 20_000), 100, true)));
            followed.addAll(c.run("read", Integer.MAX_VALUE));
        }

        assertThat(followed).isEqualTo(expected);
        openReader(directory);
        assertThat(c.run("read", Integer.MAX_VALUE)).isEqualTo(expected);
        for (int index :
                new SplittableRandom(SEED).ints(50, 0, expected.size() - 1).toArray()) {
            StreamId id = StreamId.parse(expected.get(index).split(" ", 2)[0]);
            c.run("seek", id.millis(), id.sequence());
            assertThat(c.run("read", 1)).containsExactly(expected.get(index));
            c.run("seek", id.millis(), id.sequence() + 1);
            assertThat(c.run("read", 1)).containsExactly(expected.get(index + 1));
        }
        assertThat(c.number("gaps")).isZero();
    }

    /** Through a writer and a lane, with batches, aborts and far IDs. Returns what the driver should print. */
    private static List<String> write(MappedStream stream, List<List<Value>> corpus) {
        SplittableRandom random = new SplittableRandom(corpus.size());
        StreamId before = stream.lastId();
        try (StreamWriter writer = stream.writer();
                StreamProducer producer = stream.producer("java")) {
            for (List<Value> values : corpus) {
                int way = random.nextInt(8);
                if (way == 0) {
                    writer.begin().put(N, "aborted").abort();
                    writer.beginBatch();
                }
                EntryBuilder entry = way == 1
                        ? producer.begin()
                        : way == 2
                                ? writer.begin(writer.lastIdMillis() + random.nextInt(1, 9000), random.nextInt(1 << 22))
                                : writer.begin();
                values.forEach(value -> value.putInto(entry));
                entry.commit();
                if (way == 0) {
                    writer.commitBatch();
                }
                writer.drain(1);
            }
        }
        List<String> printed = new ArrayList<>();
        try (StreamReader reader = stream.readerAfter(before)) {
            reader.poll(entry -> printed.add(entry.id() + CCorpus.printed(corpus.get(printed.size()))), corpus.size());
        }
        assertThat(printed).hasSameSizeAs(corpus);
        return printed;
    }

    @Test
    void javaReadsEveryValueThatCSendsThroughManyLapsOfItsInbox() {
        List<List<Value>> corpus = CCorpus.of(SEED, Effort.of(1500, 20_000, 200_000), 60, true);
        MappedStream stream = store.stream("ticks");
        MappedStream twin = store.stream("twin");
        List<String> expected = write(twin, corpus);
        c.run("Open", directory, "ticks", FEED);
        int refusals = 0;
        try (StreamWriter writer = stream.writer()) {
            for (int index = 0; index < corpus.size(); index++) {
                List<Value> entry = corpus.get(index);
                List<Object> shape = new ArrayList<>(List.of("", entry.size()));
                List<Object> values = new ArrayList<>(List.of(3L * index + 1, entry.size()));
                entry.forEach(value -> shape.addAll(List.of(value.name(), value.type())));
                entry.forEach(value -> values.addAll(List.of(value.type(), value.content())));
                c.run("Declare", shape.toArray());
                if (c.call("Send", values.toArray()).status() == CDriver.BACK_PRESSURED) {
                    refusals++;
                    writer.drain(Integer.MAX_VALUE);
                    assertThat(c.call("Again").status()).isEqualTo(CDriver.BACK_PRESSURED);
                    stream.sync();
                    c.run("Again");
                }
            }
            writer.drain(Integer.MAX_VALUE);
        }

        assertThat(refusals).isPositive();
        assertThat(fieldsOf(stream)).isEqualTo(fieldsOf(twin));
        openReader(directory);
        assertThat(withoutIds(c.run("read", Integer.MAX_VALUE))).isEqualTo(withoutIds(expected));
        stream.range(StreamId.MIN, StreamId.MAX, corpus.size(), entry -> {
            assertThat(entry.producer()).contains(FEED);
            assertThat(entry.producerNumber()).isEqualTo(3 * entry.ordinal() - 2);
        });
    }

    private static List<Fields> fieldsOf(MappedStream stream) {
        return stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE).stream()
                .map(Entry::fields)
                .toList();
    }

    private static List<String> withoutIds(List<String> lines) {
        return lines.stream().map(line -> line.replaceFirst("^\\S+", "")).toList();
    }

    @Test
    void onADamagedStoreTheReaderGivesTheRightEntriesOrAnError() throws IOException {
        MappedStream stream = store.stream(Name.of("ticks"), SMALL);
        List<String> expected = write(stream, CCorpus.of(SEED, 300, 30, false));
        stream.delete(StreamId.parse(expected.remove(100).split(" ", 2)[0]));
        store.close();
        Image image = Image.of(directory);
        List<String> files = image.files().keySet().stream()
                .filter(file -> !file.contains("/p"))
                .toList();
        SplittableRandom random = new SplittableRandom(SEED);
        int refused = 0;
        int trials = Effort.of(150, 3000, 30_000);
        for (int trial = 0; trial < trials; trial++) {
            String file = files.get(random.nextInt(files.size()));
            int length = image.bytesOf(file).length;
            Harm.Kind kind = List.of(Harm.Kind.values()).get(Math.min(random.nextInt(1, 12) / 2, 3));
            int offset = random.nextInt(random.nextBoolean() ? length : Math.min(length, 300));
            Harm harm = new Harm(file, kind, offset, random.nextInt(8));
            harm.applyTo(directory);

            CDriver.Answer answer = c.call("reader", directory, "ticks");
            if (answer.status() == 0) {
                askForHandles();
                answer = c.call("read", Integer.MAX_VALUE);
            }

            assertThat(answer.lines())
                    .as("%s", harm)
                    .isEqualTo(
                            answer.status() == 0
                                    ? expected
                                    : expected.subList(0, answer.lines().size()));
            assertThat(answer.error().isEmpty()).isEqualTo(answer.status() == 0);
            refused += answer.status() == 0 ? 0 : 1;
            Files.write(directory.resolve(file), image.bytesOf(file));
        }
        assertThat(refused).isGreaterThan(trials / 4);
    }

    @Test
    void aReaderTellsTrimsFromDeletionsLostSegmentsAndADeletedStream() throws IOException {
        MappedStream stream = store.stream(Name.of("ticks"), SMALL);
        List<StreamId> ids = append(stream, 20_000);
        openReader(directory);
        assertThat(read(1)).containsExactly(1L);

        stream.trim(Trim.toLength(10_000));
        stream.delete(ids.get(10_001));
        stream.sync();
        assertThat(directory.resolve("s1/1.seg")).doesNotExist();
        assertThat(read(2)).containsExactly(10_001L, 10_003L);
        assertThat(c.number("gaps")).isEqualTo(9999);

        c.run(
                "seek-time",
                ids.get(15_000).millis() * 1_000_000 + ids.get(15_000).sequence());
        assertThat(read(1)).containsExactly(15_001L);
        c.run("seek-end");
        assertThat(read(1)).isEmpty();
        append(stream, 1);
        assertThat(read(9)).containsExactly(1L);

        openReader(directory);
        long first = firstSegment();
        Files.move(directory.resolve("s1/" + (first + 1) + ".seg"), root.resolve("lost"));
        CDriver.Answer lost = c.call("read", Integer.MAX_VALUE);
        assertThat(lost.status()).isEqualTo(CDriver.DAMAGED);
        assertThat(lost.error()).contains((first + 1) + ".seg is missing");
        assertThat(c.number("gaps")).isZero();

        store.renameStream(Name.of("ticks"), Name.of("old"));
        store.deleteStream(Name.of("old"));
        assertThat(c.call("read", 1).status()).isEqualTo(CDriver.DELETED);
        assertThat(c.call("reader", directory, "ticks").status()).isEqualTo(CDriver.NOT_FOUND);
        assertThat(c.call("reader", directory, "\u001b[2J").error()).contains("'?[2J'");
    }

    private long firstSegment() throws IOException {
        return ByteBuffer.wrap(Files.readAllBytes(directory.resolve("s1/stream")))
                .order(LITTLE_ENDIAN)
                .getLong(128);
    }

    @Test
    void aReaderWaitsForRecoveryOnlyIfPagesMayHaveBeenLost() throws IOException {
        append(store.stream("ticks"), 3);
        Image live = Image.of(directory);
        Path copy = live.writeTo(root.resolve("copy"));
        assertThat(c.call("reader", copy, "ticks").status()).isEqualTo(CDriver.NOT_READY);
        try (StreamStore opened = open(copy)) {
            assertThat(c.call("reader", copy, "ticks").status()).isEqualTo(CDriver.NOT_READY);
            assertThat(opened.stream("ticks").length()).isEqualTo(3);
            openReader(copy);
        }

        // Closed cleanly, and then copied.
        openReader(Image.of(copy).writeTo(root.resolve("sealed")));
        assertThat(read(9)).containsExactly(1L, 2L, 3L);

        // As a killed process leaves it. Only the boot token says that it is whole.
        store.close();
        openReader(live.writeTo(directory));
        assertThat(read(9)).containsExactly(1L, 2L, 3L);
    }

    @Test
    void numbersConvertOnlyWithoutLoss() {
        try (StreamWriter writer = store.stream("ticks").writer()) {
            writer.begin().put(N, "-12.50").commit();
            writer.begin().putDecimal(N, 7001, 3).commit();
            writer.begin().put(N, Long.MIN_VALUE).commit();
            writer.begin().put(N, "9223372036854775808x").commit();
            writer.begin().putTime(N, -1).commit();
        }
        openReader(directory);

        assertThat(Stream.generate(() -> {
                            c.run("read", 1);
                            return String.join(" ", c.run("convert", 1));
                        })
                        .limit(5))
                .containsExactly(
                        "- -1250 " + Double.doubleToLongBits(-12.5) + " -",
                        "- - " + Double.doubleToLongBits(7.001) + " -",
                        Long.MIN_VALUE + " - " + Double.doubleToLongBits(-0x1p63) + " -",
                        "- - - -",
                        "- - - -1");
    }

    @Test
    void aSequencerCreatesTheStreamAndAnEntryCanBeReadAsARecord() {
        c.run("Open", directory, "orders", FEED);
        c.run("Declare", "Order", 2, "n", CCorpus.INTEGER, "symbol", CCorpus.TEXT);
        c.run("Send", 1, 2, CCorpus.INTEGER, 7, CCorpus.TEXT, "ESZ6");
        assertThat(problems()).singleElement().asString().contains("1 entries for 'orders'", "millrace serve");

        try (Sequencer sequencer = store.sequencer()) {
            Await.until("it is drained", () -> sequencer.doWork() > 0);
        }

        List<Order> orders = new ArrayList<>();
        store.stream("orders").range(StreamId.MIN, StreamId.MAX, 9, entry -> orders.add(entry.as(Order.class)));
        assertThat(orders).containsExactly(new Order(7, "ESZ6"));
        assertThat(problems()).isEmpty();
    }

    @Test
    void aWriterThatNeverDrainsStillTakesEntriesAndFreesTheInbox() {
        int count = 3 * CDriver.INBOX_BYTES / 4096;
        try (StreamStore kept = StreamStore.open(directory);
                StreamWriter writer = kept.stream(Name.of("ticks"), SMALL.withWakeSleepers(true))
                        .writer()) {
            c.run("Open", directory, "ticks", FEED);
            c.run("Declare", "", 1, "n", CCorpus.BYTES);
            for (int n = 1; n <= count; n++) {
                if (c.call("Send", n, 1, CCorpus.BYTES, new byte[4096]).status() != 0) {
                    Await.until("there is room", () -> c.call("Again").status() == 0);
                }
            }
            Await.until("all has arrived", () -> kept.stream("ticks").length() == count);
            assertThat(writer.drain(1)).isZero();
        }
    }

    @Test
    void aMistakeIsRefusedAndLosesNothing() {
        MappedStream stream = store.stream(Name.of("ticks"), SMALL.withMaxEntryBytes(1000));
        assertThat(c.call("Open", root, "ticks", FEED).status()).isEqualTo(CDriver.NOT_FOUND);
        assertThat(c.call("Again").status()).isEqualTo(CDriver.INVALID);
        openProducer(c, directory);
        send(1, 2);

        assertThat(c.call("Again").status()).isEqualTo(CDriver.INVALID);
        assertThat(c.call("Send", 2, 1, CCorpus.INTEGER, 2).status()).isEqualTo(CDriver.DUPLICATE);
        assertThat(c.call("Send", 3, 0).status()).isEqualTo(CDriver.INVALID);
        assertThat(c.call("Send", 3, 1, CCorpus.TIME, 3).status()).isEqualTo(CDriver.INVALID);
        assertThat(c.call("Send", 3, 2, CCorpus.INTEGER, 3, CCorpus.INTEGER, 3).status())
                .isEqualTo(CDriver.INVALID);
        assertThat(c.call("Declare", "", 1, "n", CCorpus.DECIMAL + 19).status()).isEqualTo(CDriver.INVALID);
        c.run("Declare", "", 1, "n", CCorpus.BYTES);
        for (int length : new int[] {1000, CDriver.INBOX_BYTES}) {
            assertThat(c.call("Send", 3, 1, CCorpus.BYTES, new byte[length]).status())
                    .isEqualTo(CDriver.TOO_LARGE);
        }
        c.run("Send", 3, 1, CCorpus.BYTES, "3");

        assertThat(drained(stream)).containsExactly(1L, 2L, 3L);
    }

    @Test
    void oneProcessAtATimeHasAName() throws IOException {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        send(1, 2);
        try (CDriver second = new CDriver(program)) {
            assertThat(stream.producers()).singleElement().returns(2L, ProducerInfo::backlog);
            assertThat(second.call("Open", directory, "ticks", FEED).status()).isEqualTo(CDriver.HELD);
            assertThatThrownBy(() -> stream.producer(FEED)).hasMessageContaining("is a C producer");
            assertThat(c.call("Fork", 3, 1, CCorpus.INTEGER, -3).status()).isEqualTo(CDriver.HELD);
            assertThat(drained(stream)).containsExactly(1L, 2L);
            assertThat(second.call("Open", directory, "ticks", FEED).status()).isEqualTo(CDriver.HELD);
            assertThatThrownBy(() -> stream.removeProducer(FEED)).isInstanceOf(RoleHeldException.class);
            send(3, 3);
            assertThat(stream.producers().get(0).holder().alive()).isTrue();

            c.kill();

            assertThat(stream.producers().get(0).holder().alive()).isFalse();
            assertThat(openProducer(second, directory)).isEqualTo(3);
            second.run("Close");
            assertThat(stream.producers()).containsExactly(new ProducerInfo(FEED, 3, 2, 1, null));
            assertThatThrownBy(() -> stream.removeProducer(FEED)).hasMessageContaining("not in the stream yet");
            assertThat(drained(stream)).containsExactly(1L, 2L, 3L);
            assertThat(stream.removeProducer(FEED)).isTrue();
            assertThat(openProducer(second, directory)).isZero();
        }
    }

    @Test
    void anInboxFollowsItsStreamThroughARenameAndGoesWithIt() {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        send(1, 2);
        drained(stream);
        store.renameStream(Name.of("ticks"), Name.of("renamed"));
        send(3, 3);
        c.run("Open", directory, "renamed", FEED);
        assertThat(c.number("Last")).isEqualTo(3);
        assertThat(drained(stream)).containsExactly(1L, 2L, 3L);

        store.deleteStream(Name.of("renamed"));

        assertThat(c.call("Send", 4, 1, CCorpus.INTEGER, 4).status()).isEqualTo(CDriver.DELETED);
    }

    @Test
    void aJavaProducersNameIsHandedOverWithItsNumber() throws IOException {
        MappedStream stream = store.stream("ticks");
        try (StreamProducer java = stream.producer(FEED)) {
            java.begin().put(N, 1).commit();
            assertThat(c.call("Open", directory, "ticks", FEED).status()).isEqualTo(CDriver.NOT_READY);
        }
        assertThat(drained(stream)).containsExactly(1L);
        stream.producer(FEED).close();

        assertThat(openPatiently(store)).isEqualTo(1);
        send(2, 2);

        assertThat(drained(stream)).containsExactly(1L, 2L);
    }

    /** The driver gives up at once, so this keeps the inbox with which it asks for the name. */
    private long openPatiently(StreamStore opened) throws IOException {
        Path other = root.resolve("other");
        open(other).close();
        c.run("Open", other, "ticks", FEED);
        c.run("Close");
        try (Stream<Path> made = Files.list(other.resolve("inboxes"))) {
            Path file = made.findAny().orElseThrow();
            overwrite(file, 64, new byte[Long.BYTES]);
            Files.move(
                    file,
                    Files.createDirectories(opened.directory().resolve("inboxes"))
                            .resolve(file.getFileName()));
        }
        drained(opened.stream("ticks"));
        return openProducer(c, opened.directory());
    }

    @ParameterizedTest
    @ValueSource(strings = {"value", "length", "number", "shape", "misfit"})
    void aBadRecordSetsItsProducerAsideUntilThatIsRestarted(String harm) throws IOException {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        drained(stream);
        send(1, 5);
        Path inbox = directory.resolve("s1/p2/inbox");
        ByteBuffer third = ByteBuffer.wrap(Files.readAllBytes(inbox), RING + 2 * STRIDE, STRIDE)
                .slice()
                .order(LITTLE_ENDIAN);
        switch (harm) {
            case "value" -> third.putLong(24, 99);
            case "length" -> third.putInt(0, Integer.MAX_VALUE);
            case "number" -> third.putLong(8, 1);
            case "shape" -> withChecksum(third.putShort(22, (short) 70));
            default -> withChecksum(third.putInt(0, STRIDE - 1));
        }
        byte[] bytes = new byte[STRIDE];
        third.get(0, bytes);
        overwrite(inbox, RING + 2 * STRIDE, bytes);
        try (StreamProducer other = stream.producer("other")) {
            other.begin().put(N, 100).commit();
        }

        assertThat(drained(stream)).containsExactlyInAnyOrder(1L, 2L, 100L);
        stream.sync();
        assertThat(errors).singleElement().asString().contains("Producer 'feed' is set aside", "Restart");
        errors.clear();
        assertThat(problems()).singleElement().asString().contains("Producer 'feed' is set aside");
        assertThat(StreamStore.verify(directory).isSound()).isFalse();

        assertThat(openProducer(c, directory)).isEqualTo(2);
        send(3, 4);
        assertThat(drained(stream)).endsWith(3L, 4L).hasSize(5);
        assertThat(problems()).isEmpty();
    }

    @Test
    void aRecordThatHasVanishedIsNotTakenForTheEnd() throws IOException {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        drained(stream);
        send(1, 3);

        overwrite(directory.resolve("s1/p2/inbox"), RING + STRIDE, new byte[STRIDE]);

        assertThat(drained(stream)).containsExactly(1L);
        assertThat(problems()).singleElement().asString().contains("is missing");
        assertThat(openProducer(c, directory)).isEqualTo(1);
        send(2, 2);
        assertThat(drained(stream)).containsExactly(1L, 2L);
    }

    /** The restart cuts the ring behind the drainer, and the new records then reach the place where that has stood still. */
    @Test
    void aRestartAfterDamageToADrainedRecordSkipsNothing() throws IOException {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        try (StreamWriter writer = stream.writer()) {
            send(1, 5);
            assertThat(writer.drain(9)).isEqualTo(5);
            overwrite(directory.resolve("s1/p2/inbox"), RING + STRIDE + 24, new byte[] {99});

            assertThat(openProducer(c, directory)).isEqualTo(5);
            send(6, 12);
            writer.drain(9);
        }

        assertThat(drained(stream))
                .isEqualTo(LongStream.rangeClosed(1, 12).boxed().toList());
    }

    @Test
    void aRestartAfterTheShapesAreWipedGivesNoEntryAnOldShape() throws IOException {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        try (StreamWriter writer = stream.writer()) {
            send(1, 1);
            assertThat(writer.drain(9)).isEqualTo(1);
            stream.sync();
            overwrite(directory.resolve("s1/p2/inbox"), SHAPES, new byte[64]);

            c.run("Open", directory, "ticks", FEED);
            c.run("Declare", "", 1, "m", CCorpus.INTEGER);
            send(2, 2);
            writer.drain(9);
        }

        assertThat(fieldsOf(stream)).containsExactly(Fields.of("n", "1"), Fields.of("m", "2"));
    }

    @Test
    void aShapeThatChangesAfterItsFirstUseIsCheckedAgain() throws IOException {
        MappedStream stream = store.stream("ticks");
        Path inbox = directory.resolve("s1/p2/inbox");
        c.run("Open", directory, "ticks", FEED);
        try (StreamWriter writer = stream.writer()) {
            List<String> names = List.of("a", "b", "a");
            for (int n = 1; n <= names.size(); n++) {
                c.run("Declare", "", 1, names.get(n - 1), CCorpus.BYTES);
                c.run("Send", n, 1, CCorpus.BYTES, new byte[] {-1});
                if (n == 1) {
                    assertThat(writer.drain(9)).isEqualTo(1);
                }
            }
            // The first shape now says that the value is UTF-8, which it is not.
            ByteBuffer row = ByteBuffer.allocate(8).order(LITTLE_ENDIAN).put(new byte[] {6, 1, 'a', 0});
            CRC32C crc = new CRC32C();
            crc.update(row.array(), 0, 3);
            overwrite(inbox, SHAPES + 4, row.putInt((int) crc.getValue() | 1).array());

            assertThat(writer.drain(9)).isEqualTo(1);
        }

        assertThat(errors).singleElement().asString().contains("Producer 'feed' is set aside");
        errors.clear();
    }

    @Test
    void anEntryThatWasAcceptedArrivesThoughItsStreamIsThenGivenLowerLimits() {
        String large = "x".repeat(100_000);
        c.run("Open", directory, "ticks", FEED);
        c.run("Declare", "", 1, "text", CCorpus.BYTES);
        c.run("Send", 1, 1, CCorpus.BYTES, large);

        MappedStream stream = store.stream(Name.of("ticks"), SMALL.withMaxEntryBytes(64));
        try (StreamWriter writer = stream.writer()) {
            writer.drain(9);
        }

        assertThat(fieldsOf(stream)).containsExactly(Fields.of("text", large));
        assertThat(StreamStore.verify(directory).isSound()).isTrue();
    }

    @Test
    void aProducerThatHasNoLaneYetCanBeRemoved() {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        c.run("Close");

        assertThat(stream.removeProducer(FEED)).isTrue();
        assertThat(stream.producers()).isEmpty();
    }

    @ParameterizedTest(name = "settled: {0}")
    @ValueSource(booleans = {true, false})
    void theNameOfADeletedStreamIsFree(boolean isSettled) {
        append(store.stream("ticks"), 3);
        append(store.stream("other"), 3);
        store.deleteStream(Name.of("ticks"));
        if (isSettled) {
            store.close();
            store = open(directory);
            store.stream("another");
        }

        assertThat(c.call("reader", directory, "ticks").error()).contains("There is no stream 'ticks'");
        assertThat(openProducer(c, directory)).isZero();
        send(1, 2);
        assertThat(drained(store.stream("ticks"))).containsExactly(1L, 2L);
    }

    @Test
    void aProducerThatOpensWhileItsInboxIsFreedGoesOnFromTheRightNumber() throws IOException {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        drained(stream);
        Path lane = directory.resolve("s1/p2/lane");
        byte[] earlier = Arrays.copyOf(Files.readAllBytes(lane), 256);
        send(1, 5);
        drained(stream);
        stream.sync();

        // It reads the lane before it reads the inbox.
        overwrite(lane, 0, earlier);

        assertThat(openProducer(c, directory)).isEqualTo(5);
    }

    /** The test holds the lock as each side would in turn. Without its shapes, the producer cuts the ring at the start. */
    @Test
    void theStartNeverMovesWhileAProducerIsOpening() throws IOException {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        send(1, 5);
        drained(stream);
        c.run("Close");
        Path inbox = directory.resolve("s1/p2/inbox");
        overwrite(inbox, SHAPES, new byte[64]);

        try (FileChannel channel = FileChannel.open(inbox, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer words = channel.map(FileChannel.MapMode.READ_ONLY, 0, SHAPES);
            FileLock lock = channel.lock(START, 1, false);
            stream.sync();
            assertThat(words.getLong(START)).isZero();
            // The sync closed a descriptor of this file, which drops a lock of this kind.
            lock.release();
            channel.lock(START, 1, false);
            assertThat(c.call("Open", directory, "ticks", FEED).status()).isEqualTo(CDriver.NOT_READY);
        }

        assertThat(openProducer(c, directory)).isEqualTo(5);
        send(6, 12);
        stream.sync();
        assertThat(drained(stream))
                .isEqualTo(LongStream.rangeClosed(1, 12).boxed().toList());
    }

    @Test
    void theShapeOfAnotherProducerIsRefused() {
        c.run("Open", directory, "ticks", "other");
        c.run("Declare", "", 1, "x", CCorpus.INTEGER);
        openProducer(c, directory);
        c.run("Open", directory, "ticks", "other");

        assertThat(c.call("Send", 1, 1, CCorpus.INTEGER, 1).error()).contains("declared for another producer");
        assertThat(c.number("Last")).isZero();
    }

    @Test
    void aDamagedInboxThatHasNoLaneYetIsFoundAndSalvaged() throws IOException {
        store.stream("ticks");
        store.close();
        openProducer(c, directory);
        Path damaged;
        try (Stream<Path> made = Files.list(directory.resolve("inboxes"))) {
            damaged = made.findAny().orElseThrow();
        }
        c.run("Open", directory, "ticks", "other");
        c.run("Declare", "", 1, "n", CCorpus.INTEGER);
        send(7, 7);
        c.run("Close");
        overwrite(damaged, 24, new byte[] {1});
        Path copy = root.resolve("copy");

        assertThat(StreamStore.verify(directory).isSound()).isFalse();
        StreamStore.salvage(directory, copy);

        assertThat(StreamStore.verify(copy).isSound()).isTrue();
        store = open(copy);
        assertThat(drained(store.stream("ticks"))).containsExactly(7L);
        assertThat(openProducer(c, copy)).isZero();
    }

    /** The checksums are right, as they would be after a bug in the producer. */
    @Test
    void aWrongShapeOrRecordIsRefusedOrElseLeavesASoundEntry() throws IOException {
        SplittableRandom random = new SplittableRandom(SEED);
        int trials = Effort.of(40, 400, 4000);
        int refused = 0;
        for (int trial = 0; trial < trials; trial++) {
            MappedStream stream = store.stream(Name.of("ticks"), SMALL);
            c.run("Open", directory, "ticks", FEED);
            c.run("Declare", "T", 3, "a", CCorpus.BYTES, "b", CCorpus.BOOLEAN, "c", CCorpus.BYTES);
            c.run("Send", 1, 3, CCorpus.BYTES, "ab", CCorpus.BOOLEAN, 1, CCorpus.BYTES, "cde");
            try (Stream<Path> made = Files.list(directory.resolve("inboxes"))) {
                changeOneByte(made.findAny().orElseThrow(), random);
            }

            try (StreamWriter writer = stream.writer()) {
                writer.drain(9);
                writer.begin().put(N, "after").commit();
            }

            assertThat(fieldsOf(stream)).hasSize(2 - errors.size()).endsWith(Fields.of("n", "after"));
            assertThat(StreamStore.verify(directory).isSound()).isEqualTo(errors.isEmpty());
            errors.forEach(error -> assertThat(error).hasMessageContaining("Producer 'feed' is set aside"));
            refused += errors.size();
            errors.clear();
            store.deleteStream(Name.of("ticks"));
        }
        assertThat(refused).isBetween(trials / 4, trials - 1);
    }

    private static void changeOneByte(Path inbox, SplittableRandom random) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(inbox)).order(LITTLE_ENDIAN);
        int described = bytes.getInt(SHAPES);
        int place = random.nextBoolean() ? SHAPES + 4 + random.nextInt(described) : RING + random.nextInt(22, STRIDE);
        bytes.put(place, (byte) random.nextInt(random.nextBoolean() ? 10 : 256));
        CRC32C crc = new CRC32C();
        crc.update(bytes.slice(SHAPES + 4, described));
        bytes.putInt(SHAPES + 4 + (described + 3 & -4), (int) crc.getValue() | 1);
        withChecksum(bytes.slice(RING, STRIDE).order(LITTLE_ENDIAN));
        overwrite(inbox, 0, bytes.array());
    }

    private static void withChecksum(ByteBuffer record) {
        CRC32C crc = new CRC32C();
        crc.update(record.slice(8, STRIDE - 8));
        record.putInt(4, (int) crc.getValue() ^ record.getInt(0));
    }

    @Test
    void salvageDropsAnInboxThatCannotBeOpenedAndItsProducerGoesOn() throws IOException {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        send(1, 2);
        drained(stream);
        c.run("Close");
        store.close();
        overwrite(directory.resolve("s1/p2/inbox"), 24, new byte[] {1});
        store = open(directory);
        stream = store.stream("ticks");

        stream.append(Fields.of("n", "100"));
        assertThat(drained(stream)).containsExactly(1L, 2L, 100L);
        stream.sync();
        assertThat(errors).isNotEmpty();
        errors.clear();
        assertThat(problems()).singleElement().asString().contains("is damaged", "delete that file");
        assertThat(c.call("Open", directory, "ticks", FEED).status()).isEqualTo(CDriver.DAMAGED);
        store.close();

        Path copy = root.resolve("copy");
        StreamStore.salvage(directory, copy);
        assertThat(StreamStore.verify(copy).isSound()).isTrue();
        store = open(copy);
        assertThat(openPatiently(store)).isEqualTo(2);
    }

    @ParameterizedTest(name = "adopted: {0}")
    @ValueSource(booleans = {true, false})
    void aBackupHasWhatWaitsInAnInbox(boolean isAdopted) {
        MappedStream stream = store.stream("ticks");
        openProducer(c, directory);
        send(1, 2);
        if (isAdopted) {
            drained(stream);
        }
        send(3, 4);
        Path copy = root.resolve("copy");

        StreamStore.backup(directory, copy);

        assertThat(openProducer(c, copy)).isEqualTo(4);
        try (StreamStore opened = open(copy)) {
            assertThat(drained(opened.stream("ticks"))).containsExactly(1L, 2L, 3L, 4L);
        }
    }

    /** Each image has the inbox's pages as of any of several laps, and the stream as of its last sync or later. */
    @Test
    void afterAPowerLossEachNumberStillArrivesOnce() throws IOException {
        MappedStream stream = store.stream("ticks");
        c.run("Open", directory, "ticks", FEED);
        c.run("Declare", "", 2, "n", CCorpus.INTEGER, "filler", CCorpus.BYTES);
        List<Image> moments = new ArrayList<>();
        long last = 0;
        for (int moment = 0; moment < 6; moment++) {
            stream.sync();
            drained(stream);
            for (long until = last + 20; last < until; ) {
                c.run("Send", ++last, 2, CCorpus.INTEGER, last, CCorpus.BYTES, new byte[8000]);
            }
            moments.add(Image.of(directory));
        }
        SplittableRandom random = new SplittableRandom(SEED);
        for (int trial = 0; trial < Effort.of(5, 100, 1000); trial++) {
            Path copy = moments.get(5).writeTo(root.resolve("boot" + trial));
            for (int page = RING; page < RING + CDriver.INBOX_BYTES; page += 4096) {
                if (random.nextInt(30) == 0) {
                    byte[] old = new byte[4096];
                    moments.get(random.nextInt(5)).files().get("s1/p2/inbox").get(page, old);
                    overwrite(copy.resolve("s1/p2/inbox"), page, old);
                }
            }
            assertThat(c.call("Open", copy, "ticks", FEED).status()).isEqualTo(CDriver.NOT_READY);
            try (StreamStore opened = open(copy)) {
                MappedStream recovered = opened.stream("ticks");
                assertThat(random.nextBoolean() ? drained(recovered).size() : recovered.length())
                        .isGreaterThanOrEqualTo(80);
                send(openProducer(c, copy) + 1, last + 1);
                assertThat(drained(recovered))
                        .isEqualTo(LongStream.rangeClosed(1, last + 1).boxed().toList());
            }
            IoUtil.delete(copy.toFile(), false);
        }
    }

    private static void overwrite(Path file, long offset, byte[] bytes) throws IOException {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.write(ByteBuffer.wrap(bytes), offset);
        }
    }

    private List<String> problems() {
        return store.inboxProblems().stream().map(InboxProblem::description).toList();
    }

    /** Returns its last accepted number. */
    private static long openProducer(CDriver driver, Path path) {
        driver.run("Open", path, "ticks", FEED);
        driver.run("Declare", "", 1, "n", CCorpus.INTEGER);
        return driver.number("Last");
    }

    private void send(long first, long last) {
        LongStream.rangeClosed(first, last).forEach(n -> c.run("Send", n, 1, CCorpus.INTEGER, n));
    }

    /** The stream's numbers, once a new writer has drained it. */
    private static List<Long> drained(MappedStream stream) {
        try (StreamWriter writer = stream.writer()) {
            writer.drain(Integer.MAX_VALUE);
        }
        List<Long> numbers = new ArrayList<>();
        stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, entry -> numbers.add(entry.getLong(N)));
        return numbers;
    }

    private static List<StreamId> append(MappedStream stream, int count) {
        List<StreamId> ids = new ArrayList<>();
        try (StreamWriter writer = stream.writer()) {
            for (int n = 1; n <= count; n++) {
                writer.begin().put(N, n).commit();
                ids.add(writer.lastId());
            }
        }
        return ids;
    }

    private void openReader(Path path) {
        c.run("reader", path, "ticks");
        askForHandles();
    }

    private void askForHandles() {
        c.run(
                "handles",
                Stream.concat(Stream.of(CCorpus.NAMES.size()), CCorpus.NAMES.stream())
                        .toArray());
    }

    private List<Long> read(int most) {
        return c.run("read", most).stream()
                .map(line -> Long.valueOf(line.substring(line.lastIndexOf(':') + 1)))
                .toList();
    }
}
