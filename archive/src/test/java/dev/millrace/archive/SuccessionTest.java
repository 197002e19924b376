package dev.millrace.archive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReaderInfo;
import dev.millrace.References;
import dev.millrace.Sequencer;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.Verification;
import dev.millrace.archive.internal.ArchiveHold;
import dev.millrace.support.Await;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An archive has all that was appended under a name, whatever became of the entries, their stream or their store. */
@Timeout(120)
class SuccessionTest {
    private static final Name ORDERS = Name.of("orders");
    private static final Name READER = Name.of(ReaderInfo.ARCHIVE_PREFIX);
    private static final Field TEXT = Field.of("text");

    private Path root;
    private Path directory;
    private StreamStore store;
    private final List<String> appended = new ArrayList<>();

    @SuppressWarnings("ImmutableEnumChecker")
    enum Removal {
        MAXLEN((store, orders) -> orders.trim(Trim.toLength(0))),
        ACKED_TRIM((store, orders) -> orders.trim(Trim.toLength(0).withReferences(References.ACKED))),
        XDEL((store, orders) -> deleteEach(orders, References.KEEP)),
        XDELEX((store, orders) -> deleteEach(orders, References.DELETE)),
        XACKDEL((store, orders) -> deleteEach(orders, References.ACKED)),
        DEL((store, orders) -> store.deleteStream(ORDERS)),
        FLUSHALL((store, orders) ->
                store.deleteStreams(List.of(ORDERS, store.stream("other").name()))),
        EXPIRY((store, orders) -> orders.expireAt(Instant.EPOCH)),
        RENAME_OVER((store, orders) -> store.renameStream(store.stream("other").name(), ORDERS)),
        RENAME_AND_DEL((store, orders) -> {
            store.renameStream(ORDERS, Name.of("old"));
            store.deleteStream(Name.of("old"));
        });

        final BiConsumer<StreamStore, MappedStream> action;

        Removal(BiConsumer<StreamStore, MappedStream> action) {
            this.action = action;
        }

        private static void deleteEach(MappedStream stream, References references) {
            stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE)
                    .forEach(entry -> stream.delete(entry.id(), references));
        }
    }

    @BeforeEach
    void open(@TempDir Path scratch) {
        root = scratch.resolve("archive");
        directory = scratch.resolve("store");
        store = StreamStore.open(directory);
    }

    @AfterEach
    void close() {
        store.close();
    }

    private void reopen(Path other) {
        store.close();
        store = StreamStore.open(other);
    }

    private MappedStream orders() {
        return store.stream(ORDERS, StreamSettings.defaults().withMaxSegmentBytes(64 << 10));
    }

    /** At the ID's time, or at the clock's with 0. */
    private void append(int count, long millis) {
        try (StreamWriter writer = orders().writer()) {
            for (int i = 0; i < count; i++) {
                appended.add("order " + appended.size() + " ".repeat(100));
                (millis == 0 ? writer.begin() : writer.begin(millis + i, 0))
                        .put(TEXT, appended.get(appended.size() - 1))
                        .commit();
            }
        }
    }

    private long archive() {
        try (Archiver archiver = Archiver.open(store, ORDERS, root, "")) {
            return archiver.archive();
        }
    }

    private ArchivedStream history() {
        return Archive.open(root).findStream(ORDERS).orElseThrow();
    }

    private static List<String> readBy(StreamReader reader) {
        List<String> texts = new ArrayList<>();
        reader.poll(entry -> texts.add(entry.getString(TEXT)), Integer.MAX_VALUE);
        return texts;
    }

    private void assertWhole() {
        try (StreamReader archived = history().readerAfter(StreamId.MIN);
                StreamReader continued = Archive.open(root).reader(store, ORDERS)) {
            assertThat(readBy(archived)).isEqualTo(appended);
            assertThat(readBy(continued)).isEqualTo(appended);
        }
        assertThat(Archive.open(root).verify().problems()).isEmpty();
        assertThat(StreamStore.verify(store.directory()).problems()).isEmpty();
    }

    private static List<Path> filesIn(Path tree, String suffix) throws IOException {
        try (Stream<Path> files = Files.walk(tree)) {
            return files.filter(file -> file.toString().endsWith(suffix))
                    .sorted()
                    .toList();
        }
    }

    private long storedBytes() {
        return Stream.of(directory.toFile().listFiles(file -> file.getName().matches("s[0-9]+")))
                .flatMap(stream -> Stream.ofNullable(stream.listFiles()).flatMap(Stream::of))
                .mapToLong(File::length)
                .sum();
    }

    @ParameterizedTest
    @EnumSource
    void aRemovalHidesEntriesAtOnceAndKeepsTheirBytesUntilTheyAreArchived(Removal removal) {
        assertThat(archive()).isZero();
        // The later streams never meet an archiver, and their IDs are lower.
        for (int round = 3; round > 0; round--) {
            boolean goesOn = store.findStream(ORDERS)
                    .filter(stream -> stream.lastOrdinal() > 0)
                    .isPresent();
            append(2_000, goesOn ? 0 : round * 1_000L);
            removal.action.accept(store, orders());
            assertThat(store.findStream(ORDERS).map(MappedStream::length).orElse(0L))
                    .isZero();
            store.sync();
        }
        reopen(directory);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
        try (StreamStore readOnly = StreamStore.openReadOnly(directory);
                StreamReader reader = Archive.open(root).reader(readOnly, ORDERS)) {
            assertThat(readBy(reader)).isEqualTo(appended);
        }

        assertThat(archive()).isEqualTo(6_000);

        assertWhole();
        Await.until("the space has come back", () -> storedBytes() < 300_000);
        append(1, 0);
        store.deleteStream(ORDERS);
        assertThat(archive()).isOne();
    }

    @Test
    void aCappedStreamIsArchivedWholeWhileItIsFollowedAndItsNameChangesHands() throws InterruptedException {
        archive();
        List<String> read = new ArrayList<>();
        Thread writer = new Thread(() -> IntStream.range(0, 60).forEach(round -> {
            append(300, 0);
            orders().trim(Trim.toLength(10));
            if (round % 7 == 0) {
                store.deleteStream(ORDERS);
            } else if (round % 11 == 0) {
                store.renameStream(ORDERS, Name.of("old"));
            }
        }));
        Thread copier = new Thread(() -> {
            try (Archiver archiver = Archiver.open(store, ORDERS, root, "")) {
                while (writer.isAlive()) {
                    archiver.archive();
                }
            }
        });
        try (StreamReader reader = Archive.open(root).reader(store, ORDERS)) {
            writer.start();
            copier.start();
            while (copier.isAlive()) {
                reader.poll(entry -> read.add(entry.getString(TEXT)), 100);
                Thread.sleep(1);
            }
            writer.join();
            archive();
            read.addAll(readBy(reader));
        }
        assertThat(read).isEqualTo(appended);
        assertWhole();
    }

    @Test
    void aRenamedStreamLeavesTheArchiveAndCanHaveItsOwn() {
        archive();
        append(5, 100);
        store.renameStream(ORDERS, Name.of("old"));
        MappedStream old = store.stream("old");
        old.append(Fields.of("text", "under another name"));
        append(5, 1);

        try (Archiver archiver = Archiver.open(old, root)) {
            assertThat(archiver.archive()).isEqualTo(6);
        }
        assertThat(archive()).isEqualTo(10);

        assertWhole();
        assertThat(old.readers()).map(ReaderInfo::name).containsExactly(READER);
        List<Long> millis = new ArrayList<>();
        history().range(new StreamId(4, 0), new StreamId(101, 0), 9, entry -> millis.add(entry.idMillis()));
        history().reverseRange(new StreamId(101, 0), new StreamId(4, 0), 9, entry -> millis.add(entry.idMillis()));
        assertThat(millis).containsExactly(100L, 101L, 4L, 5L, 5L, 4L, 101L, 100L);
    }

    @Test
    void whatWasDeletedBeforeTheFirstRunStaysOut() {
        append(5, 1);
        orders().delete(new StreamId(2, 0));
        appended.remove(1);
        Archiver.open(orders(), root).close();
        orders().delete(new StreamId(1, 0));

        assertThat(archive()).isEqualTo(4);
        assertWhole();
    }

    @Test
    void givingTheArchiveUpFreesItsDeletedStreamsAndTheName() {
        append(10_000, 0);
        archive();
        append(1_000, 0);
        store.deleteStream(ORDERS);
        assertThat(ArchiveHold.in(store))
                .singleElement()
                .satisfies(hold -> assertThat(hold.keptBytes()).isBetween(100_000L, 400_000L));

        assertThat(ArchiveHold.remove(store, ORDERS, READER)).isTrue();

        assertThat(storedBytes()).isZero();
        assertThat(orders().readers()).isEmpty();
    }

    @Test
    void aStoreThatIsNewEachMorningHasOneHistoryWhoseLossesAreNoticed() throws IOException {
        for (int day = 0; day < 3; day++) {
            store.close();
            IoUtil.delete(directory.toFile(), false);
            store = StreamStore.open(directory);
            append(10, 1);
            assertThat(archive()).isEqualTo(10);
        }
        assertWhole();

        Path middle = filesIn(root, ".mra").get(1);
        IoUtil.delete(middle.getParent().getParent().toFile(), false);
        assertThat(Archive.open(root).verify().problems())
                .map(Verification.Problem::file)
                .containsExactly(middle);
    }

    @Test
    void aStoreThatIsLostWithEntriesUnarchivedLeavesAGapUntilThatIsAccepted() throws IOException {
        append(10, 0);
        try (Archiver archiver = Archiver.open(orders(), root)) {
            archiver.archive();
            append(1, 0);
        }
        appended.remove(10);
        store.close();
        IoUtil.delete(directory.toFile(), false);
        store = StreamStore.open(directory);
        append(10, 0);
        archive();

        assertThat(orders().readers().get(0).lastError()).startsWith(Archiver.GAP_REPORT);
        List<Verification.Problem> problems = Archive.open(root).verify().problems();
        assertThat(problems).singleElement().asString().contains("was lost while it was being archived");
        Files.delete(problems.get(0).file());
        archive();
        assertThat(orders().readers().get(0).lastError()).isNull();
        assertWhole();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 20})
    void aRestoredStoreGoesOnWithNoLossOrRepeat(int archivedSinceBackup) {
        append(10, 1);
        archive();
        append(5, 100);
        Path backup = directory.resolveSibling("backup");
        StreamStore.backup(directory, backup);
        append(archivedSinceBackup, 200);
        archive();

        reopen(backup);
        append(5, 200);
        assertThat(archive()).isEqualTo(5);
        append(5, 300);
        assertThat(archive()).isEqualTo(5);

        assertWhole();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBackupOrSalvageHasTheDeletedStreamsThatAreOwed(boolean salvages) {
        archive();
        append(10, 1);
        store.deleteStream(ORDERS);
        Path copy = directory.resolveSibling("copy");
        store.close();
        if (salvages) {
            assertThat(StreamStore.salvage(directory, copy).problems()).isEmpty();
        } else {
            StreamStore.backup(directory, copy);
        }

        reopen(copy);
        append(5, 100);
        assertThat(archive()).isEqualTo(15);
        assertWhole();
    }

    @Test
    void aSalvagedStoreGoesOnWithWhatWasKeptForTheArchive() {
        append(10, 100);
        archive();
        append(5, 200);
        store.deleteStream(ORDERS);
        append(5, 1);
        orders().trim(Trim.toLength(1));
        store.close();
        Path salvaged = directory.resolveSibling("salvaged");
        assertThat(StreamStore.salvage(directory, salvaged).problems()).isEmpty();

        reopen(salvaged);
        append(5, 300);

        assertThat(archive()).isEqualTo(15);
        assertWhole();
    }

    @Test
    void aBackupHasTheDeletedStreamsThatWait() {
        archive();
        append(5, 0);
        store.deleteStream(ORDERS);
        Path backup = directory.resolveSibling("backup");
        StreamStore.backup(directory, backup);
        reopen(backup);

        assertThat(archive()).isEqualTo(5);
        assertWhole();
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 15})
    void anEntryThatSalvageLostIsAGapUnlessItWasArchived(int lost) throws IOException {
        // Damage takes a whole node.
        store.stream(ORDERS).configure(settings -> settings.withNodeMaxEntries(1));
        append(10, 100);
        archive();
        append(10, 200);
        store.close();
        Path segment = filesIn(directory, "/0.seg").get(0);
        byte[] bytes = Files.readAllBytes(segment);
        bytes[new String(bytes, StandardCharsets.ISO_8859_1).indexOf(appended.get(lost))] ^= 1;
        Files.write(segment, bytes);
        Path salvaged = directory.resolveSibling("salvaged");
        assertThat(StreamStore.salvage(directory, salvaged).problems()).isNotEmpty();
        reopen(salvaged);

        assertThat(archive()).isEqualTo(lost < 10 ? 10 : 9);

        if (lost < 10) {
            assertWhole();
        } else {
            assertThat(Archive.open(root).verify().problems())
                    .singleElement()
                    .asString()
                    .contains("lacks 1 entry before ID 206-0");
        }
    }

    @Test
    void entriesKeepTheirProducersAlsoFromADeletedStream() {
        List<String> origins = new ArrayList<>();
        archive();
        for (String name : List.of("fix", "itch", "fix")) {
            try (StreamProducer producer = orders().producer(Name.of(name));
                    Sequencer sequencer = orders().sequencer()) {
                producer.begin(origins.size() + 7).put(TEXT, name).commit();
                sequencer.doWork();
            }
            origins.add(name + " " + (origins.size() + 7));
            if (origins.size() == 1) {
                archive();
            }
        }
        orders().append(Fields.of("text", "plain"));
        origins.add("none 0");
        store.deleteStream(ORDERS);
        archive();

        List<String> found = new ArrayList<>();
        history()
                .range(
                        StreamId.MIN,
                        StreamId.MAX,
                        9,
                        entry -> found.add(
                                entry.producer().map(Name::toString).orElse("none") + " " + entry.producerNumber()));
        assertThat(found).isEqualTo(origins);
    }

    @Test
    void quietDaysShareAFileAndBusyOnesDoNot() {
        IntStream.rangeClosed(1, 500).forEach(day -> append(1, day * Numbers.DAY));
        archive();
        assertThat(history().extent().files()).isOne();
        try (StreamReader reader = history().readerAfter(new StreamId(250 * Numbers.DAY, 0))) {
            assertThat(readBy(reader)).isEqualTo(appended.subList(250, 500));
        }

        IntStream.rangeClosed(501, 502).forEach(day -> append(5_000, day * Numbers.DAY));
        archive();
        assertThat(history().extent().files()).isEqualTo(3);
        assertWhole();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void inAnOpenDirectoryItIsAsPrivateAsTheStore(boolean isShared) throws IOException {
        store.close();
        store = StreamStore.open(
                directory.resolveSibling("new"), StoreOptions.defaults().withUnixGroupAccess(isShared));
        Files.setPosixFilePermissions(Files.createDirectory(root), PosixFilePermissions.fromString("rwxr-xr-x"));
        append(1, 0);
        try (StreamStore other = StreamStore.open(store.directory())) {
            assertThat(other.streamNames()).containsExactly(ORDERS);
            archive();
        }

        List<Path> made = filesIn(root, "");
        assertThat(made).anyMatch(file -> file.toString().endsWith(".mra"));
        for (Path file : made.subList(1, made.size())) {
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                    .as("%s", file)
                    .matches(isShared ? "rw.rw.---" : "rw.------");
        }
    }
}
