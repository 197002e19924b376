package dev.millrace.torture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.millrace.ConsumerGroup;
import dev.millrace.DamagedStoreException;
import dev.millrace.Delivery;
import dev.millrace.Entry;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.Verification;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.support.Child;
import dev.millrace.support.Jvm;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of entries whose shape, node or marks are damaged, or were never synced. */
class NodeDamageTest {
    private static final Name ORDERS = Name.of("orders");
    private static final String SEGMENT = "s1/0.seg";
    private static final Field NOTE = Field.of("note");
    private static final int WRITERS_MARK = 104;
    private static final int SYNCED_MARK = 112;

    // Not in memory, where a sync stores no mark.
    @TempDir
    Path root;

    private Path store() {
        return root.resolve("store");
    }

    private static MappedStream ordersOf(StreamStore store) {
        return store.stream(ORDERS, Numbered.SMALL_SEGMENTS);
    }

    private static String nameOf(int number) {
        return number % 3 == 0 ? "cancel" : "order";
    }

    private static Fields fieldsOf(int number) {
        return Fields.of(nameOf(number), Integer.toString(number), "note", "entry #" + number + "#");
    }

    private static void append(StreamWriter writer, int first, int last) {
        for (int number = first; number <= last; number++) {
            writer.begin(number, 0)
                    .put(Field.of(nameOf(number)), number)
                    .put(NOTE, "entry #" + number + "#")
                    .commit();
        }
    }

    private static List<Fields> upTo(int last) {
        return IntStream.rangeClosed(1, last).mapToObj(NodeDamageTest::fieldsOf).toList();
    }

    private static List<Fields> contentOf(Path directory) {
        return Sample.ordersIn(directory, "orders").stream().map(Entry::fields).toList();
    }

    private static int offsetOf(Path directory, String text) throws IOException {
        return new String(Files.readAllBytes(directory.resolve(SEGMENT)), ISO_8859_1).indexOf(text);
    }

    /** In place, so that a store that is open sees it. */
    private static void overwrite(Path directory, int offset, byte[] bytes) throws IOException {
        try (FileChannel file = FileChannel.open(directory.resolve(SEGMENT), StandardOpenOption.WRITE)) {
            file.write(ByteBuffer.wrap(bytes), offset);
        }
    }

    // A shape is its length, then each field's type, name length and name, and then its checksum.
    @ParameterizedTest(name = "in byte {0}")
    @ValueSource(ints = {0, 3, 4, 6, 20})
    void aDamagedShapeIsNamedAndCostsOnlyItsOwnEntries(int place) throws IOException {
        try (StreamStore store = StreamStore.open(store(), Sample.OPTIONS);
                StreamWriter writer = ordersOf(store).writer()) {
            append(writer, 1, 100);
        }
        int shape = offsetOf(store(), "cancel") - 6;
        int firstCancel = offsetOf(store(), "entry #3#") - 9;
        new Harm(SEGMENT, Harm.Kind.FLIP, shape + place, 1).applyTo(store());

        assertThat(StreamStore.verify(store()).problems()).singleElement().satisfies(problem -> {
            assertThat(problem.file()).isEqualTo(store().resolve(SEGMENT));
            assertThat(problem.offset()).isEqualTo(shape);
            assertThat(problem.description()).startsWith("entry number 3 has a damaged shape");
        });
        List<Fields> read = new ArrayList<>();
        try (StreamStore store = StreamStore.open(store(), Sample.OPTIONS)) {
            assertThatExceptionOfType(DamagedStoreException.class)
                    .isThrownBy(() -> ordersOf(store)
                            .range(
                                    StreamId.MIN,
                                    StreamId.MAX,
                                    100,
                                    entry -> read.add(entry.toEntry().fields())))
                    .withMessageContaining("shape")
                    .matches(damage -> damage.file().endsWith(SEGMENT) && damage.offset() == firstCancel);
        }
        assertThat(read).isEqualTo(upTo(2));

        StreamStore.salvage(store(), root.resolve("rescued"));
        assertThat(StreamStore.verify(root.resolve("rescued")).problems()).isEmpty();
        assertThat(contentOf(root.resolve("rescued")))
                .isEqualTo(upTo(100).stream()
                        .filter(fields -> fields.get("order").isPresent())
                        .toList());
    }

    @Test
    void aCopyOfAKilledWritersStoreHasEveryCommittedEntryThoughNoneWasSynced() throws Exception {
        Process writer = new ProcessBuilder(Jvm.command(Killed.class, store()))
                .inheritIO()
                .start();
        assertThat(writer.waitFor()).isEqualTo(Jvm.KILLED);
        Path copy = CopiesTest.copy(store(), root.resolve("copy"));

        assertThat(StreamStore.verify(copy)).isEqualTo(new Verification(List.of(), 1, 0, 0, 1234, 0));
        StreamStore.salvage(copy, root.resolve("rescued"));
        assertThat(contentOf(root.resolve("rescued"))).isEqualTo(upTo(1234));
        assertThat(contentOf(copy)).isEqualTo(upTo(1234));
    }

    static final class Killed {
        public static void main(String[] arguments) {
            StreamWriter writer = ordersOf(StreamStore.open(Path.of(arguments[0]), Sample.OPTIONS))
                    .writer();
            append(writer, 1, 1234);
            writer.beginBatch();
            append(writer, 1235, 1400);
            Child.die();
        }
    }

    @Test
    void aBatchWhoseLastShapeNeverReachedTheDeviceIsCutWhole() throws IOException {
        Path torn = root.resolve("torn");
        try (StreamStore store = StreamStore.open(store(), Sample.OPTIONS);
                StreamWriter writer = ordersOf(store).writer()) {
            append(writer, 1, 1);
            writer.beginBatch();
            append(writer, 2, 3);
            writer.commitBatch();
            Image.of(store()).writeTo(torn);
        }
        overwrite(torn, offsetOf(torn, "cancel"), new byte[32]);

        assertThat(StreamStore.verify(torn)).isEqualTo(new Verification(List.of(), 1, 0, 0, 1, 0));
        assertThat(contentOf(torn)).isEqualTo(upTo(1));
    }

    @ParameterizedTest(name = "mark {0}")
    @ValueSource(ints = {0, 1})
    void aDamagedMarkDoesNotLeaveSyncsWithOnlyTheOther(int mark) throws IOException {
        Path torn = root.resolve("torn");
        try (StreamStore store = StreamStore.open(store(), Sample.OPTIONS);
                StreamWriter writer = ordersOf(store).writer()) {
            append(writer, 1, 2);
            overwrite(store(), SYNCED_MARK + mark * Long.BYTES + 7, new byte[] {0x40});
            store.sync();
            Image.of(store()).writeTo(torn);
            append(writer, 3, 4);
            store.sync();
            // Of the second sync, only the first sector reaches the device.
            overwrite(torn, 0, Arrays.copyOf(Files.readAllBytes(store().resolve(SEGMENT)), 512));
        }

        assertThat(contentOf(torn)).isEqualTo(upTo(2));
    }

    @Test
    void aSyncWhoseWriterDiedBeforeMarkingItsLastEntryCoversThatEntry() throws IOException {
        Path copy = root.resolve("copy");
        try (StreamStore store = StreamStore.open(store(), Sample.OPTIONS);
                StreamWriter writer = ordersOf(store).writer()) {
            append(writer, 1, 4);
            byte[] before = writersMark();
            append(writer, 5, 5);
            overwrite(store(), WRITERS_MARK, before);
            store.sync();
            Image.of(store()).writeTo(copy);
        }
        assertThat(contentOf(copy)).isEqualTo(upTo(5));

        new Harm(SEGMENT, Harm.Kind.FLIP, offsetOf(copy, "#5#"), 0).applyTo(copy);
        assertThat(StreamStore.verify(copy).problems())
                .singleElement()
                .matches(problem -> problem.description().endsWith("fails its checksum"));
    }

    @Test
    void afterAFailedFlushNoMarkIsMadeFromPagesThatWereReadBack() throws IOException {
        try (StreamStore store = StreamStore.open(store(), Sample.OPTIONS)) {
            byte[] older;
            try (StreamWriter writer = ordersOf(store).writer()) {
                append(writer, 1, 4);
                older = writersMark();
                append(writer, 5, 5);
            }
            overwrite(store(), WRITERS_MARK, older);
            overwrite(store(), offsetOf(store(), "#5#"), new byte[3]);
            try (MappedRegion control =
                    StoreDirectory.disk(store(), false, false).map(store().resolve("s1/stream"))) {
                new LogControl(Objects.requireNonNull(control), () -> "orders")
                        .checkpoints()
                        .setSyncing(true);
            }

            assertThatExceptionOfType(DamagedStoreException.class)
                    .isThrownBy(ordersOf(store)::sync)
                    .withMessageContaining("a flush failed, and the entries after 4-0 are lost");
            assertThatExceptionOfType(DamagedStoreException.class).isThrownBy(store::close);
        }
    }

    @Test
    void aRedrivenEntryOutlivesTheTornEndOfItsTrimmedNode() throws Exception {
        Path torn = root.resolve("torn");
        try (StreamStore store = StreamStore.open(store(), Sample.OPTIONS)) {
            MappedStream orders = ordersOf(store);
            ConsumerGroup risk = orders.createGroup("risk", StreamId.MIN);
            risk.configure(settings -> settings.withDeadLetterStream(Name.of("dead")));
            orders.append(fieldsOf(1));
            try (GroupConsumer consumer = risk.consumer("worker")) {
                consumer.poll(entry -> consumer.reject(entry, "later"), 1);
            }
            while (risk.info().pending() > 0) {
                store.housekeeper().doWork();
            }
            risk.redrive(risk.deadLetters(StreamId.MIN, 1).get(0).id());
            orders.append(fieldsOf(2));
            Numbered.append(orders, 1, 40_000);
            orders.trim(Trim.toLength(1));
            store.sync();
            Image.of(store()).writeTo(torn);
        }
        // The segment was trimmed before a sync came, so what followed the redrive was never flushed.
        assertThat(torn.resolve(SEGMENT)).doesNotExist();
        String kept = "s1/g2/1.kept";
        int unsynced = new String(Files.readAllBytes(torn.resolve(kept)), ISO_8859_1).indexOf("#2#");
        new Harm(kept, Harm.Kind.ZERO, unsynced, 512).applyTo(torn);

        try (StreamStore store = StreamStore.open(torn, Sample.OPTIONS)) {
            assertThat(ordersOf(store).group("risk").read(Name.of("worker"), ReadOptions.defaults()))
                    .extracting(Delivery::fields)
                    .contains(fieldsOf(1));
        }
    }

    private byte[] writersMark() throws IOException {
        return Arrays.copyOfRange(Files.readAllBytes(store().resolve(SEGMENT)), WRITERS_MARK, SYNCED_MARK);
    }
}
