package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sleepers are woken, and cost a writer nothing when there are none, or they are dead or paused. */
class DoorbellTest extends StoreFixture {
    private static final StreamSettings WAKING = StreamSettings.defaults().withWakeSleepers(true);
    private static final int SLEEPERS_OFFSET = 104;
    private static final int DRAINERS_OFFSET = 1776;
    private static final int OWN_BELL = 63;

    @Test
    void aBellIsRungOnceForEachTimeThatItAsks() throws IOException {
        MappedStream stream = openDriven().stream(Name.of("orders"), WAKING);
        StreamWriter writer = stream.writer();
        try (HandMadeBell bell = new HandMadeBell()) {
            writer.begin().put(NUMBER, 1).commit();
            assertThat(bell.rings()).as("with nobody asleep").isZero();

            bell.ask();
            writer.begin().put(NUMBER, 2).commit();
            writer.begin().put(NUMBER, 3).commit();
            assertThat(bell.rings()).isEqualTo(1);

            bell.ask();
            writer.beginBatch();
            writer.begin().put(NUMBER, 4).commit();
            assertThat(bell.rings()).as("in a batch").isZero();
            writer.commitBatch();
            assertThat(bell.rings()).isEqualTo(1);

            bell.ask();
            stream.producer("desk").begin().put(NUMBER, 5).commit();
            assertThat(bell.rings()).as("in a lane").isZero();
            writer.drain();
            assertThat(bell.rings()).isEqualTo(1);

            stream.configure(settings -> settings.withWakeSleepers(false));
            bell.ask();
            writer.begin().put(NUMBER, 6).commit();
            assertThat(bell.rings()).as("once the stream has opted out").isZero();
        }
    }

    @Test
    void aLanesCommitRingsItsDrainerOnlyIfTheStreamWakesSleepers() throws IOException {
        MappedStream stream = openDriven().stream(Name.of("orders"), WAKING);
        StreamProducer desk = stream.producer("desk");
        try (HandMadeBell bell = new HandMadeBell()) {
            bell.askAsDrainer();
            desk.begin().put(NUMBER, 1).commit();
            desk.begin().put(NUMBER, 2).commit();
            assertThat(bell.rings()).isEqualTo(1);

            bell.askAsDrainer();
            desk.beginBatch();
            desk.begin().put(NUMBER, 3).commit();
            assertThat(bell.rings()).as("in a batch").isZero();
            desk.commitBatch();
            assertThat(bell.rings()).isEqualTo(1);

            stream.configure(settings -> settings.withWakeSleepers(false));
            bell.askAsDrainer();
            desk.begin().put(NUMBER, 4).commit();
            assertThat(bell.rings()).as("once the stream has opted out").isZero();
        }
    }

    @Test
    void aRelayAndARequestForTheRoleAlwaysRing() throws IOException {
        MappedStream held = openDriven().stream("orders");
        Sequencer sequencer = held.sequencer();
        sequencer.doWork();
        MappedStream elsewhere = open().stream("orders");
        try (HandMadeBell bell = new HandMadeBell()) {
            for (Runnable call : List.<Runnable>of(() -> elsewhere.append(Fields.of("n", "1")), elsewhere::writer)) {
                bell.askAsDrainer();
                CompletableFuture<Void> caller = onItsOwnThread(call);
                Await.until("it has rung", () -> word(DRAINERS_OFFSET) == 0);
                Await.until("it has its answer", () -> sequencer.doWork() == 0 && caller.isDone());
                caller.join();
                assertThat(bell.rings()).isEqualTo(1);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"writer", "sequencer", "stage"})
    void aDoorbellAlsoWaitsForTheLanesThatItsThreadDrains(String drainer) {
        StreamStore store = openDriven();
        MappedStream input = store.stream(Name.of("input"), WAKING);
        MappedStream output = store.stream(Name.of("output"), WAKING);
        IntSupplier work = switch (drainer) {
            case "writer" -> output.writer()::drain;
            case "sequencer" -> output.sequencer()::doWork;
            default -> {
                Stage stage = output.stage("copy", input);
                yield () -> stage.poll((entry, out) -> {}, 1);
            }
        };
        try (Doorbell bell = store.doorbell(List.of(input))) {
            Await.until("it has asked to be woken", () -> {
                bell.idle(work.getAsInt());
                return word("s2", DRAINERS_OFFSET) != 0;
            });
            assertThat(word("s2", DRAINERS_OFFSET)).as("the same bell").isEqualTo(sleepers());
            output.producer("desk").begin().put(NUMBER, 1).commit();
            assertThat(word("s2", DRAINERS_OFFSET)).isZero();
        }
    }

    @Test
    void theHousekeeperSleepsOnABellForAWriterThatDoesNotDrain() {
        MappedStream stream = open().stream(Name.of("orders"), WAKING);
        stream.writer();
        StreamProducer desk = open().stream("orders").producer("desk");
        Await.until("it has asked to be woken", () -> word(DRAINERS_OFFSET) != 0);
        assertThat(desk.awaitSequenced(desk.begin().put(NUMBER, 1).commit(), Await.DEADLINE))
                .isPresent();
    }

    @Test
    void whatElseGivesAConsumerWorkRingsToo() throws IOException {
        MappedStream stream = openDriven().stream(Name.of("orders"), WAKING);
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        group.configure(settings -> settings.withMaxInFlight(5));
        fill(stream, 2);
        List<Delivery> held =
                group.read(Name.of("worker"), ReadOptions.defaults().withCount(2));
        try (HandMadeBell bell = new HandMadeBell()) {
            for (Runnable change : List.<Runnable>of(
                    () -> group.release(held.get(0).id(), ReleaseOptions.defaults()),
                    () -> group.ack(held.get(1).id()),
                    () -> group.setId(StreamId.MIN))) {
                bell.ask();
                change.run();
                assertThat(bell.rings()).isEqualTo(1);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"stream", "store", "group", "consume"})
    void everyBlockingReadSleepsOnABell(String way) {
        // Longer than a socket's path may be.
        directory = directory.resolve("long".repeat(30));
        StreamStore store = open();
        MappedStream stream = store.stream(Name.of("orders"), WAKING);
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        Runnable reading = switch (way) {
            case "stream" ->
                () -> assertThat(stream.read(StreamId.MIN, 1, Await.DEADLINE)).hasSize(1);
            case "store" ->
                () -> assertThat(store.read(Map.of(stream.name(), StreamId.MIN), 1, Await.DEADLINE))
                        .hasSize(1);
            case "group" ->
                () -> assertThat(group.read(
                                Name.of("worker"), ReadOptions.defaults().withTimeout(Await.DEADLINE)))
                        .hasSize(1);
            default ->
                () -> group.consume("worker", entry -> Thread.currentThread().interrupt());
        };
        CompletableFuture<Void> reader = onItsOwnThread(reading);
        Await.until("it is asleep", () -> sleepers() != 0);

        open().stream("orders").append(Fields.of("n", "1"));

        assertThat(reader).succeedsWithin(Await.DEADLINE);
        assertThat(sleepers()).isZero();
    }

    @Test
    void aSleepEndsAtItsTimeOutAnInterruptADeletionAndAClose() {
        StreamStore store = open();
        MappedStream stream = store.stream(Name.of("orders"), WAKING);
        assertThat(stream.read(StreamId.MIN, 1, Duration.ofMillis(20))).isEmpty();
        assertThat(sleepers()).isZero();

        AtomicReference<Thread> thread = new AtomicReference<>(Thread.currentThread());
        assertSleepEnds(
                stream, thread, () -> Objects.requireNonNull(thread.get()).interrupt(), "Interrupted");
        StreamStore other = open();
        assertSleepEnds(other.stream("orders"), thread, other::close, "closed");
        stream.append(Fields.of("n", "1"));
        assertSleepEnds(stream, thread, () -> store.deleteStream(stream.name()), "deleted");
    }

    private void assertSleepEnds(MappedStream stream, AtomicReference<Thread> thread, Runnable cause, String message) {
        CompletableFuture<Void> reader = onItsOwnThread(() -> {
            thread.set(Thread.currentThread());
            stream.read(stream.lastId(), 1, Await.DEADLINE.multipliedBy(2));
        });
        Await.until("it is asleep", () -> sleepers() != 0);
        cause.run();
        assertThat(reader).failsWithin(Await.DEADLINE).withThrowableThat().withMessageContaining(message);
    }

    @Test
    void aDelayedEntryComesWithoutARing() {
        MappedStream stream = open().stream(Name.of("orders"), WAKING);
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        fill(stream, 1);
        try (GroupConsumer first = group.consumer("first")) {
            first.poll(entry -> first.release(entry, 50), 1);
        }
        List<Long> counts = new ArrayList<>();

        group.consume("second", entry -> {
            counts.add(entry.deliveryCount());
            Thread.currentThread().interrupt();
        });

        assertThat(Thread.interrupted()).isTrue();
        assertThat(counts).containsExactly(2L);
    }

    @Test
    void sleepersBeyondTheBellsPoll() {
        MappedStream stream = open().stream(Name.of("orders"), WAKING);
        List<CompletableFuture<Void>> readers = Stream.generate(() -> onItsOwnThread(() ->
                        assertThat(stream.read(StreamId.MIN, 1, Await.DEADLINE)).hasSize(1)))
                .limit(70)
                .toList();
        Await.until("every bell is in use", () -> sleepers() == -1);

        fill(stream, 1);

        readers.forEach(CompletableFuture::join);
    }

    @Test
    void aPausedOrDeadSleeperHarmsNobodyAndItsBellIsUsedAgain() {
        MappedStream stream = open().stream(Name.of("orders"), WAKING);
        ChildJvm paused = start(Sleeps.class);
        Await.until("it is asleep", () -> sleepers() == 1);
        paused.pause();
        // More rings than its socket can hold.
        try (StreamWriter writer = stream.writer()) {
            for (int i = 1; i <= 2000; i++) {
                setSleepers(1);
                writer.begin().put(NUMBER, i).commit();
            }
        }
        paused.kill();
        setSleepers(1);
        fill(stream, 1);
        assertThat(numbersIn(stream)).isEqualTo(numbers(1, 2001));

        ChildJvm next = start(Sleeps.class);
        Await.until("the next has its bell", () -> sleepers() == 1);
        fill(stream, 1);
        assertThat(next.await("woken by")).isEqualTo("1");
    }

    static final class Sleeps {
        public static void main(String[] arguments) {
            MappedStream stream = ChildStore.open(arguments[0]).stream("orders");
            System.out.println("woken by "
                    + stream.read(stream.lastId(), 1, Await.DEADLINE).size());
        }
    }

    @Test
    void aStreamOfAnotherOpeningIsRefused() {
        MappedStream foreign = openDriven().stream("orders");

        assertThatThrownBy(() -> openDriven().doorbell(List.of(foreign))).hasMessageContaining("not from this opening");
    }

    private static CompletableFuture<Void> onItsOwnThread(Runnable task) {
        return CompletableFuture.runAsync(task, runner -> new Thread(runner).start());
    }

    private long sleepers() {
        return word(SLEEPERS_OFFSET);
    }

    private long word(int offset) {
        return word("s1", offset);
    }

    private long word(String stream, int offset) {
        try {
            return ByteBuffer.wrap(Files.readAllBytes(directory.resolve(stream + "/stream")))
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .getLong(offset);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void setSleepers(long bells) {
        setWord(SLEEPERS_OFFSET, bells);
    }

    private void setWord(int offset, long bells) {
        try (FileChannel file = FileChannel.open(directory.resolve("s1/stream"), StandardOpenOption.WRITE)) {
            file.write(
                    ByteBuffer.allocate(Long.BYTES)
                            .order(ByteOrder.LITTLE_ENDIAN)
                            .putLong(0, bells),
                    offset);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A sleeper as docs/format.md describes it, which counts its rings. */
    private final class HandMadeBell implements AutoCloseable {
        private final ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        private @Nullable SocketChannel ringer;

        HandMadeBell() throws IOException {
            Path file = Files.createDirectories(directory.resolve("bells")).resolve(Integer.toString(OWN_BELL));
            listener.bind(UnixDomainSocketAddress.of(file)).configureBlocking(false);
        }

        void ask() {
            setSleepers(1L << OWN_BELL);
        }

        void askAsDrainer() {
            setWord(DRAINERS_OFFSET, 1L << OWN_BELL);
        }

        int rings() throws IOException {
            SocketChannel connected = ringer != null ? ringer : listener.accept();
            ringer = connected;
            if (connected == null) {
                return 0;
            }
            connected.configureBlocking(false);
            return connected.read(ByteBuffer.allocate(100));
        }

        @Override
        public void close() {
            CloseHelper.closeAll(listener, ringer);
        }
    }
}
