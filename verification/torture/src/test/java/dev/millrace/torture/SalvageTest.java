package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.GroupInfo;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.PendingQuery;
import dev.millrace.ReaderInfo;
import dev.millrace.RoleHeldException;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StoreTransaction;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.Value;
import dev.millrace.Verification;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.position.Position;
import dev.millrace.support.Jvm;
import dev.millrace.support.Sandbox;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SalvageTest {
    @TempDir(factory = InMemory.class)
    Path root;

    private Path store;
    private Path rescued;
    private List<Entry> orders;

    @BeforeEach
    void createStore() {
        store = Sample.create(root.resolve("store"));
        rescued = root.resolve("rescued");
        orders = Sample.ordersIn(store, "orders");
    }

    @Test
    void soundStoreVerifiesAndIsCopiedWhole() throws IOException {
        Image before = Image.of(store);
        Verification expected = new Verification(List.of(), 2, 2, 1, Sample.ORDERS - Sample.TRIMMED + 1, 14);

        assertThat(StreamStore.verify(store)).isEqualTo(expected);
        assertThat(StreamStore.salvage(store, rescued)).isEqualTo(expected);

        assertThat(Image.of(store).equals(before)).isTrue();
        assertThat(StreamStore.verify(rescued)).isEqualTo(expected);
        for (String file : before.files().keySet()) {
            if (file.matches(".*(seg|timers|keys|rules|notes)")) {
                assertThat(rescued.resolve(file)).hasBinaryContent(before.bytesOf(file));
            }
        }
        assertThat(Sample.contentOf(rescued)).isEqualTo(Sample.contentOf(store));
        try (StreamStore copy = StreamStore.openReadOnly(rescued)) {
            assertThat(copy.stream("orders").lastRecovery()).isEmpty();
        }
    }

    @Test
    void producerCarriesOnExactlyOnceInTheCopy() {
        StreamStore.salvage(store, rescued);

        try (StreamStore copy = StreamStore.open(rescued, Sample.OPTIONS);
                StreamWriter writer = copy.stream("orders").writer();
                StreamProducer desk = copy.stream("orders").producer("desk")) {
            assertThat(desk.lastSequenced()).isEqualTo(10);
            assertThat(desk.lastAccepted()).isEqualTo(20);
            assertThat(writer.drain()).isEqualTo(1);
            assertThat(copy.stream("orders").info().lastEntry().fields().get("state"))
                    .contains("waiting");
        }
    }

    @Test
    void oneFlippedBitCostsOneNodeAndIsNamed() throws IOException {
        flipInside("s1/2.seg", "#703#703");
        Image damaged = Image.of(store);
        int offset = new String(damaged.bytesOf("s1/2.seg"), StandardCharsets.ISO_8859_1).indexOf("#690#690");

        assertThat(StreamStore.verify(store).problems()).singleElement().satisfies(problem -> {
            assertThat(problem.file()).isEqualTo(store.resolve("s1/2.seg"));
            assertThat(problem.offset()).isEqualTo(offset - RecordLayout.LONG_HEAD_BYTES - Short.BYTES);
            assertThat(problem.stream()).isEqualTo(Name.of("orders"));
            assertThat(problem.lastGoodId()).isEqualTo(Sample.idOf(689));
        });
        assertThat(salvage())
                .containsExactly(
                        "entry number 690 is in a node that fails its checksum",
                        "entries number 690 to 709 are not in the copy");

        orders.removeIf(SalvageTest::isInNodeOf703);
        assertThat(Sample.ordersIn(rescued, "orders")).isEqualTo(orders);
        assertThat(Image.of(store).equals(damaged)).isTrue();
    }

    private static boolean isInNodeOf703(Entry entry) {
        return entry.id().compareTo(Sample.idOf(690)) >= 0 && entry.id().compareTo(Sample.idOf(709)) <= 0;
    }

    @Test
    void everyDamagedPlaceIsReported() throws IOException {
        flipInside("s1/1.seg", "#403#403");
        flipInside("s1/2.seg", "#703#703");
        flipInside("s1/2.seg", "#753#753");

        assertThat(StreamStore.verify(store).problems())
                .extracting(Verification.Problem::lastGoodId)
                .containsExactly(Sample.idOf(389), Sample.idOf(689), Sample.idOf(749));
    }

    @ParameterizedTest
    @ValueSource(strings = {"s1/stream", "store"})
    void entriesAndGroupsOutliveALostControlFile(String file) throws IOException {
        Files.write(store.resolve(file), new byte[4096]);

        assertThat(StreamStore.salvage(store, rescued).problems())
                .extracting(Verification.Problem::file)
                .containsOnly(store.resolve(file));

        assertThat(Sample.ordersIn(rescued, "orders")).containsSubsequence(orders);
        try (StreamStore copy = StreamStore.openReadOnly(rescued)) {
            GroupInfo risk = copy.stream("orders").group("risk").info();
            assertThat(risk.pending()).isEqualTo(14);
            assertThat(risk.lastDeliveredId()).isEqualTo(orders.get(699).id());
        }
    }

    @Test
    void streamWhoseNameIsLostGetsAnother() throws IOException {
        flipInside("catalogue-1", "orders");

        StreamStore.salvage(store, rescued);

        assertThat(Sample.ordersIn(rescued, "salvaged-1")).isEqualTo(orders);
        assertThat(Sample.ordersIn(rescued, "fills")).hasSize(1);
    }

    @Test
    void groupWithALostPendingListSkipsNothing() throws IOException {
        Files.write(store.resolve("s1/g2/1.pel"), new byte[0]);

        StreamStore.salvage(store, rescued);

        try (StreamStore copy = StreamStore.openReadOnly(rescued)) {
            // The lost file began at 512. The records of 351, 401, 451 and 501 are in the one before.
            ConsumerGroup risk = copy.stream("orders").group("risk");
            assertThat(risk.info().lastDeliveredId()).isEqualTo(Sample.idOf(511));
            assertThat(risk.info().lag()).isEqualTo(orders.size() - (511 - Sample.TRIMMED));
            assertThat(risk.pending(PendingQuery.all()))
                    .extracting(record -> record.id())
                    .containsExactly(Sample.idOf(351), Sample.idOf(401), Sample.idOf(451), Sample.idOf(501));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"s1/g2/group", "s1/stream", "s1/p4/lane", "s1/p4/stream", "store"})
    void aFlippedBitInAHeaderLosesNothing(String file) throws IOException {
        List<Object> content = Sample.contentOf(store);
        new Harm(file, Harm.Kind.FLIP, 2, 0).applyTo(store);

        assertThat(salvage()).isNotEmpty();
        assertThat(Sample.contentOf(rescued)).isEqualTo(content);
    }

    @Test
    void aFlippedBitInTheFormatOfAQueueIsDamageToThatFile() throws IOException {
        String file = lastFileWith("tomorrow", "s1/.*timers");
        new Harm(file, Harm.Kind.FLIP, 10, 7).applyTo(store);

        assertThat(StreamStore.verify(store).problems())
                .extracting(Verification.Problem::file)
                .contains(store.resolve(file));
        assertThat(salvage()).contains("its format is not that of its store");
        assertThat(Sample.ordersIn(rescued, "orders")).isEqualTo(orders);
    }

    @Test
    void keysExpiryOriginsIdentityAndOrdinalsOutliveDamage() throws IOException {
        Instant expiry = Instant.parse("2999-01-01T00:00:00Z");
        AppendOptions keyed = AppendOptions.defaults().withContentKey(Name.of("venue"));
        StreamId first;
        long identity;
        try (StreamStore original = StreamStore.open(store, Sample.OPTIONS)) {
            original.stream("orders").expireAt(expiry);
            first = original.stream("orders").append(Fields.of("once", "only"), keyed);
            identity = original.stream("orders").identity();
        }
        Files.delete(store.resolve("s1/2.seg"));

        assertThat(salvage()).hasSize(2).last().asString().matches("entries number \\d+ to \\d+ are not in the copy");
        try (StreamStore copy = StreamStore.open(rescued, Sample.OPTIONS)) {
            MappedStream stream = copy.stream("orders");
            List<String> origins = new ArrayList<>();
            stream.range(
                    StreamId.MIN,
                    StreamId.MAX,
                    9999,
                    entry -> entry.producer()
                            .ifPresent(
                                    name -> origins.add(entry.ordinal() + " " + name + " " + entry.producerNumber())));
            assertThat(origins).startsWith("1101 desk 10");
            assertThat(stream.identity()).isEqualTo(identity);
            assertThat(stream.expiresAt()).contains(expiry);
            assertThat(stream.append(Fields.of("once", "only"), keyed)).isEqualTo(first);
        }
    }

    @Test
    void aLostLastEntryKeepsItsOrdinalAndItsId() throws IOException {
        StreamId last = orders.get(orders.size() - 1).id();
        flipInside(lastFileWith("sequenced", "s1/\\d+\\.seg"), "sequenced");

        assertThat(salvage()).contains("entries number 1087 to 1101 are not in the copy");
        try (StreamStore copy = StreamStore.open(rescued, Sample.OPTIONS)) {
            assertThat(copy.stream("orders").lastOrdinal()).isEqualTo(1101);
            assertThat(copy.stream("orders").lastId()).isEqualTo(last);
        }
    }

    @Test
    void aDamagedLaneOrQueueLosesOnlyThatNodeOrEntry() throws IOException {
        try (StreamStore original = StreamStore.open(store, Sample.OPTIONS);
                StreamProducer desk = original.stream("orders").producer("desk")) {
            original.stream("orders").configure(settings -> settings.withNodeMaxEntries(1));
            for (String state : List.of("spoilt", "later")) {
                original.stream("orders")
                        .schedule(
                                Fields.of("due", state),
                                Instant.ofEpochMilli(Sample.NOW).plus(Duration.ofDays(2)));
                desk.begin().putAll(Fields.of("state", state)).commit();
            }
        }
        flipInside(lastFileWith("spoilt", "s1/p4/.*seg"), "spoilt");
        flipInside(lastFileWith("spoilt", "s1/.*timers"), "spoilt");

        assertThat(salvage()).contains("entry number 3 is not in the copy", "a scheduled entry fails its checksum");
        try (StreamStore copy = StreamStore.open(rescued, Sample.OPTIONS);
                StreamWriter writer = copy.stream("orders").writer()) {
            assertThat(writer.drain()).isEqualTo(2);
            assertThat(Sample.replay(copy.stream("orders")))
                    .flatExtracting(
                            entry -> entry.fields().get("state").stream().toList())
                    .containsExactly("sequenced", "waiting", "later");
            assertThat(copy.stream("orders").scheduled(9))
                    .flatExtracting(entry -> entry.fields().get("due").stream().toList())
                    .containsExactly("tomorrow", "later");
        }
    }

    @Test
    void aStageResumesThoughItsPositionAndAnInputAreLost() throws IOException {
        StageHandler copying = (input, out) -> out.begin().putAll(input).commit();
        try (StreamStore original = StreamStore.open(store, Sample.OPTIONS);
                Stage stage = original.stream("copies").stage("copier", original.stream("orders"))) {
            stage.poll(copying, 100);
        }
        flipInside("s1/2.seg", "#703#703");
        Files.delete(store.resolve(lastFileWith("mrpositn", ".*position")));

        salvage();

        orders.removeIf(SalvageTest::isInNodeOf703);
        try (StreamStore copy = StreamStore.open(rescued, Sample.OPTIONS);
                Stage stage = copy.stream("copies").stage("copier", copy.stream("orders"))) {
            stage.poll(copying, 9999);
            assertThat(Sample.replay(copy.stream("copies")))
                    .extracting(Entry::fields)
                    .startsWith(orders.stream().map(Entry::fields).toArray(Fields[]::new));
        }
    }

    @Test
    void oneBadByteAmongTheValuesCostsOneValue() throws IOException {
        try (StreamStore original = StreamStore.open(store, Sample.OPTIONS)) {
            for (int mark = 0; mark < 1000; mark++) {
                original.values()
                        .setIfAbsent(
                                Name.of("mark-" + mark),
                                Value.of(("#" + mark + "#").getBytes(StandardCharsets.US_ASCII)));
            }
        }
        flipInside(lastFileWith("#1#", "values-.*"), "#1#");

        assertThat(salvage()).hasSize(1);
        try (StreamStore copy = StreamStore.open(rescued, Sample.OPTIONS)) {
            assertThat(copy.values().keys()).hasSize(999).doesNotContain(Name.of("mark-1"));
        }
    }

    @Test
    void idsThatStartAfreshStillDoAfterARepair() throws IOException {
        try (StreamStore original = StreamStore.open(store, Sample.OPTIONS)) {
            MappedStream stream = original.stream("lowered");
            stream.configure(settings -> settings.withNodeMaxEntries(1));
            stream.append(Fields.of("n", "high"), AppendOptions.defaults().withId(new StreamId(900, 0)));
            stream.trim(Trim.toLength(0));
            stream.setLastId(new StreamId(5, 0), null, null);
            for (int millis = 6; millis <= 9; millis++) {
                stream.append(
                        Fields.of("n", "low-" + millis),
                        AppendOptions.defaults().withId(new StreamId(millis, 0)));
            }
        }
        flipInside(lastFileWith("low-7", ".*seg"), "low-7");

        assertThat(salvage()).contains("entry number 3 is not in the copy");
        try (StreamStore copy = StreamStore.open(rescued, Sample.OPTIONS)) {
            assertThat(copy.stream("lowered").range(new StreamId(7, 0), StreamId.MAX, 9))
                    .extracting(entry -> entry.id().millis())
                    .containsExactly(8L, 9L);
            assertThat(copy.stream("lowered").lastId()).isEqualTo(new StreamId(9, 0));
        }
    }

    @Test
    void aTransactionWhoseProcessDiedIsWholeInARepairedCopy() throws Exception {
        Sandbox.run(root, Jvm.command(List.of(), DiesInATransaction.class, store));
        flipInside("s1/2.seg", "#703#703");

        assertThat(salvage()).contains("entries number 690 to 709 are not in the copy");
        try (StreamStore copy = StreamStore.open(rescued, Sample.OPTIONS)) {
            assertThat(Sample.replay(copy.stream("orders")))
                    .flatExtracting(entry -> entry.fields().get("step").stream().toList())
                    .containsExactly("first", "last");
            assertThat(copy.values().keys()).containsExactly(Name.of("seen"));
        }
    }

    static final class DiesInATransaction {
        public static void main(String[] arguments) {
            StreamStore opened = StreamStore.open(Path.of(arguments[0]), Sample.OPTIONS);
            StoreTransaction transaction = opened.transaction();
            transaction.append(Name.of("orders"), Fields.of("step", "first"), AppendOptions.defaults(), null);
            transaction.set(Name.of("seen"), Value.of(new byte[1]), true, false, false);
            transaction.append(Name.of("orders"), Fields.of("step", "last"), AppendOptions.defaults(), null);
            transaction.reserve(List.of());
            transaction.commit();
            transaction.apply(0, () -> opened.stream("orders").append(Fields.of("step", "first")) != null);
            Runtime.getRuntime().halt(0);
        }
    }

    @Test
    void anArchiversFailureIsAProblemThatCostsNothing() {
        try (StreamStore original = StreamStore.open(store, Sample.OPTIONS)) {
            original.stream("orders").reader(ReaderInfo.ARCHIVE_PREFIX).close();
        }
        Position.setLastError(
                StoreDirectory.disk(store, false, false), store.resolve("s1"), positionSerial(), "zstd cannot load");

        assertThat(StreamStore.verify(store).problems())
                .singleElement()
                .asString()
                .contains("its archive reports: zstd cannot load");
        assertThat(StreamStore.salvage(store, rescued).problems()).hasSize(1);
        assertThat(Sample.contentOf(rescued)).isEqualTo(Sample.contentOf(store));
    }

    private long positionSerial() {
        return Long.parseLong(store.resolve("s1")
                .toFile()
                .list((parent, name) -> name.startsWith("r"))[0]
                .substring(1));
    }

    @Test
    void aDamagedStoreThatIsInUseIsRefused() throws IOException {
        flipInside("s1/2.seg", "#703#703");

        try (StreamStore inUse = StreamStore.open(store, Sample.OPTIONS)) {
            assertThatThrownBy(() -> StreamStore.salvage(inUse.directory(), rescued))
                    .isInstanceOf(RoleHeldException.class)
                    .hasMessageContaining("Stop the processes");
        }
        assertThat(rescued).doesNotExist();
    }

    private List<String> salvage() {
        List<Verification.Problem> problems =
                StreamStore.salvage(store, rescued).problems();
        assertThat(StreamStore.verify(rescued).problems()).isEmpty();
        return problems.stream().map(Verification.Problem::description).toList();
    }

    private String lastFileWith(String text, String pattern) throws IOException {
        Image image = Image.of(store);
        return image.files().keySet().stream()
                .filter(file -> file.matches(pattern)
                        && new String(image.bytesOf(file), StandardCharsets.ISO_8859_1).contains(text))
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    @Test
    void refusesToWriteIntoTheOriginalOrOverAnything() throws IOException {
        Path link = Files.createSymbolicLink(root.resolve("link"), store);

        assertThatThrownBy(() -> StreamStore.salvage(store, link.resolve("a/b")))
                .hasMessageContaining("inside the store");
        assertThatThrownBy(() -> StreamStore.salvage(store, root)).hasMessageContaining("not an empty directory");
        assertThatThrownBy(() -> StreamStore.verify(rescued)).hasMessageContaining("no such directory");
    }

    private int flipInside(String file, String text) throws IOException {
        byte[] bytes = Files.readAllBytes(store.resolve(file));
        int offset = new String(bytes, StandardCharsets.ISO_8859_1).indexOf(text);
        bytes[offset] ^= 1;
        Files.write(store.resolve(file), bytes);
        return offset;
    }
}
