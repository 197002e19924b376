package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceException.Reason;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.store.Stores;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where keys meet the rest of the store. {@link KeyModelTest} has the answers themselves. */
class KeysTest extends StoreFixture {
    private static final Field SYMBOL = Field.of("symbol");
    private static final StreamSettings KEEPING = SMALL_SEGMENTS.withKeepLatest(SYMBOL);
    private static final int QUIET = 20;
    private static final int COUNT = 6000;

    private StreamStore store;

    private MappedStream create(StreamSettings settings) {
        store = openDriven();
        return store.stream(Name.of("quotes"), settings);
    }

    /** The first entries each have a symbol of their own, and all later ones have "busy". */
    private static void quote(MappedStream stream, int count) {
        try (StreamWriter writer = stream.writer()) {
            for (long n = stream.lastOrdinal() + 1, last = n + count - 1; n <= last; n++) {
                writer.begin()
                        .put(NUMBER, n)
                        .put(SYMBOL, n <= QUIET ? "S" + n : "busy")
                        .commit();
            }
        }
    }

    private MappedStream trimmedAndSetAside() {
        MappedStream stream = create(KEEPING);
        quote(stream, COUNT);
        stream.trim(Trim.toLength(10));
        Stores.catchUp(store);
        assertThat(files("/0\\.seg")).isEmpty();
        return stream;
    }

    private static List<Long> poll(StreamReader reader) {
        List<Long> numbers = new ArrayList<>();
        reader.poll(entry -> numbers.add(entry.getLong(NUMBER)), Integer.MAX_VALUE);
        return numbers;
    }

    private static List<Long> snapshot(MappedStream stream) {
        try (StreamReader reader = stream.latestReader(SYMBOL)) {
            return poll(reader);
        }
    }

    private static List<Long> quietAnd(long busy) {
        return Stream.concat(numbers(1, QUIET).stream(), Stream.of(busy)).toList();
    }

    private static List<Long> found(MappedStream stream, Field field, Object value) {
        return stream.find(field, value.toString()).stream()
                .map(entry -> Long.valueOf(entry.fields().get("n").orElseThrow()))
                .toList();
    }

    private List<Path> files(String pattern) {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> file.toString().matches(".*" + pattern)).toList();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    private static void flip(Path file, long offset) throws IOException {
        try (RandomAccessFile content = new RandomAccessFile(file.toFile(), "rw")) {
            content.seek(offset);
            int old = content.read();
            content.seek(offset);
            content.write(old ^ 0x10);
        }
    }

    @Test
    void anIndexIsBuiltForAnExistingStreamAndFollowsItsTrims() {
        MappedStream stream = create(StreamSettings.defaults());
        fill(stream, 300_000);
        stream.configure(settings -> settings.withIndex(NUMBER));
        assertThat(stream.indexLag()).isEqualTo(300_000);
        assertThat(found(stream, NUMBER, 777)).containsExactly(777L);

        Stores.catchUp(store);
        assertThat(stream.indexLag()).isZero();
        assertThat(found(stream, NUMBER, 777)).containsExactly(777L);
        assertThat(files("\\.run")).hasSize(2);
        assertThat(bytesOnDisk("/index/.*")).isBetween(8L * 300_000, 12L * 300_000);

        stream.trim(Trim.toLength(100_000));
        Stores.catchUp(store);
        assertThat(stream.indexLag()).isZero();
        assertThat(found(stream, NUMBER, 200_000)).isEmpty();
        assertThat(found(stream, NUMBER, 200_001)).containsExactly(200_001L);
        assertThat(bytesOnDisk("/index/.*")).isLessThan(12L * 100_000);

        stream.configure(StreamSettings::withIndex);
        Stores.catchUp(store);
        assertThat(bytesOnDisk("/index/.*")).isZero();
    }

    @Test
    void aLookUpReadsOnlyWhatTheIndexNames() throws IOException {
        MappedStream stream = create(KEEPING.withIndex(NUMBER));
        quote(stream, 2 * COUNT);
        Stores.catchUp(store);
        flip(files("/3\\.seg").get(0), 16_000);

        assertThat(found(stream, NUMBER, 2 * COUNT - 1)).containsExactly(2L * COUNT - 1);
        assertThat(stream.latest(SYMBOL, "S1")).isPresent();
        assertThat(snapshot(stream)).isEqualTo(quietAnd(2 * COUNT));
        assertThatThrownBy(() -> stream.find(Field.of("other"), "x")).isInstanceOf(DamagedStoreException.class);
    }

    @Test
    void aDamagedOrMissingIndexGivesRightAnswersAndIsRebuilt() throws IOException {
        MappedStream stream = create(KEEPING.withIndex(NUMBER));
        quote(stream, 1100);
        Stores.catchUp(store);
        for (int offset : new int[] {30, 70, 300, -1}) {
            store.close();
            for (Path file : files("/index/.*")) {
                if (offset < 0) {
                    Files.delete(file);
                } else {
                    flip(file, Math.min(offset, Files.size(file) - 1));
                }
            }
            assertThat(StreamStore.verify(directory).problems())
                    .hasSize(offset < 64 ? 0 : 2)
                    .allMatch(problem -> problem.description().contains("rebuilt"));

            stream = create(KEEPING);
            assertThat(snapshot(stream)).isEqualTo(quietAnd(1100));
            for (long n = 1; n <= 1100; n += offset == 70 ? 1 : 7) {
                assertThat(found(stream, NUMBER, n)).containsExactly(n);
            }
            for (long n = 1; n <= QUIET; n++) {
                assertThat(found(stream, SYMBOL, "S" + n)).containsExactly(n);
            }
            assertThat(found(stream, SYMBOL, "busy")).isEqualTo(numbers(QUIET + 1, 1100));
            Stores.catchUp(store);
            assertThat(stream.indexLag()).isZero();
            assertThat(files("/index/.*")).hasSize(3);
            assertThat(StreamStore.verify(directory).problems()).isEmpty();
        }
    }

    @Test
    void theIndexForgetsWhatAPowerLossTook() throws IOException {
        MappedStream stream = create(KEEPING.withIndex(NUMBER));
        quote(stream, 2000);
        Path crashed = directory.resolveSibling("crashed");
        copy(files(""), crashed);
        stream.delete(stream.latest(SYMBOL, "S5").orElseThrow().id());
        quote(stream, 2000);
        Stores.catchUp(store);
        // The index reached the device, and the entries and the deletion did not.
        copy(files("/index(/.*)?"), crashed);
        store.close();
        directory = crashed;

        try (StreamStore readOnly = StreamStore.openReadOnly(crashed)) {
            MappedStream unrecovered = readOnly.stream("quotes");
            assertThat(snapshot(unrecovered)).isEqualTo(quietAnd(2000));
            assertThat(found(unrecovered, NUMBER, 3000)).isEmpty();

            MappedStream recovered = create(KEEPING);
            recovered.append(Fields.of("n", "77777", "symbol", "new"));
            assertThat(found(recovered, NUMBER, 77777)).containsExactly(77777L);
            assertThat(found(unrecovered, SYMBOL, "new")).containsExactly(77777L);
            assertThat(snapshot(recovered)).contains(5L, 2000L, 77777L);
        }
    }

    private void copy(List<Path> files, Path target) throws IOException {
        for (Path file : files) {
            if (Files.isDirectory(file) || Files.isRegularFile(file)) {
                Files.copy(file, target.resolve(directory.relativize(file)), StandardCopyOption.COPY_ATTRIBUTES);
            }
        }
    }

    @Test
    void retentionKeepsQuietKeysThroughARenameAndABackup() {
        MappedStream stream = create(KEEPING.withRetainEntries(10));
        quote(stream, COUNT);
        Entry quiet = stream.latest(SYMBOL, "S3").orElseThrow();
        Stores.catchUp(store);
        store.renameStream(Name.of("quotes"), Name.of("prices"));

        assertThat(stream.length()).isEqualTo(10);
        assertThat(files("/0\\.seg")).isEmpty();
        assertThat(stream.find(SYMBOL, "S3")).isEmpty();
        Path backup = directory.resolveSibling("backup");
        StreamStore.backup(directory, backup);
        try (StreamStore copy = StreamStore.open(backup)) {
            assertThat(copy.stream("prices").latest(SYMBOL, "S3")).contains(quiet);
            assertThat(snapshot(copy.stream("prices"))).isEqualTo(quietAnd(COUNT));
        }
    }

    @Test
    void aKeptEntryCanBeCopiedLikeAnyOther() {
        MappedStream stream = trimmedAndSetAside();
        MappedStream copies = store.stream("copies");
        try (StreamWriter writer = copies.writer();
                StreamReader reader = stream.latestReader(SYMBOL)) {
            reader.poll(entry -> writer.begin().putAll(entry).commit(), 100);
        }
        assertThat(numbersIn(copies)).isEqualTo(quietAnd(COUNT));
    }

    @Test
    void expiryTakesTheKeysWithTheStream() {
        MappedStream stream = trimmedAndSetAside();
        StreamReader reader = stream.latestReader(SYMBOL);
        stream.expireAt(Instant.ofEpochMilli(clock.time() + 1));
        clock.advance(2);
        Stores.catchUp(store);

        assertRefused(Reason.DELETED, () -> poll(reader), "quotes");
        assertThat(files("/latest|/index")).isEmpty();
        assertThat(store.stream(Name.of("quotes"), KEEPING).latest(SYMBOL, "S1"))
                .isEmpty();
    }

    @Test
    void atTheLimitRetentionStopsAndNothingIsLost() {
        MappedStream stream = create(KEEPING.withRetainEntries(10).withMaxKeptKeys(QUIET / 2));
        quote(stream, COUNT);
        Stores.catchUp(store);
        quote(stream, COUNT);
        Stores.catchUp(store);

        assertThat(stream.length()).isEqualTo(COUNT + 10);
        assertThat(files("/0\\.seg")).hasSize(1);
        assertThat(stream.holdback().map(Holdback::kind)).contains(Holdback.Kind.KEPT_KEYS);
        assertThat(snapshot(stream)).isEqualTo(quietAnd(2 * COUNT));

        stream.configure(settings -> settings.withMaxKeptKeys(QUIET + 1));
        Stores.catchUp(store);
        assertThat(stream.length()).isEqualTo(10);
        assertThat(stream.holdback()).isEmpty();
        assertThat(files("/0\\.seg")).isEmpty();
        assertThat(snapshot(stream)).isEqualTo(quietAnd(2 * COUNT));
    }

    @Test
    void damageToKeptEntriesIsAnErrorAndSalvageKeepsTheRest() throws IOException {
        trimmedAndSetAside();
        store.close();
        flip(files("/latest").get(0), 70);
        assertThat(StreamStore.verify(directory).problems()).hasSize(1);
        try (StreamStore readOnly = StreamStore.openReadOnly(directory)) {
            assertThatThrownBy(() -> readOnly.stream("quotes").latest(SYMBOL, "S1"))
                    .isInstanceOf(DamagedStoreException.class);
        }

        Path salvaged = directory.resolveSibling("salvaged");
        Verification report = StreamStore.salvage(directory, salvaged);
        assertThat(StreamStore.verify(salvaged).problems()).isEmpty();
        assertThat(report.problems().toString()).contains(QUIET + " kept entries could be read");
        try (StreamStore copy = StreamStore.open(salvaged)) {
            assertThat(snapshot(copy.stream("quotes")))
                    .isEqualTo(quietAnd(COUNT).subList(1, QUIET + 1));
        }

        Files.delete(files("/latest").get(0));
        assertThat(StreamStore.verify(directory).problems()).hasSize(1);
    }

    @Test
    void keepingStartsAndEndsWithTheSetting() {
        MappedStream stream = trimmedAndSetAside();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stream.configure(settings -> settings.withKeepLatest(NUMBER)))
                .withMessageContaining("Turn keepLatest off first");

        stream.configure(settings -> settings.withKeepLatest(null));
        stream.configure(settings -> settings.withKeepLatest(SYMBOL));
        assertThat(snapshot(stream)).containsExactly((long) COUNT);
        assertThat(stream.latest(SYMBOL, "S1")).isEmpty();

        stream.configure(settings -> settings.withKeepLatest(null));
        Stores.catchUp(store);
        assertThat(files("/latest")).isEmpty();
    }

    @Test
    void aTrimOfAcknowledgedEntriesLosesNoKey() {
        MappedStream stream = create(KEEPING);
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        quote(stream, QUIET + 1);
        try (GroupConsumer consumer = group.consumer("one")) {
            take(consumer);
        }
        stream.range(StreamId.MIN, StreamId.MAX, 100).stream().skip(1).forEach(entry -> group.ack(entry.id()));

        stream.trim(Trim.toLength(0).withReferences(References.ACKED));
        assertThat(snapshot(stream)).isEqualTo(quietAnd(QUIET + 1));
    }

    @Test
    void aReaderSkipsWhatIsStaleAndStaysOnAnEntryThatThrew() {
        MappedStream stream = trimmedAndSetAside();
        StreamReader reader = stream.latestReader(SYMBOL);
        assertThatThrownBy(() -> reader.poll(entry -> entry.getLong(SYMBOL), 1))
                .isInstanceOf(NumberFormatException.class);
        assertThat(reader.peek(entry -> assertThat(entry.ordinal()).isEqualTo(1)))
                .isTrue();
        assertThat(poll(reader)).isEqualTo(quietAnd(COUNT));
        assertThat(poll(reader)).isEmpty();

        quote(stream, 3);
        stream.append(Fields.of("heartbeat", "1"));
        assertThat(poll(reader)).containsExactly(COUNT + 3L);

        reader.seekAfter(stream.latest(SYMBOL, "S18").orElseThrow().id());
        assertThat(poll(reader)).containsExactly(19L, 20L, COUNT + 3L);
        reader.seekAfter(StreamId.MIN);
        reader.seekToEnd();
        assertThat(poll(reader)).isEmpty();
    }

    @Test
    void withoutKeepLatestATrimIsAGap() {
        MappedStream stream = create(SMALL_SEGMENTS);
        quote(stream, 30);
        stream.trim(Trim.toLength(12));
        StreamReader reader = stream.latestReader(SYMBOL);
        assertThat(poll(reader)).containsExactly(19L, 20L, 30L);
        assertThat(stream.latest(SYMBOL, "S18")).isEqualTo(Optional.empty());

        quote(stream, 10);
        stream.trim(Trim.toLength(1));
        assertThatThrownBy(() -> poll(reader)).isInstanceOf(GapException.class).hasMessageContaining("9");
    }

    @Test
    void aKeyIsAValuesTextWhateverItsType() {
        MappedStream stream = create(KEEPING);
        List<String> texts = List.of("42", "-42", "042", "+42", "42.0", "4.20", "true", "9223372036854775808", "-0");
        try (StreamWriter writer = stream.writer()) {
            writer.begin().put(NUMBER, 1).put(SYMBOL, 42).commit();
            writer.begin().put(NUMBER, 2).put(SYMBOL, -42).commit();
            writer.begin().put(NUMBER, 5).putDouble(SYMBOL, 42).commit();
            writer.begin().put(NUMBER, 6).putDecimal(SYMBOL, 420, 2).commit();
            writer.begin().put(NUMBER, 7).put(SYMBOL, true).commit();
            writer.begin().put(NUMBER, 0).put(SYMBOL, 0).commit();
        }
        texts.forEach(text -> stream.append(Fields.of("n", String.valueOf(texts.indexOf(text) + 1), "symbol", text)));
        for (int others : new int[] {0, 2000}) {
            fill(stream, others);
            Stores.catchUp(store);
            assertThat(texts.stream().map(text -> found(stream, SYMBOL, text)).toList())
                    .hasToString("[[1, 1], [2, 2], [3], [4], [5, 5], [6, 6], [7, 7], [8], [9]]");
            assertThat(snapshot(stream)).isEqualTo(numbers(0, 9));
        }
    }

    @Test
    void namesThatCannotBeStoredAreRefused() {
        for (String name : List.of("", "a,b", "a\0", "x".repeat(65))) {
            assertThatIllegalArgumentException().isThrownBy(() -> KEEPING.withIndex(Field.of(name)));
            assertThatIllegalArgumentException().isThrownBy(() -> KEEPING.withKeepLatest(Field.of(name)));
        }
        StreamSettings longest = KEEPING.withIndex(Field.of("x".repeat(31)), Field.of("é".repeat(16)))
                .withKeepLatest(Field.of("y".repeat(24)));
        assertThat(create(longest).settings()).isEqualTo(longest);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aKeyThatIsReplacedAndThenRemovedIsNeverMissing(boolean trims) {
        MappedStream stream = create(StreamSettings.defaults());
        quote(stream, QUIET + 1);
        CompletableFuture<Void> replacing = CompletableFuture.runAsync(() -> {
            try (StreamWriter writer = stream.writer()) {
                for (int i = 0; i < 30_000; i++) {
                    StreamId replaced = stream.lastId();
                    writer.begin().put(SYMBOL, "busy").commit();
                    assertThat(trims ? stream.trim(Trim.toLength(1)) > 0 : stream.delete(replaced))
                            .isTrue();
                }
            }
        });

        int missing = 0;
        while (!replacing.isDone()) {
            missing += stream.latest(SYMBOL, "busy").isEmpty() ? 1 : 0;
        }

        replacing.join();
        assertThat(missing).isZero();
    }

    @Test
    void theHousekeeperEndsAChangeToTheKeptEntriesThatADeathCutShort() throws IOException {
        MappedStream stream = trimmedAndSetAside();
        long versionOffset = 232;
        try (RandomAccessFile control = new RandomAccessFile(
                files("/s\\d+/" + LogControl.FILE_NAME).get(0).toFile(), "rw")) {
            control.seek(versionOffset);
            int even = control.read();
            control.seek(versionOffset);
            control.write(even + 1);

            Stores.catchUp(store);

            control.seek(versionOffset);
            assertThat(control.read()).isEqualTo(even + 2);
        }
        assertThat(snapshot(stream)).isEqualTo(quietAnd(COUNT));
    }
}
