package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.ConsumerGroup;
import dev.millrace.EntryBuilder;
import dev.millrace.EntryHandler;
import dev.millrace.GapException;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.SyncMode;
import dev.millrace.Trim;
import dev.millrace.support.Await;
import dev.millrace.support.Effort;
import dev.millrace.support.OnEachJdk;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.Agent;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Each race unmaps memory that another thread is using. Losing one would crash this JVM, and so fail the build. */
@OnEachJdk
@Timeout(value = 10, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class UnmappingRaceTest {
    /** For each of close, trim and delete. */
    private static final int RACES = Effort.of(500, 3334, 3334);

    private static final Name ORDERS = Name.of("orders");
    private static final StoreOptions OPTIONS =
            StoreOptions.defaults().withCallerHousekeeping(true).withSyncMode(SyncMode.NEVER);

    @TempDir(factory = InMemory.class)
    Path directory;

    private final ExecutorService rival = Executors.newSingleThreadExecutor();

    @AfterEach
    void stopRival() {
        rival.shutdownNow();
    }

    @Test
    void closingUnderAReaderGivesRightBytesOrSaysClosed() throws Exception {
        try (StreamStore store = StreamStore.open(directory, OPTIONS)) {
            Numbered.append(store.stream(ORDERS, Numbered.SMALL_SEGMENTS), 12, 6000);
        }
        for (int race = 0; race < RACES; race++) {
            StreamStore store = StreamStore.open(directory, OPTIONS);
            assertSaysClosed(race(replaying(store.stream(ORDERS), race), store::close));
        }
    }

    @Test
    void deletingUnderAReaderGivesRightBytesOrSaysDeleted() throws Exception {
        try (StreamStore store = StreamStore.open(directory, OPTIONS)) {
            Agent housekeeper = store.housekeeper();
            for (int race = 0; race < RACES; race++) {
                MappedStream stream = store.stream(ORDERS, Numbered.SMALL_SEGMENTS);
                Numbered.append(stream, 7, 6000);
                Throwable end = race(replaying(stream, race), () -> {
                    store.deleteStream(ORDERS);
                    housekeeper.doWork();
                });
                assertThat(end)
                        .isInstanceOfSatisfying(
                                MillraceException.class,
                                e -> assertThat(e.reason()).as("%s", e).isEqualTo(MillraceException.Reason.DELETED));
            }
        }
    }

    @Test
    void trimmingUnderAReaderGivesRightBytesOrAGap() throws Exception {
        try (StreamStore store = StreamStore.open(directory, OPTIONS)) {
            Agent housekeeper = store.housekeeper();
            MappedStream stream = store.stream(ORDERS, Numbered.SMALL_SEGMENTS);
            for (int race = 0; race < RACES; race++) {
                Numbered.append(stream, 7, 6000);
                AtomicBoolean trimmed = new AtomicBoolean();
                Runnable replay = replaying(stream, race);
                Throwable end = race(
                        () -> {
                            replay.run();
                            if (trimmed.get()) {
                                throw new CancellationException();
                            }
                        },
                        () -> {
                            stream.trim(Trim.toLength(1));
                            housekeeper.doWork();
                            trimmed.set(true);
                        });
                assertThat(end).isInstanceOfAny(GapException.class, CancellationException.class);
            }
            assertThat(stream.stats().diskBytes()).as("segments were unlinked").isLessThan(1 << 20);
        }
    }

    @Test
    void closingLeavesAClaimToTheThreadThatIsFillingIt() {
        StreamStore store = StreamStore.open(directory, OPTIONS);
        EntryBuilder entry = store.stream(ORDERS).writer().begin();
        MutableDirectBuffer claim = entry.claim(Numbered.BODY, 300);

        CompletableFuture.runAsync(store::close).join();

        claim.setMemory(0, 300, (byte) 1);
        assertSaysClosed(catchThrowable(entry::commit));
    }

    @Test
    void closingUnderAWriterKeepsWhatWasCommittedAndFreesTheRole() throws Exception {
        AtomicLong committed = new AtomicLong();
        for (int race = 0; race < RACES / 10; race++) {
            StreamStore store = StreamStore.open(directory, OPTIONS);
            MappedStream stream = store.stream(ORDERS, Numbered.SMALL_SEGMENTS);
            assertThat(stream.lastOrdinal()).isEqualTo(committed.get());
            Numbered.numbersIn(stream);
            stream.trim(Trim.toLength(0));
            StreamWriter writer = stream.writer();
            assertSaysClosed(race(
                    () -> committed.set(Numbered.fill(writer.begin(), committed.get() + 1, 300)
                            .commit()),
                    store::close));
        }
    }

    @Test
    void closingUnderABackPressuredProducerSaysClosed() throws Exception {
        for (int race = 0; race < RACES / 10; race++) {
            StreamStore store = StreamStore.open(directory, OPTIONS);
            StreamProducer producer = store.stream(ORDERS, Numbered.SMALL_SEGMENTS.withLaneCapacity(1))
                    .producer("desk");
            assertSaysClosed(race(
                    () -> {
                        try {
                            Numbered.fill(producer.begin(), 1, 300).commit();
                        } catch (MillraceException e) {
                            assertThat(e.reason()).isEqualTo(MillraceException.Reason.BACK_PRESSURED);
                        }
                    },
                    store::close));
        }
    }

    @Test
    void closingUnderAConsumerSkipsNothingAndFreesItsName() throws Exception {
        BitSet handled = new BitSet();
        int races = RACES / 10;
        for (int race = 0; race <= races; race++) {
            StreamStore store = StreamStore.open(directory, OPTIONS);
            MappedStream stream = store.stream(ORDERS, Numbered.SMALL_SEGMENTS);
            ConsumerGroup group = race == 0 ? stream.createGroup("risk", StreamId.MIN) : stream.group("risk");
            Numbered.append(stream, 100, 100);
            GroupConsumer consumer = group.consumer("worker");
            EntryHandler handler = entry -> {
                handled.set((int) Numbered.check(entry));
                consumer.ack(entry);
            };
            if (race == races) {
                consumer.poll(handler, Integer.MAX_VALUE);
            }
            assertSaysClosed(race(() -> consumer.poll(handler, 2), store::close));
        }
        assertThat(handled.cardinality()).isEqualTo(100 * (races + 1));
    }

    private static Runnable replaying(MappedStream stream, int race) {
        return switch (race % 3) {
            case 0 -> () -> stream.range(StreamId.MIN, StreamId.MAX, 100, Numbered::check);
            case 1 -> () -> stream.reverseRange(StreamId.MAX, StreamId.MIN, 100, Numbered::check);
            default ->
                () -> {
                    try (StreamReader reader = stream.readerAfter(StreamId.MIN)) {
                        reader.poll(Numbered::check, 100);
                    }
                };
        };
    }

    private interface Strike {
        void run() throws Exception;
    }

    /** Repeats {@code use} on another thread until it throws, strikes meanwhile, and returns what it threw. */
    private Throwable race(Runnable use, Strike strike) throws Exception {
        CountDownLatch running = new CountDownLatch(1);
        Future<Throwable> end = rival.submit(() -> catchThrowable(() -> {
            running.countDown();
            while (!Thread.currentThread().isInterrupted()) {
                use.run();
            }
        }));
        running.await();
        strike.run();
        return end.get(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS);
    }

    private static void assertSaysClosed(Throwable end) {
        assertThat(end).isInstanceOf(IllegalStateException.class).hasMessageContaining("is closed");
    }
}
