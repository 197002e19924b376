package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** {@link MappedStream#append} while someone else holds the writer role. */
class RelayedAppendTest extends StoreFixture {
    @Test
    void appendsFromSeveralThreadsGoThroughAnotherProcessesDrain() {
        ChildJvm holder = start(DrainingWriter.class);
        holder.await("draining");
        List<MappedStream> openings = List.of(open().stream("orders"), open().stream("orders"));
        MappedStream stream = openings.get(0);
        NavigableMap<StreamId, Fields> answered = Collections.synchronizedNavigableMap(new TreeMap<>());

        IntStream.range(0, 4)
                .mapToObj(thread -> CompletableFuture.runAsync(
                        () -> numbers(100L * thread, 100L * thread + 49).stream()
                                .map(RelayedAppendTest::fieldsOf)
                                .forEach(fields ->
                                        answered.put(openings.get(thread % 2).append(fields), fields)),
                        task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
        assertRefused(
                Reason.ID_TOO_SMALL,
                () -> stream.append(fieldsOf(0), AppendOptions.defaults().withId(new StreamId(1, 1))),
                stream.lastId().toString());

        assertThat(stream.range(StreamId.MIN, StreamId.MAX, 999)).hasSize(200).isEqualTo(LogModel.first(999, answered));
        assertThat(stream.liveWriter().map(RoleHolder::pid)).contains(holder.pid());
    }

    @Test
    void anAppendBehindAnOpenClaimNamesTheHolderAndNeverAppears() {
        ChildJvm holder = start(IdleWriter.class);
        holder.await("holding");
        MappedStream patient = open().stream("orders");
        MappedStream hasty = open(hasty(100)).stream("orders");

        assertThat(hasty.tryAppend(fieldsOf(-1), AppendOptions.defaults())).isEmpty();
        assertRefused(
                Reason.ROLE_HELD,
                () -> hasty.append(fieldsOf(-2)),
                "process " + holder.pid(),
                "nothing was appended",
                "a large entry open");

        holder.kill();
        try (StreamWriter writer = patient.writer()) {
            writer.drain();
        }
        patient.append(fieldsOf(2));
        assertThat(numbersIn(patient)).containsExactly(1L, 2L);
    }

    @Test
    void whenATimeOutRacesADrainTheAnswerIsStillTrue() {
        MappedStream stream = openDriven().stream("orders");
        MappedStream hasty = open(hasty(1)).stream("orders");
        StreamWriter writer = stream.writer();
        writer.drainOnlyWhenAsked();
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> draining = CompletableFuture.runAsync(() -> {
            for (Random random = new Random(1); !done.get(); writer.drain()) {
                LockSupport.parkNanos(random.nextInt(4_000_000));
            }
        });
        List<Long> appended = new ArrayList<>();
        List<Long> refused = new ArrayList<>();
        List<Long> unknown = new ArrayList<>();

        try {
            Await.until("both answers are common", () -> {
                long number = (long) appended.size() + refused.size() + unknown.size();
                try {
                    hasty.append(fieldsOf(number));
                    appended.add(number);
                } catch (MillraceException e) {
                    assertThat(e.reason()).isIn(Reason.ROLE_HELD, Reason.OUTCOME_UNKNOWN);
                    (e.reason() == Reason.ROLE_HELD ? refused : unknown).add(number);
                }
                return Math.min(appended.size(), refused.size()) >= 50;
            });
        } finally {
            done.set(true);
            draining.join();
        }
        writer.drain();

        assertThat(numbersIn(stream).stream().filter(number -> !unknown.contains(number)))
                .isEqualTo(appended);
    }

    /** With no background work, which could also run out of so little patience. */
    private static StoreOptions hasty(long timeoutMillis) {
        return StoreOptions.defaults()
                .withLockTimeout(Duration.ofMillis(timeoutMillis))
                .withCallerHousekeeping(true)
                .withSyncMode(SyncMode.NEVER);
    }

    private static Fields fieldsOf(long number) {
        return Fields.of("n", Long.toString(number));
    }

    static final class DrainingWriter {
        public static void main(String[] arguments) {
            StreamWriter writer = ChildStore.open(arguments[0]).stream("orders").writer();
            Child.say("draining");
            ChildStore.repeat(writer::drain);
        }
    }
}
