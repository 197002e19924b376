package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.NUMBER;
import static dev.millrace.cluster.Entries.PATIENCE;
import static dev.millrace.cluster.Entries.assertRefused;
import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.Deletion;
import dev.millrace.Delivery;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.GroupInfo;
import dev.millrace.GroupSettings;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.PendingSummary;
import dev.millrace.ReadOptions;
import dev.millrace.ReaderInfo;
import dev.millrace.References;
import dev.millrace.ReleaseOptions;
import dev.millrace.ShareInfo;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.cluster.internal.Maintenance;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Groups on a healthy cluster. Each test has streams of its own. */
@Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class GroupsTest {
    private static final Name WORKER = Name.of("worker");
    private static final Field KEY = Field.of("key");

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
            assertThat(cluster.news).noneMatch(line -> line.contains("Out of the cluster") || line.contains("failed"));
        } finally {
            cluster.close();
        }
    }

    @AfterEach
    void undrain() {
        cluster.all().forEach(member -> Maintenance.drain(cluster.store(member), false));
        cluster.all().forEach(cluster::awaitInTouch);
    }

    @BeforeEach
    void forgetEarlierGroups() {
        // A drain would wait for the entries that their consumers hold.
        cluster.store(0).streamNames().stream()
                .map(cluster.store(0)::stream)
                .forEach(stream -> stream.deleteGroup(Name.of("risk")));
    }

    private static MappedStream on(int member, String name) {
        return cluster.store(member).stream(name);
    }

    private static ConsumerGroup group(int member, String stream) {
        cluster.await(
                "the group arrives",
                () -> on(member, stream).findGroup(Name.of("risk")).isPresent());
        ConsumerGroup group = on(member, stream).group("risk");
        cluster.settled(member, stream);
        assertThat(group.awaitReplicated(PATIENCE)).isTrue();
        return group;
    }

    private static ConsumerGroup create(String stream, UnaryOperator<GroupSettings> settings) {
        ConsumerGroup group = on(0, stream).createGroup("risk", StreamId.MIN);
        group.configure(settings);
        return group;
    }

    private static List<StreamId> append(String stream, String... keys) {
        return Stream.of(keys)
                .map(key -> on(0, stream).append(Fields.of("key", key)))
                .toList();
    }

    private static List<StreamId> read(ConsumerGroup group) {
        return group.read(WORKER, ReadOptions.defaults().withCount(100)).stream()
                .map(Delivery::id)
                .toList();
    }

    private static List<StreamId> awaitRead(ConsumerGroup group) {
        List<StreamId> ids = new ArrayList<>();
        cluster.await("entries are delivered", () -> ids.addAll(read(group)));
        return ids;
    }

    private static void drain(int member) {
        cluster.await(
                "the shares have left",
                () -> Maintenance.drain(cluster.store(member), true).shares() == 0);
    }

    private static List<Integer> homes(ConsumerGroup group) {
        return group.shares().stream().map(ShareInfo::home).toList();
    }

    @Test
    void aGroupIsTheSameOnEveryMachineAndOnlyItsHomeDelivers() {
        List<StreamId> ids = append("same", "a", "b", "c");
        ConsumerGroup here = create("same", settings -> settings.withMaxInFlight(2));
        assertThat(read(here)).isEqualTo(ids.subList(0, 2));
        assertThat(here.awaitReplicated(PATIENCE)).isTrue();

        ConsumerGroup there = group(1, "same");
        assertRefused(Reason.GROUP_EXISTS, () -> on(1, "same").createGroup("risk", StreamId.MIN), "risk");
        assertThat(there.settings().maxInFlight()).isEqualTo(2);
        assertThat(read(there)).isEmpty();
        assertThat(there.info())
                .extracting(GroupInfo::pending, GroupInfo::lag, GroupInfo::lastDeliveredId)
                .containsExactly(2L, 1L, ids.get(1));
        assertThat(there.pendingSummary())
                .extracting(PendingSummary::count, PendingSummary::lowest, PendingSummary::highest)
                .containsExactly(2L, ids.get(0), ids.get(1));
        assertThat(homes(there)).containsExactly(0);

        assertThat(Stream.of(0, 0, 2).map(index -> there.ack(ids.get(index)))).containsExactly(true, false, false);
        assertThat(awaitRead(here)).containsExactly(ids.get(2));
        ids.forEach(here::ack);
        there.setId(ids.get(0));
        assertThat(awaitRead(here)).isEqualTo(ids.subList(1, 3));

        assertThat(on(2, "same").deleteGroup(Name.of("risk"))).isTrue();
        cluster.await("it has gone", () -> on(0, "same").groups().isEmpty());
        assertRefused(Reason.DELETED, () -> read(here), "risk");
    }

    @Test
    void aMoveWaitsForWhatIsInHandAndCarriesCountsDelaysAndLines() throws Exception {
        List<StreamId> ids = append("moved", "a", "a", "b", "b", "c");
        ConsumerGroup here = create("moved", settings -> settings.withOrderBy(KEY));
        ConsumerGroup there = group(1, "moved");
        long[] token = {0};
        try (GroupConsumer consumer = here.consumer(WORKER)) {
            consumer.poll(
                    entry -> {
                        token[0] = entry.fencingToken();
                        if (entry.ordinal() == 1) {
                            consumer.release(entry, 3_600_000);
                        }
                    },
                    9);
            assertThat(read(there)).isEmpty();
            Maintenance.drain(cluster.store(0), true);
            cluster.await("it is asked to leave", () -> here.shares().get(0).leaving());
            assertThat(consumer.ack(ids.get(2))).isTrue();
            assertThat(here.awaitReplicated(PATIENCE)).isTrue();
            assertThat(homes(here)).containsExactly(0);
            assertThat(consumer.release(ids.get(4), ReleaseOptions.defaults())).isTrue();
            drain(0);
            assertThat(consumer.poll(entry -> {}, 9)).isZero();
        }
        assertThat(here.awaitReplicated(PATIENCE)).isTrue();
        assertThat(awaitRead(there)).containsExactlyInAnyOrder(ids.get(3), ids.get(4));
        assertThat(there.pending(PendingQuery.all()))
                .extracting(PendingEntry::id, PendingEntry::deliveries)
                .containsExactly(tuple(ids.get(0), 1L), tuple(ids.get(3), 1L), tuple(ids.get(4), 2L));
        assertThat(there.waiting()).isOne();
        assertThat(token[0]).isPositive().isLessThan(there.fencingToken(WORKER, ids.get(3)));
        there.ack(ids.get(0));
        assertThat(read(there)).containsExactly(ids.get(1));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void sharesComeAndGoUnderLoadWithNoRepeatAndEachKeyInOrder(boolean ordered) throws Exception {
        String name = "churn-" + ordered;
        int keys = 97;
        create(
                name,
                settings -> settings.withShares(6)
                        .withOrderBy(ordered ? KEY : null)
                        .withFilter(Field.of("text"), "wanted"));
        ConcurrentHashMap<Long, Integer> handled = new ConcurrentHashMap<>();
        Queue<Long> early = new ConcurrentLinkedQueue<>();
        AtomicLongArray byMember = new AtomicLongArray(3);
        ExecutorService workers = Executors.newCachedThreadPool();
        List<Future<?>> running = new ArrayList<>();
        IntStream.range(0, 6).forEach(worker -> {
            ConsumerGroup group = group(worker % 3, name);
            running.add(workers.submit(() -> group.consume("worker-" + worker, entry -> {
                long number = entry.getLong(NUMBER);
                if (number % 1009 == 0 && entry.deliveryCount() == 1) {
                    throw new IllegalStateException("Once more.");
                }
                if (ordered && number > keys && !handled.containsKey(number - keys)) {
                    early.add(number);
                }
                handled.merge(number, 1, Integer::sum);
                byMember.incrementAndGet(worker % 3);
            })));
        });
        long last = 0;
        try (StreamProducer producer = on(1, name).producer("feed")) {
            Random random = new Random(18);
            for (int round = 0; round < 12; round++) {
                for (int left = 3000; left > 0; left--) {
                    producer.begin()
                            .put(NUMBER, ++last)
                            .put(KEY, last % keys)
                            .put(Field.of("text"), "wanted")
                            .commit();
                    producer.begin().put(NUMBER, -1).put(KEY, last % keys).commit();
                }
                Maintenance.drain(cluster.store(random.nextInt(3)), random.nextBoolean());
                assertThat(producer.awaitSequenced(producer.lastAccepted(), PATIENCE))
                        .isPresent();
                Thread.sleep(300);
            }
            undrain();
            ConsumerGroup seen = group(2, name);
            cluster.await(
                    "the shares are even, and all is handled",
                    () -> homes(seen).stream().sorted().toList().equals(List.of(0, 0, 1, 1, 2, 2))
                            && seen.info().lag() + seen.info().pending() == 0);
            assertThat(running).noneMatch(Future::isDone);
        } finally {
            workers.shutdownNow();
            assertThat(workers.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
        }
        assertThat(new TreeSet<>(handled.keySet())).isEqualTo(new TreeSet<>(numbers(1, last)));
        assertThat(Set.copyOf(handled.values())).containsExactly(1);
        assertThat(early).isEmpty();
        assertThat(IntStream.range(0, 3).mapToLong(byMember::get).min().orElseThrow())
                .isPositive();
    }

    @Test
    void aDeadLetterIsSentOnceAndRedrivenOrDiscardedFromAnyMachine() {
        List<StreamId> ids = append("poison", "a", "a", "b", "b");
        ConsumerGroup here = create(
                "poison",
                settings -> settings.withOrderBy(KEY)
                        .withHoldKey(true)
                        .withMaxDeliveries(1)
                        .withDeadLetterStream(Name.of("letters")));
        try (GroupConsumer consumer = here.consumer(WORKER)) {
            assertThat(consumer.poll(entry -> consumer.reject(entry, "bad " + entry.getString(KEY)), 9))
                    .isEqualTo(2);
        }
        ConsumerGroup there = group(1, "poison");
        cluster.await(
                "the letters arrive", () -> there.deadLetters(StreamId.MIN, 9).size() == 2);
        cluster.store(2).renameStream(Name.of("letters"), Name.of("renamed letters"));
        drain(0);
        assertThat(read(there)).isEmpty();
        assertThat(on(2, "poison").trim(Trim.toLength(0))).isZero();
        List<DeadLetter> letters = group(2, "poison").deadLetters(StreamId.MIN, 9);
        assertThat(letters)
                .extracting(DeadLetter::entryId, DeadLetter::reason, DeadLetter::fields)
                .containsExactly(
                        tuple(ids.get(0), "bad a", Fields.of("key", "a")),
                        tuple(ids.get(2), "bad b", Fields.of("key", "b")));

        assertThat(group(2, "poison").redrive(letters.get(0).id())).isTrue();
        assertThat(group(0, "poison").redrive(letters.get(0).id())).isFalse();
        assertThat(awaitRead(there)).containsExactly(ids.get(0));
        there.ack(ids.get(0));
        assertThat(read(there)).containsExactly(ids.get(1));
        assertThat(group(0, "poison").discardAll()).isOne();
        assertThat(awaitRead(there)).containsExactly(ids.get(3));
        assertThat(cluster.settled(2, "renamed letters"))
                .extracting(MappedStream::length, MappedStream::lastOrdinal)
                .containsExactly(0L, 2L);
    }

    @Test
    void aLetterWhoseEntryWasTrimmedIsAppendedAfreshAndKept() {
        List<StreamId> ids = append("afresh", "a", "b");
        ConsumerGroup here =
                create("afresh", settings -> settings.withShares(3).withDeadLetterStream(Name.of("afresh letters")));
        try (GroupConsumer consumer = here.consumer(WORKER)) {
            consumer.poll(entry -> consumer.reject(entry, "bad"), 9);
        }
        cluster.await(
                "the letters arrive",
                () -> here.deadLetters(StreamId.MIN, 9).size() == 2
                        && here.info().pending() == 0);
        assertThat(on(1, "afresh").trim(Trim.toLength(1))).isOne();
        assertThat(group(2, "afresh").redriveAll()).isEqualTo(2);
        assertThat(on(1, "afresh").trim(Trim.toLength(0))).isZero();
        Set<StreamId> again = new HashSet<>();
        cluster.await("both come again", () -> again.addAll(read(here)) && again.size() == 2);
        assertThat(again).containsExactlyInAnyOrder(ids.get(1), on(0, "afresh").lastId());
        again.forEach(here::ack);
        assertThat(here.awaitReplicated(PATIENCE)).isTrue();
        assertThat(cluster.settled(1, "afresh").trim(Trim.toLength(0))).isEqualTo(2);
    }

    @Test
    void retentionAndTheBacklogLimitFollowLoggedProgress() {
        ConsumerGroup here = create("limited", settings -> settings.withShares(2));
        List<StreamId> ids = append("limited", "a", "b", "c", "d");
        on(1, "limited")
                .configure(settings -> settings.withRetainEntries(1)
                        .withKeepUnacknowledged(true)
                        .withMaxBacklog(4));
        cluster.await(
                "the limit holds",
                () -> catchThrowable(() -> on(2, "limited").append(numbered(0))) instanceof MillraceException refusal
                        && refusal.reason() == Reason.BACK_PRESSURED);
        List<StreamId> all = read(here);
        assertThat(all).startsWith(ids.toArray(StreamId[]::new));
        assertThat(on(2, "limited").delete(ids.get(3), References.ACKED)).isEqualTo(Deletion.REFERENCED);
        assertThat(here.ackAndDelete(ids.get(3), References.ACKED)).isEqualTo(Deletion.DELETED);
        all.stream().filter(id -> !id.equals(ids.get(1))).forEach(here::ack);
        cluster.await(
                "it is trimmed up to the pending entry",
                () -> on(2, "limited")
                        .range(StreamId.MIN, StreamId.MAX, 1)
                        .get(0)
                        .id()
                        .equals(ids.get(1)));
        cluster.await(
                "there is room", () -> catchThrowable(() -> on(2, "limited").append(numbered(0))) == null);
    }

    @Test
    void aBacklogLimitHoldsFromTheFirstEntryAndStarvesNoProducer() {
        on(0, "fair").configure(settings -> settings.withMaxBacklog(2));
        ConsumerGroup here = create("fair", settings -> settings);
        append("fair", "a", "b");
        assertRefused(Reason.BACK_PRESSURED, () -> append("fair", "c"), "maxBacklog");

        try (StreamProducer one = on(0, "fair").producer("one");
                StreamProducer other = on(0, "fair").producer("other")) {
            Stream.of(one, other)
                    .forEach(producer -> IntStream.range(0, 50)
                            .forEach(n -> producer.begin().put(KEY, n).commit()));
            cluster.await("some have gone through", () -> {
                read(here).forEach(here::ack);
                return one.lastSequenced() + other.lastSequenced() >= 12;
            });
            assertThat(Math.min(one.lastSequenced(), other.lastSequenced())).isGreaterThanOrEqualTo(3);
        }
    }

    @Test
    void aFilterThatIsWidenedElsewherePassesOverNothing() {
        ConsumerGroup here = create("widened", settings -> settings.withFilter(KEY, "a"));
        List<String> keys = new ArrayList<>();
        try (GroupConsumer consumer = here.consumer("worker")) {
            ConsumerGroup there = group(1, "widened");
            CompletableFuture<Void> widening =
                    CompletableFuture.runAsync(() -> IntStream.range(0, 5).forEach(n -> {
                        there.configure(settings -> settings.withFilter(KEY, "[0-" + n + "]"));
                        on(1, "widened").append(Fields.of("key", "" + n));
                    }));
            cluster.await("all are handled", () -> {
                consumer.poll(
                        entry -> {
                            keys.add(entry.getString(KEY));
                            consumer.ack(entry);
                        },
                        9);
                return widening.isDone() && here.info().lag() == 0 && keys.contains("4");
            });
        }
        assertThat(keys).containsExactly("0", "1", "2", "3", "4");
    }

    @Test
    void anArchiveOnOneMachineHoldsRetentionBackOnAll() {
        try (StreamReader archive = on(2, "archived").reader(ReaderInfo.ARCHIVE_PREFIX)) {
            List<StreamId> ids = append("archived", "a", "b", "c", "d");
            cluster.settled(2, "archived");
            archive.seekAfter(ids.get(0));
            on(2, "archived").sync();
            on(2, "archived").configure(settings -> settings.withRetainEntries(1));

            cluster.await("it is trimmed", () -> on(0, "archived").length() < 4);
            assertThat(on(0, "archived").length()).isEqualTo(3);
        }
    }

    @Test
    void sharesCanChangeWithEntriesPendingButOrderCannot() {
        List<StreamId> ids = append("split", "a", "b", "c");
        ConsumerGroup here = create("split", settings -> settings);
        read(here).forEach(id -> here.release(id, ReleaseOptions.defaults()));
        assertRefused(Reason.BREAKS_ORDER, () -> here.configure(settings -> settings.withOrderBy(KEY)), "pending");
        here.configure(settings -> settings.withShares(3));
        assertThat(here.shares()).extracting(ShareInfo::pending).containsExactly(1L, 1L, 1L);
        assertThat(awaitRead(here)).containsExactlyInAnyOrderElementsOf(ids);
    }

    @Test
    void aBackupOrSalvageDeliversAgainFromTheFirstUnsettledEntry(@TempDir Path scratch) {
        List<StreamId> ids = append("copied", "a", "b", "c", "d");
        ConsumerGroup here = create("copied", settings -> settings.withShares(2).withOrderBy(KEY));
        read(here).stream().filter(id -> !id.equals(ids.get(2))).forEach(here::ack);
        assertThat(here.awaitReplicated(PATIENCE)).isTrue();
        group(1, "copied");
        StreamStore.backup(cluster.directory(0), scratch.resolve("home"));
        StreamStore.backup(cluster.directory(1), scratch.resolve("standby"));
        StreamStore.salvage(cluster.directory(1), scratch.resolve("salvaged"));
        for (String copy : List.of("home", "standby", "salvaged")) {
            assertThat(StreamStore.verify(scratch.resolve(copy)).problems()).isEmpty();
            try (StreamStore store = StreamStore.open(scratch.resolve(copy))) {
                assertThat(read(store.stream("copied").group("risk"))).as(copy).isEqualTo(ids.subList(2, 4));
            }
        }
    }
}
