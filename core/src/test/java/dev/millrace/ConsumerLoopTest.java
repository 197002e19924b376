package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.GroupFixture;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class ConsumerLoopTest extends GroupFixture {
    private final List<Long> handled = new CopyOnWriteArrayList<>();
    private final EntryHandler note = entry -> handled.add(entry.getLong(NUMBER));

    @Test
    void itHandlesWhatItsKilledPredecessorLeftBeforeAnythingNew() {
        fill(stream, 100);
        ChildJvm predecessor = start(Hoarder.class);
        predecessor.await("holding");
        predecessor.kill();
        fill(stream, 100);
        ConsumerLoop loop = new ConsumerLoop(group, Name.of("hoarder"), note);

        Await.until("it is idle", () -> loop.doWork() == 0);

        assertThat(handled).isEqualTo(numbers(1, 200));
        assertThat(group.info().pending()).isZero();
    }

    @Test
    void anExceptionReleasesItsEntryAndIsSavedForTheOperator() {
        fill(stream, 3);
        ConsumerLoop loop = new ConsumerLoop(group, Name.of("worker"), entry -> {
            if (entry.ordinal() == 2 && entry.deliveryCount() == 1) {
                throw new IllegalStateException("the database is down");
            }
            note.onEntry(entry);
        });

        loop.doWork();
        assertThat(loop.doWork()).as("no retry at once").isZero();
        clock.advance(1000);
        loop.doWork();

        assertThat(handled).containsExactly(1L, 3L, 2L);
        assertThat(group.info().pending()).isZero();
        assertThat(lastError()).contains(START_MILLIS + "-1", "the database is down");
    }

    @Test
    void theLastExceptionIsTheDeadLettersReason() {
        group.configure(settings -> settings.withMaxDeliveries(2).withDeadLetterStream(Name.of("dead")));
        fill(stream, 1);
        ConsumerLoop loop = new ConsumerLoop(group, Name.of("worker"), entry -> {
            throw new IllegalArgumentException("bad price, try " + entry.deliveryCount());
        });

        loop.doWork();
        clock.advance(1000);
        loop.doWork();
        keepHouseUntil(
                store,
                "the letter is sent",
                () -> !group.deadLetters(StreamId.MIN, 9).isEmpty());

        assertThat(group.deadLetters(StreamId.MIN, 9))
                .extracting(DeadLetter::reason)
                .containsExactly("java.lang.IllegalArgumentException: bad price, try 2");
    }

    @Test
    void aGapIsSavedAndTheLoopCarriesOn() {
        fill(stream, 3);
        stream.trim(Trim.toLength(1));

        new ConsumerLoop(group, Name.of("worker"), note).doWork();

        assertThat(handled).containsExactly(3L);
        assertThat(lastError()).contains("2 entries were trimmed");
        assertThat(failures.remove(0)).isInstanceOf(GapException.class);
    }

    @Test
    void anErrorStopsItLoudlyAndLeavesTheEntryPending() {
        fill(stream, 1);

        assertThatThrownBy(() -> group.consume("worker", entry -> {
                    throw new StackOverflowError("too deep");
                }))
                .isInstanceOf(StackOverflowError.class);

        assertThat(lastError()).contains("Stopped", "too deep");
        assertThat(take(group.consumer("worker"))).containsExactly(1L);
    }

    @Test
    void theBlockingFormThrowsWhenItsGroupIsDeleted() {
        fill(stream, 1);

        assertRefused(
                Reason.DELETED,
                () -> group.consume("worker", entry -> stream.deleteGroup(Name.of("risk"))),
                "has been deleted");
    }

    @Test
    void theBlockingFormReturnsAndDetachesWhenInterrupted() {
        fill(stream, 1);

        group.consume("worker", entry -> Thread.currentThread().interrupt());

        assertThat(Thread.interrupted()).isTrue();
        assertThat(group.consumers())
                .extracting(ConsumerInfo::holder, ConsumerInfo::pending)
                .containsExactly(tuple(null, 0L));
    }

    private String lastError() {
        return closeLater(StreamStore.openReadOnly(directory)).stream("orders")
                .group("risk")
                .consumers()
                .get(0)
                .lastError();
    }
}
