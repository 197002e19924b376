package dev.millrace.archive;

import static dev.millrace.archive.Numbers.DAY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.DamagedStoreException;
import dev.millrace.Entry;
import dev.millrace.EntryBuilder;
import dev.millrace.EntryHandler;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReaderInfo;
import dev.millrace.RoleHeldException;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.Verification;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class ArchiveTest {
    private Path root;
    private StreamStore store;
    private MappedStream stream;

    @BeforeEach
    void open(@TempDir Path scratch) {
        root = scratch.resolve("archive");
        store = StreamStore.open(scratch.resolve("store"));
        stream = store.stream(Name.of("orders"), StreamSettings.defaults().withMaxSegmentBytes(64 << 10));
    }

    @AfterEach
    void close() {
        store.close();
    }

    private long archive() {
        try (Archiver archiver = Archiver.open(stream, root)) {
            return archiver.archive();
        }
    }

    private ArchivedStream archived() {
        return Archive.open(root).findStream(stream.name()).orElseThrow();
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return files.filter(file -> file.toString().endsWith(".mra"))
                    .sorted()
                    .toList();
        }
    }

    private void archiveThreeDays() {
        for (int day = 1; day <= 3; day++) {
            Numbers.append(stream, 100, day * DAY);
            assertThat(archive()).isEqualTo(100);
        }
    }

    @Test
    void aDayThatArrivesAfterAReaderHasListedTheOthersIsRead() throws IOException {
        archiveThreeDays();
        Path second = files().get(1).getParent();
        Path aside = Files.move(second, root.resolveSibling("aside"));
        Numbers numbers = new Numbers();

        try (StreamReader reader = archived().readerAfter(StreamId.MIN)) {
            reader.poll(numbers, 1);
            Files.move(aside, second);
            reader.poll(numbers, Integer.MAX_VALUE);
        }

        assertThat(numbers.seen).isEqualTo(Numbers.from(1, 300));
        assertThat(numbers.missed).isZero();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void anyEntriesComeBackExactlyFromAnyRange(long seed) {
        Random random = new Random(seed);
        try (StreamWriter writer = stream.writer();
                Archiver archiver = Archiver.open(stream, root)) {
            long millis = 1;
            for (int i = 0; i < 3_000; i++) {
                millis += random.nextInt(500) == 0 ? DAY : random.nextInt(2);
                EntryBuilder entry = writer.begin(millis, i);
                for (int field = random.nextInt(4); field >= 0; field--) {
                    byte[] value = new byte[random.nextInt(random.nextInt(300) == 0 ? 400_000 : 200)];
                    random.nextBytes(value);
                    entry.putAll(Fields.ofBytes(List.of(
                            new byte[] {(byte) random.nextInt(3)},
                            random.nextBoolean()
                                    ? value
                                    : Long.toString(random.nextLong() >> random.nextInt(64))
                                            .getBytes(UTF_8))));
                }
                entry.commit();
                if (random.nextInt(400) == 0) {
                    archiver.archive();
                }
            }
            archiver.archive();
        }
        List<Entry> all = stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE);
        for (int i = 0; i < 20; i++) {
            StreamId first = i == 0
                    ? StreamId.MIN
                    : all.get(random.nextInt(all.size())).id().next();
            StreamId last =
                    i == 0 ? StreamId.MAX : all.get(random.nextInt(all.size())).id();
            int count = i == 0 ? Integer.MAX_VALUE : random.nextInt(1, 500);
            assertThat(collect(handler -> archived().range(first, last, count, handler)))
                    .isEqualTo(collect(handler -> stream.range(first, last, count, handler)));
            assertThat(collect(handler -> archived().reverseRange(last, first, count, handler)))
                    .isEqualTo(collect(handler -> stream.reverseRange(last, first, count, handler)));
        }
        assertThat(Archive.open(root).verify().problems()).isEmpty();
    }

    private static List<Map.Entry<Long, Entry>> collect(Consumer<EntryHandler> read) {
        List<Map.Entry<Long, Entry>> entries = new ArrayList<>();
        read.accept(entry -> entries.add(Map.entry(entry.ordinal(), entry.toEntry())));
        return entries;
    }

    @Test
    void aReaderRunsOnIntoTheLiveStreamAndBackWhenThatIsTrimmedUnderIt() {
        Numbers.append(stream, 10_000, 0);
        archive();
        Numbers.append(stream, 10, 0);
        stream.trim(Trim.toLength(50));
        try (StreamReader reader = Archive.open(root).reader(stream)) {
            assertThat(Numbers.readBy(reader).seen).isEqualTo(Numbers.from(1, 10_010));

            Numbers.append(stream, 10_000, 0);
            archive();
            stream.trim(Trim.toLength(0));
            stream.sync();
            Numbers.append(stream, 5, 0);

            Numbers later = Numbers.readBy(reader);
            assertThat(later.seen).isEqualTo(Numbers.from(10_011, 20_015));
            assertThat(later.missed).isZero();
        }
    }

    @Test
    void whatWasTrimmedWhileTheArchiveWasGivenUpIsAGap() {
        Numbers.append(stream, 10, 0);
        archive();
        stream.removeReader(Name.of(ReaderInfo.ARCHIVE_PREFIX));
        Numbers.append(stream, 10, 0);
        stream.trim(Trim.toLength(3));
        try (Archiver archiver = Archiver.open(stream, root)) {
            assertThat(archiver.archive()).isEqualTo(3);
            assertThat(archiver.missed()).isEqualTo(7);
            assertThat(stream.readers().get(0).lastError()).startsWith(Archiver.GAP_REPORT);
        }
        try (StreamReader reader = archived().readerAfter(StreamId.MIN)) {
            Numbers numbers = Numbers.readBy(reader);
            assertThat(numbers.seen).hasSize(13);
            assertThat(numbers.missed).isEqualTo(7);
        }
        assertThat(Archive.open(root).verify().problems())
                .singleElement()
                .asString()
                .contains("lacks 7 entries");
    }

    @Test
    void aTrimBeforeTheFirstFileStopsNothingAndASecondArchiverIsKeptOut() {
        try (Archiver archiver = Archiver.open(stream, root)) {
            Numbers.append(stream, 10, 0);
            stream.trim(Trim.toLength(3));

            assertThat(archiver.archive()).isEqualTo(10);
            assertThatThrownBy(() -> Archiver.open(stream, root, "second")).hasMessageContaining("Another archiver");
            assertThat(stream.readers()).hasSize(1);
        }
    }

    @Test
    void anArchiverKeepsItsClaimWhenItsProcessCopiesTheArchive() throws IOException {
        try (Archiver archiver = Archiver.open(stream, root);
                Stream<Path> files = Files.walk(root)) {
            Path lock = files.filter(file -> file.endsWith(".lock")).findAny().orElseThrow();
            Files.copy(lock, OutputStream.nullOutputStream());

            try (FileChannel asAnotherProcessWould = FileChannel.open(lock, StandardOpenOption.WRITE)) {
                assertThat(asAnotherProcessWould.tryLock()).isNull();
            }
            assertThat(archiver.archive()).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"missing", "empty", "cut", "block", "table"})
    void aBadFileIsNamedWithItsRangeAndTheRestIsRead(String harm) throws IOException {
        archiveThreeDays();
        Path file = files().get(1);
        byte[] bytes = Files.readAllBytes(file);
        bytes[harm.equals("block") ? 50 : bytes.length - 30] ^= (byte) (harm.equals("cut") ? 0 : 1);
        Files.delete(file);
        if (!harm.equals("missing")) {
            Files.write(file, Arrays.copyOf(bytes, harm.equals("empty") ? 0 : harm.equals("cut") ? 200 : bytes.length));
        }

        Numbers numbers = new Numbers();
        try (StreamReader reader = archived().readerAfter(StreamId.MIN)) {
            assertThatThrownBy(() -> {
                        while (reader.poll(numbers, 1_000) > 0) {
                            assertThat(numbers.seen).hasSizeLessThanOrEqualTo(100);
                        }
                    })
                    .isInstanceOf(DamagedStoreException.class)
                    .hasMessageContainingAll(file.getFileName().toString(), "101", "200");
            reader.poll(numbers, 1_000);
        }
        assertThat(numbers.seen)
                .isEqualTo(Stream.concat(Numbers.from(1, 100).stream(), Numbers.from(201, 300).stream())
                        .toList());
        assertThat(Archive.open(root).verify().problems())
                .map(Verification.Problem::file)
                .containsExactly(file);
    }

    @Test
    void oldDaysMayBeRemovedAndAreNotArchivedAgain() throws IOException {
        archiveThreeDays();
        assertThat(files())
                .map(file -> file.getParent().getFileName().toString())
                .containsExactly("1970-01-02", "1970-01-03", "1970-01-04");
        IoUtil.delete(files().get(0).getParent().toFile(), false);

        assertThat(Archive.open(root).verify().problems()).isEmpty();
        assertThat(archived().extent().entries()).isEqualTo(200);

        files().forEach(file -> IoUtil.delete(file.getParent().toFile(), false));
        Numbers.append(stream, 1, 4 * DAY);
        assertThat(archive()).isOne();
    }

    @Test
    void theWrongDirectoryOrStreamIsRefused() throws IOException {
        archiveThreeDays();
        assertThatThrownBy(() -> Archiver.open(stream, store.directory()))
                .hasMessageContaining("neither empty nor an archive");
        try (Archiver first = Archiver.open(stream, root)) {
            assertThatThrownBy(() -> Archiver.open(stream, root.resolveSibling("other")))
                    .isInstanceOf(RoleHeldException.class);
            assertThat(first.archive()).isZero();
        }
        try (StreamStore other = StreamStore.open(root.resolveSibling("other-store"))) {
            MappedStream namesake = other.stream("orders");
            assertThatThrownBy(() -> Archiver.open(namesake, root)).hasMessageContaining("has another stream 'orders'");
            assertThat(namesake.readers()).isEmpty();
        }
        assertThat(files()).hasSize(3);
    }
}
