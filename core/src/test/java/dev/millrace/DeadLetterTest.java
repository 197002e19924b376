package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Child;
import dev.millrace.testing.GroupFixture;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeadLetterTest extends GroupFixture {
    @BeforeEach
    void allowTwoDeliveries() {
        group.configure(settings -> settings.withMaxDeliveries(2).withDeadLetterStream(Name.of("dead")));
        fill(stream, 1);
    }

    @Test
    void anEntryThatUsesUpItsDeliveriesBecomesOneDeadLetter() {
        GroupConsumer consumer = group.consumer("worker");

        int deliveries = IntStream.range(0, 5)
                .map(poll -> consumer.poll(entry -> consumer.release(entry, 0), 9))
                .sum();

        assertThat(deliveries).isEqualTo(2);
        assertThat(group.info().pending())
                .as("on its way, it is not yet settled")
                .isEqualTo(1);
        DeadLetter letter = awaitTheDeadLetter();
        assertThat(letter)
                .isEqualTo(new DeadLetter(
                        letter.id(),
                        Name.of("orders"),
                        Name.of("risk"),
                        stream.lastId(),
                        2,
                        "not acknowledged in 2 deliveries",
                        Fields.of("n", "1")));
        assertThat(group.info().pending()).isZero();
    }

    @Test
    void aRejectedEntryKeepsItsReasonAndIsRedrivenToItsOwnGroupAlone() {
        GroupConsumer bystander = stream.createGroup("audit", stream.lastId()).consumer("worker");
        GroupConsumer consumer = group.consumer("worker");
        consumer.poll(
                entry -> assertThat(consumer.reject(entry, "no such symbol")).isTrue(), 1);
        DeadLetter letter = awaitTheDeadLetter();
        assertThat(letter)
                .extracting(DeadLetter::reason, DeadLetter::deliveries)
                .containsExactly("no such symbol", 1L);

        assertThat(group.redrive(letter.id())).isTrue();

        assertThat(group.redrive(letter.id())).isFalse();
        assertThat(group.deadLetters(StreamId.MIN, 9)).isEmpty();
        assertThat(take(consumer)).containsExactly(1L);
        assertThat(group.pending(PendingQuery.all()))
                .extracting(PendingEntry::deliveries)
                .containsExactly(1L);
        assertThat(take(bystander)).isEmpty();
    }

    @Test
    void aDeadLetterWhoseEntryWasTrimmedIsAppendedAfresh() {
        GroupConsumer consumer = group.consumer("worker");
        consumer.poll(entry -> consumer.reject(entry, "too early"), 1);
        DeadLetter letter = awaitTheDeadLetter();
        stream.trim(Trim.toLength(0));

        assertThat(group.redrive(letter.id())).isTrue();

        assertThat(take(consumer)).containsExactly(1L);
        assertThat(stream.lastId()).isGreaterThan(letter.entryId());
    }

    @Test
    void anEntryThatKillsItsWorkersIsCounted() {
        start(Victim.class).awaitKilled();
        start(Victim.class).awaitKilled();

        assertThat(take(group.consumer("worker"))).isEmpty();

        assertThat(awaitTheDeadLetter().deliveries()).isEqualTo(2);
    }

    private DeadLetter awaitTheDeadLetter() {
        keepHouseUntil(store, "the dead letter is sent", () -> group.info().deadLetters() > 0);
        List<DeadLetter> letters = group.deadLetters(StreamId.MIN, 9);
        assertThat(letters).hasSize(1);
        return letters.get(0);
    }

    static final class Victim {
        public static void main(String[] arguments) {
            openGroup(arguments[0]).consume("worker", entry -> Child.die());
        }
    }
}
