package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.NUMBER;
import static dev.millrace.cluster.Entries.PATIENCE;
import static dev.millrace.cluster.Entries.assertRefused;
import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbers;
import static dev.millrace.cluster.Entries.numbersIn;
import static dev.millrace.cluster.Entries.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.Acceptance;
import dev.millrace.AppendOptions;
import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.References;
import dev.millrace.ScheduledEntry;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StreamId;
import dev.millrace.StreamInfo;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.support.Await;
import dev.millrace.support.Effort;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What applications can do on any machine of a healthy cluster. Each test has streams of its own. */
@Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ClusterTest {
    private static final StageHandler FAN_OUT = (input, out) -> {
        for (int i = 0; i < input.getLong(NUMBER) % 3; i++) {
            out.begin().put(NUMBER, 10 * input.getLong(NUMBER) + i).commit();
        }
    };

    @TempDir
    static Path root;

    private static LocalCluster cluster;

    @BeforeAll
    static void start() {
        cluster = new LocalCluster(root, 3).startAll();
    }

    @AfterAll
    static void stop() throws InterruptedException {
        try {
            cluster.assertAlike();
            assertThat(cluster.news).noneMatch(line -> line.contains("Out of the cluster"));
        } finally {
            cluster.close();
        }
    }

    private static MappedStream on(int member, String name) {
        return cluster.store(member).stream(name);
    }

    private static List<Long> fannedOut(long last) {
        return LongStream.rangeClosed(1, last)
                .flatMap(n -> LongStream.range(10 * n, 10 * n + n % 3))
                .boxed()
                .toList();
    }

    @Test
    void aCallerReadsItsOwnWritesAndEveryMachineHasTheSameIds() {
        List<StreamId> ids = new ArrayList<>();
        for (int number = 1; number <= 9; number++) {
            ids.add(on(number % 3, "plain").append(numbered(number)));
            assertThat(on(number % 3, "plain").lastId()).isEqualTo(ids.get(number - 1));
        }

        cluster.all()
                .forEach(member -> assertThat(cluster.settled(member, "plain").range(StreamId.MIN, StreamId.MAX, 99))
                        .extracting(Entry::id)
                        .isEqualTo(ids));
        assertThat(on(0, "plain").identity()).isEqualTo(on(2, "plain").identity());
        assertRefused(Reason.CLUSTERED, on(0, "plain")::writer, "producer");
    }

    @Test
    void idsKeysDeletesTrimsAndSettingsAreDecidedOnce() {
        MappedStream here = on(0, "edits");
        MappedStream there = on(1, "edits");
        LongStream.rangeClosed(1, 6)
                .forEach(n -> here.append(numbered(n), AppendOptions.defaults().withId(new StreamId(n, 0))));
        assertRefused(
                Reason.ID_TOO_SMALL,
                () -> there.append(numbered(0), AppendOptions.defaults().withId(new StreamId(6, 0))),
                "6-0");
        assertThat(there.append(numbered(7), AppendOptions.defaults().withIdMillis(6)))
                .isEqualTo(new StreamId(6, 1));
        assertThat(there.delete(new StreamId(4, 0))).isTrue();
        assertThat(there.trim(Trim.toLength(4))).isEqualTo(2);
        there.setLastId(new StreamId(50, 0), 70L, null);
        assertRefused(
                Reason.ID_TOO_SMALL,
                () -> here.append(numbered(0), AppendOptions.defaults().withIdMillis(49)),
                "50-0");
        AppendOptions keyed = AppendOptions.defaults().withIdempotencyKey(Name.of("client"), Name.of("order-8"));
        assertThat(here.append(numbered(8), keyed)).isEqualTo(there.append(numbered(8), keyed));
        here.configure(settings -> settings.withNoDelete(true));
        there.configure(settings -> settings.withLaneCapacity(77));

        MappedStream third = cluster.settled(2, "edits");
        assertThat(numbersIn(third)).containsExactly(3L, 5L, 6L, 7L, 8L);
        assertThat(third.info())
                .extracting(StreamInfo::entriesAdded, StreamInfo::maxDeletedId)
                .containsExactly(71L, new StreamId(4, 0));
        assertThat(third.settings())
                .extracting(StreamSettings::noDelete, StreamSettings::laneCapacity)
                .containsExactly(true, 77);
        assertRefused(Reason.NO_DELETE, () -> cluster.store(2).deleteStream(Name.of("edits")), "noDelete");
    }

    @Test
    void aProducerFollowsARenameAndLearnsOfADeletion() {
        StreamProducer producer = on(1, "before").producer("gateway");
        on(2, "after").append(numbered(0));
        assertThat(cluster.store(0).renameStream(Name.of("before"), Name.of("after")))
                .isTrue();
        send(producer, 1, 3, 0);
        assertThat(numbersIn(cluster.settled(2, "after"))).isEqualTo(numbers(1, 3));

        assertThat(cluster.store(1).deleteStream(Name.of("after"))).isTrue();
        assertRefused(Reason.DELETED, () -> send(producer, 4, 4, 0), "deleted");
    }

    @Test
    void aProducersNameBelongsToItsMachineUnlessItIsShared() {
        send(on(0, "names").producer("gateway"), 1, 2, 0);
        send(on(1, "names").producer("gateway"), 1, 1, 0);
        StreamProducer primary = on(0, "names").sharedProducer("fix");
        StreamProducer hot = on(1, "names").sharedProducer("fix");
        StreamId first = send(primary, 11, 12, 0);
        assertThat(send(hot, 11, 12, 0)).isEqualTo(first);
        send(hot, 14, 14, 0);
        StreamProducer standby = cluster.settled(2, "names").sharedProducer("fix");
        assertThat(standby.lastAccepted()).isEqualTo(14);
        assertThat(standby.acceptanceOf(13)).isEqualTo(Acceptance.SKIPPED);

        List<String> origins = new ArrayList<>();
        on(2, "names")
                .range(
                        StreamId.MIN,
                        StreamId.MAX,
                        9,
                        entry -> origins.add(entry.producer().orElseThrow() + " " + entry.producerNumber()));
        assertThat(origins).containsExactly("gateway@0 1", "gateway@0 2", "gateway@1 1", "fix 11", "fix 12", "fix 14");

        standby.close();
        send(on(2, "names").sharedProducer(Name.of("fix"), 20260302), 1, 1, 0);
        cluster.settled(1, "names");
        assertRefused(Reason.DELETED, () -> send(hot, 15, 15, 0), "renumbered");
        hot.close();
        assertThat(on(1, "names").sharedProducer("fix").lastAccepted()).isOne();
    }

    @Test
    void aBatchOfFourMebibytesGoesThroughAndALargerOneIsRefusedAtItsCommit() {
        MappedStream stream = on(1, "large");
        StreamProducer producer = stream.producer("gateway");
        byte[] mebibyte = new byte[(1 << 20) - 100];
        producer.beginBatch();
        IntStream.range(0, 4)
                .forEach(i -> producer.begin().put(NUMBER, mebibyte).commit());
        assertThat(producer.awaitSequenced(producer.commitBatch(), PATIENCE)).isPresent();
        stream.append(Fields.of("text", "x".repeat(4_000_000)));

        producer.beginBatch();
        assertRefused(
                Reason.TOO_LARGE,
                () -> IntStream.range(0, 5)
                        .forEach(i -> producer.begin().put(NUMBER, mebibyte).commit()),
                "4194304 bytes");
        assertRefused(Reason.TOO_LARGE, () -> stream.append(Fields.of("text", "x".repeat(5_000_000))), "4 MiB");
        assertRefused(Reason.TOO_LARGE, () -> stream.append(Fields.of("text", "x".repeat(9_000_000))), "4194304 bytes");
        assertThat(cluster.settled(0, "large").length()).isEqualTo(5);
    }

    @Test
    void aStageRunsOnTwoMachinesAndEachOutputAppearsOnce() {
        StreamProducer orders = on(2, "hot").producer("gateway");
        List<Stage> stages = new ArrayList<>(List.of(
                on(0, "hot.out").stage("matching", on(0, "hot")),
                on(1, "hot.out").stage("matching", on(1, "hot"))));
        Random random = new Random(17);
        for (int last = 50; last <= 1000; last += 50) {
            send(orders, last - 49, last, 0);
            stages.forEach(stage -> stage.poll(FAN_OUT, random.nextInt(100)));
            if (last == 500) {
                stages.remove(0).close();
                stages.add(cluster.settled(2, "hot.out").stage("matching", on(2, "hot")));
            }
        }
        cluster.await(
                "all are through",
                () -> stages.stream()
                                        .mapToInt(stage -> stage.poll(FAN_OUT, 999))
                                        .sum()
                                == 0
                        && on(0, "hot.out").length() >= 1000);

        assertThat(numbersIn(on(0, "hot.out"))).isEqualTo(fannedOut(1000));
        List<Long> replayed = new ArrayList<>();
        try (Stage again = on(0, "hot.out").stage("matching", on(0, "hot"))) {
            again.replayAfter(StreamId.MIN);
            again.poll((input, out) -> replayed.add(out.isReplaying() ? input.getLong(NUMBER) : -1), 9999);
        }
        assertThat(replayed).isEqualTo(numbers(1, 1000));
    }

    @ParameterizedTest
    @ValueSource(strings = {"another", "none", "extra"})
    void aStageWhoseOutputDiffersFromTheFirstCopyStops(String fault) {
        send(on(0, fault).producer("gateway"), 1, 8, 0);
        Stage second = on(1, fault + ".out").stage("matching", cluster.settled(1, fault));
        on(0, fault + ".out").stage("matching", on(0, fault)).poll(FAN_OUT, 7);
        cluster.await("the first is through", () -> on(1, fault + ".out").length() == 7);
        StageHandler flawed = (input, out) -> {
            if (input.getLong(NUMBER) != (fault.equals("extra") ? 3 : 4)) {
                FAN_OUT.onEntry(input, out);
            } else if (!fault.equals("none")) {
                out.begin().put(NUMBER, -1).commit();
            }
        };

        assertRefused(
                Reason.OUT_OF_STEP,
                () -> Await.until("it stops", () -> second.poll(flawed, 9) < 0),
                "other outputs here");
        assertThat(numbersIn(cluster.settled(1, fault + ".out"))).isEqualTo(fannedOut(7));
    }

    @Test
    void aStageCopiesFromAnOrdinaryStore(@TempDir Path feed) {
        try (StreamStore ordinary = StreamStore.open(feed);
                Stage copy = on(1, "copied").stage("copy", ordinary.stream("ticks"))) {
            LongStream.rangeClosed(1, 5).forEach(n -> ordinary.stream("ticks").append(numbered(n)));
            copy.poll((input, out) -> out.begin().putAll(input).commit(), 9);
            cluster.await("they arrive", () -> numbersIn(on(2, "copied")).equals(numbers(1, 5)));
        }
    }

    @Test
    void anEntryIsScheduledOnOneMachineAndCancelledOnAnother() {
        Instant due = Instant.now().plusMillis(300);
        long cancelled = on(0, "timed").schedule(numbered(9), due.plusSeconds(60));
        on(1, "timed").scheduler().begin(due.toEpochMilli() + 50).put(NUMBER, 2).commit();
        long first = on(2, "timed").schedule(numbered(1), due);
        assertThat(on(2, "timed").scheduled(9))
                .extracting(ScheduledEntry::ticket)
                .contains(cancelled);
        assertThat(on(1, "timed").cancel(cancelled)).isTrue();

        cluster.await("they are due", () -> on(0, "timed").length() == 2);
        assertThat(numbersIn(on(0, "timed"))).containsExactlyInAnyOrder(1L, 2L);
        assertThat(on(0, "timed")
                        .range(StreamId.MIN, StreamId.MAX, 1)
                        .get(0)
                        .id()
                        .millis())
                .isGreaterThanOrEqualTo(due.toEpochMilli());
        assertThat(on(0, "timed").cancel(first)).isFalse();
        assertThat(on(0, "timed").scheduledCount()).isZero();
    }

    @Test
    void aReaderOnOneMachineHoldsBackRetentionAndAppendsOnAll() {
        StreamReader slow = on(2, "held").reader("audit");
        on(0, "held").configure(settings -> settings.withMaxBacklog(20));
        StreamProducer producer = on(1, "held").producer("gateway");
        send(producer, 1, 20, 0);
        cluster.await("the limit holds", () -> {
            try {
                on(0, "held").append(numbered(0));
                return false;
            } catch (MillraceException e) {
                return e.reason() == Reason.BACK_PRESSURED;
            }
        });
        long length = on(0, "held").length();
        producer.begin().put(NUMBER, 21).commit();
        assertThat(on(0, "held").trim(Trim.toLength(0).withReferences(References.ACKED)))
                .isZero();
        assertThat(producer.lastSequenced()).isEqualTo(20);

        on(0, "held").configure(settings -> settings.withRetainEntries(1).withKeepUnacknowledged(true));
        cluster.settled(2, "held");
        slow.poll(entry -> {}, 5);
        cluster.await(
                "it is trimmed up to the reader",
                () -> on(1, "held").range(StreamId.MIN, StreamId.MAX, 1, entry -> {}) == 1
                        && numbersIn(on(1, "held")).get(0) == 6);
        slow.poll(entry -> {}, (int) length);
        assertThat(producer.awaitSequenced(21, PATIENCE)).isPresent();
    }

    @Test
    void aMalformedCommandIsRefusedAndStopsNoMember() {
        MappedStream stream = on(0, "fuzzed");
        send(stream.producer("gateway"), 1, 3, 0);
        // A group's number is its first token.
        long group = stream.createGroup("fuzzed", StreamId.MIN).shares().get(0).fencingToken();
        // Or the noise would make it expire.
        stream.configure(settings -> settings.withNoDelete(true));
        Random random = new Random(17);
        try (StoreContext context = StoreContext.open(cluster.directory(1), LocalCluster.OPTIONS, false);
                NodeLink link = new NodeLink(context)) {
            int refused = 0;
            for (int i = 0; i < Effort.of(600, 1200, 1200); i++) {
                byte[] noise = new byte[random.nextInt(24)];
                for (int at = 0; at < noise.length; at++) {
                    noise[at] = (byte) (random.nextInt(8) == 0 ? random.nextInt() : random.nextInt(4));
                }
                PacketWriter command = List.of(Command.values())
                        .get(i % Command.values().length)
                        .begin(stream.identity())
                        .put(random.nextBoolean() ? group : noise.length)
                        .append(new UnsafeBuffer(noise), 0, noise.length);
                refused += catchThrowable(() -> link.call(command)) instanceof IllegalArgumentException ? 1 : 0;
            }
            assertThat(refused).isGreaterThan(100);
        }
        assertThat(on(2, "after the noise").append(numbered(1))).isGreaterThan(StreamId.MIN);
    }

    @Test
    void aBackupIsAnOrdinaryStoreWithTheClustersNumbersAndSchedule(@TempDir Path scratch) {
        send(on(1, "saved").sharedProducer("fix"), 1, 5, 0);
        long ticket = on(1, "saved").schedule(numbered(6), Instant.now().plusSeconds(3600));
        cluster.settled(0, "saved");

        StreamStore.backup(cluster.directory(0), scratch.resolve("copy"));

        assertThat(StreamStore.verify(scratch.resolve("copy")).problems()).isEmpty();
        try (StreamStore copy = StreamStore.open(scratch.resolve("copy"))) {
            assertThat(copy.cluster()).isEmpty();
            assertThat(numbersIn(copy.stream("saved"))).isEqualTo(numbers(1, 5));
            assertThat(copy.stream("saved").producer("fix").lastAccepted()).isEqualTo(5);
            assertThat(copy.stream("saved").cancel(ticket)).isTrue();
            copy.stream("saved").writer().begin().put(NUMBER, 6).commit();
        }
    }
}
