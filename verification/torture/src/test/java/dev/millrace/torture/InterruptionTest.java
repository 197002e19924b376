package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ConsumerGroup;
import dev.millrace.EntryHandler;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.RoleHeldException;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.support.Jvm;
import dev.millrace.support.Needs;
import dev.millrace.support.Sandbox;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InterruptionTest {
    private final RuntimeException fault = new UnsupportedOperationException("the caller's own fault");

    @TempDir
    Path directory;

    private StreamStore store;
    private MappedStream stream;

    @BeforeEach
    void open() {
        store = StreamStore.open(directory);
        stream = store.stream(Name.of("orders"), Numbered.SMALL_SEGMENTS);
    }

    @AfterEach
    void closeAndVerify() {
        Thread.interrupted();
        store.close();
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void stormOfInterruptsBreaksNoFileWorkAndDropsNoLock(@TempDir Path logs) throws Exception {
        StreamWriter writer = stream.writer();
        GroupConsumer consumer = stream.createGroup("risk", StreamId.MIN).consumer("worker");
        FutureTask<Void> work = new FutureTask<>(() -> rollSegmentsAndChunks(writer, consumer), null);
        Thread victim = new Thread(work);

        victim.start();
        while (!work.isDone()) {
            victim.interrupt();
            LockSupport.parkNanos(200_000);
        }
        work.get();

        assertThat(Numbered.numbersIn(stream)).isEqualTo(Numbered.upTo(3000));
        assertThat(stream.group("risk").info().pending()).isZero();
        assertThat(Sandbox.run(logs, Jvm.command(List.of(), Intruder.class, directory)))
                .contains("writer role of stream 'orders' is held by process "
                        + ProcessHandle.current().pid())
                .contains("consumer 'worker'");
    }

    private void rollSegmentsAndChunks(StreamWriter writer, GroupConsumer consumer) {
        for (int number = 1; number <= 3000; number++) {
            Numbered.fill(writer.begin(), number, 500).commit();
            assertThat(consumer.poll(consumer::ack, 1)).isEqualTo(1);
            if (number % 500 == 0) {
                store.stream("other-" + number).createGroup("group", StreamId.MIN);
            }
        }
    }

    /** Only another process can tell whether this one still has its locks. */
    static final class Intruder {
        public static void main(String[] arguments) {
            try (StreamStore store = StreamStore.open(Path.of(arguments[0]))) {
                MappedStream orders = store.stream("orders");
                for (Runnable take : List.<Runnable>of(
                        orders::writer, () -> orders.group("risk").consumer("worker"))) {
                    try {
                        take.run();
                    } catch (RoleHeldException e) {
                        System.out.println(e.getMessage());
                    }
                }
            }
        }
    }

    @Test
    void interruptedWaitThrowsAndKeepsTheFlag() {
        Needs.temporaryFilesOnADisk();
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        Duration forEver = Duration.ofDays(1);
        StreamWriter neverDrains = stream.writer();
        neverDrains.drainOnlyWhenAsked();

        for (Runnable wait : List.<Runnable>of(
                () -> stream.read(StreamId.MIN, 1, forEver),
                () -> group.read(Name.of("worker"), ReadOptions.defaults().withTimeout(forEver)),
                () -> stream.awaitDurable(StreamId.MAX, forEver),
                () -> stream.append(Fields.of("never", "appended")))) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(wait::run)
                    .isInstanceOfSatisfying(
                            MillraceException.class,
                            e -> assertThat(e.reason()).isEqualTo(MillraceException.Reason.INTERRUPTED));
            assertThat(Thread.interrupted()).isTrue();
        }

        neverDrains.drain();
        assertThat(stream.length()).isZero();
    }

    @Test
    void interruptedThreadStillClosesCleanly() {
        Needs.temporaryFilesOnADisk();
        StreamId last = Numbered.append(stream, 100, 500);

        Thread.currentThread().interrupt();
        store.close();

        assertThat(Thread.interrupted()).isTrue();
        try (StreamStore again = StreamStore.open(directory)) {
            assertThat(again.stream("orders").durableId()).isEqualTo(last);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 5000, 100_000})
    void encoderThatThrowsLeavesNoTrace(int claimedBytes) {
        StreamReader reader = stream.readerAfter(StreamId.MIN);
        try (StreamWriter writer = stream.writer()) {
            Numbered.fill(writer.begin(), 1, 10).commit();
            assertThatThrownBy(() -> writer.begin()
                            .claim(Numbered.BODY, claimedBytes)
                            .setMemory(0, claimedBytes + 1, (byte) 0x7F))
                    .isInstanceOf(IndexOutOfBoundsException.class);
            writer.begin().claim(Numbered.BODY, claimedBytes).setMemory(0, claimedBytes, (byte) 0x7F);
            assertThat(reader.poll(Numbered::check, 10)).isEqualTo(1);

            Numbered.fill(writer.begin(), 2, 10).commit();
            writer.beginBatch();
            Numbered.fill(writer.begin(), 99, claimedBytes).commit();
        }

        assertThat(reader.poll(Numbered::check, 10)).isEqualTo(1);
        Numbered.append(stream, 1, 10);
        assertThat(Numbered.numbersIn(stream)).containsExactly(1L, 2L, 3L);
    }

    @Test
    void handlerThatThrowsLosesNoEntry() {
        Numbered.append(stream, 3, 10);
        EntryHandler failsOnTheSecond = entry -> {
            if (entry.ordinal() == 2) {
                throw fault;
            }
        };
        StreamReader reader = stream.readerAfter(StreamId.MIN);
        GroupConsumer consumer = stream.createGroup("risk", StreamId.MIN).consumer("worker");
        List<Long> seen = new ArrayList<>();

        assertThatThrownBy(() -> reader.poll(failsOnTheSecond, 10)).isSameAs(fault);
        reader.poll(entry -> seen.add(entry.ordinal()), 10);
        assertThat(seen).containsExactly(2L, 3L);

        assertThatThrownBy(() -> consumer.poll(failsOnTheSecond, 10)).isSameAs(fault);
        assertThat(stream.group("risk").info().pending()).isEqualTo(2);
        consumer.replayPending();
        assertThat(consumer.poll(consumer::ack, 10)).isEqualTo(3);
    }

    @Test
    void settingsChangeThatThrowsLetsGoOfItsLock() {
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);

        assertThatThrownBy(() -> stream.configure(this::fail)).isSameAs(fault);
        assertThatThrownBy(() -> group.configure(this::fail)).isSameAs(fault);

        assertThat(stream.configure(settings -> settings.withMaxBacklog(7)).maxBacklog())
                .isEqualTo(7);
        assertThat(group.configure(settings -> settings.withMaxInFlight(7)).maxInFlight())
                .isEqualTo(7);
    }

    private <T> T fail(T settings) {
        throw fault;
    }
}
