package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.GroupFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A poll moves the group's cursor only after a run of entries. Nobody may be able to tell. */
class RunsTest extends GroupFixture {
    private static final int ENTRIES = 100;
    private static final int MIDDLE = 20;

    private GroupConsumer worker() {
        return closeLater(group.consumer("worker"));
    }

    /** Acknowledges all that one poll gives, and does this with one entry in hand. */
    private static List<Long> pollAndMidway(GroupConsumer consumer, Consumer<EntryView> action) {
        List<Long> handled = new ArrayList<>();
        consumer.poll(
                entry -> {
                    handled.add(entry.ordinal());
                    if (handled.size() == MIDDLE) {
                        action.accept(entry);
                    }
                    consumer.ack(entry);
                },
                Integer.MAX_VALUE);
        return handled;
    }

    private StreamId idOf(int ordinal) {
        return stream.range(StreamId.MIN, StreamId.MAX, ordinal)
                .get(ordinal - 1)
                .id();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 64, 1000})
    void everyEntryComesOnceAcrossBlocksAndChunks(int limit) {
        fill(stream, 2100);
        GroupConsumer consumer = worker();
        List<Long> handled = new ArrayList<>();

        for (int count = limit; count > 0; ) {
            count = consumer.poll(entry -> handled.add(entry.getLong(NUMBER)), limit);
            assertThat(count).isLessThanOrEqualTo(limit);
        }

        assertThat(handled).isEqualTo(numbers(1, 2100));
        assertThat(group.pending(PendingQuery.all()).stream().map(PendingEntry::id))
                .isEqualTo(stream.range(StreamId.MIN, StreamId.MAX, 2100).stream()
                        .map(Entry::id)
                        .toList());
    }

    @Test
    void reportsAreExactInTheMiddleOfARun() {
        fill(stream, ENTRIES);

        List<Long> handled = pollAndMidway(worker(), entry -> {
            GroupInfo info = group.info();
            assertThat(info.lastDeliveredId()).isEqualTo(entry.id());
            assertThat(info.lag()).isEqualTo(ENTRIES - MIDDLE);
            assertThat(info.pending()).isOne();
            assertThat(group.pending(PendingQuery.all()))
                    .extracting(PendingEntry::id)
                    .containsExactly(entry.id());
        });

        assertThat(handled).isEqualTo(numbers(1, ENTRIES));
    }

    @Test
    void whatARunHasAcknowledgedMakesRoomInTheBacklogAtOnce() {
        fill(stream, ENTRIES);
        stream.configure(settings -> settings.withMaxBacklog(ENTRIES));
        StreamWriter writer = closeLater(stream.writer());

        List<Long> handled = pollAndMidway(worker(), entry -> {
            while (writer.begin().put(NUMBER, 0).tryCommit() != EntryBuilder.BACK_PRESSURED) {
                assertThat(stream.lastOrdinal()).isLessThan(ENTRIES + MIDDLE);
            }
        });

        assertThat(handled).isEqualTo(numbers(1, ENTRIES + MIDDLE - 1));
    }

    @Test
    void aSlowHandlerKeepsOnlyItsOwnEntryFromAnotherConsumer() {
        fill(stream, ENTRIES);
        GroupConsumer idle = closeLater(group.consumer("idle"));
        List<Long> others = new ArrayList<>();

        assertThat(pollAndMidway(worker(), entry -> others.addAll(take(idle)))).isEqualTo(numbers(1, MIDDLE));
        assertThat(others).isEqualTo(numbers(MIDDLE + 1, ENTRIES));
    }

    @Test
    void anEntryThatIsClaimedFromARunIsNoLongerItsToAcknowledge() {
        fill(stream, ENTRIES);
        GroupConsumer consumer = worker();

        pollAndMidway(
                consumer,
                entry -> group.claim(Name.of("thief"), Duration.ZERO, List.of(entry.id()), ClaimOptions.defaults()));

        assertThat(group.pending(PendingQuery.all()))
                .extracting(PendingEntry::id)
                .containsExactly(idOf(MIDDLE));
    }

    @Test
    void aHandlerThatThrowsLeavesTheRestUndelivered() {
        fill(stream, ENTRIES);
        GroupConsumer consumer = worker();

        assertThatIllegalStateException()
                .isThrownBy(() -> pollAndMidway(consumer, entry -> {
                    throw new IllegalStateException();
                }));

        assertThat(group.info().pending()).isOne();
        assertThat(take(consumer)).isEqualTo(numbers(MIDDLE + 1, ENTRIES));
        assertThat(group.pending(PendingQuery.all())).allMatch(entry -> entry.deliveries() == 1);
    }

    @Test
    void aDeathInARunLeavesOneEntryPendingAndATrimOfTheHandledOnesIsNoGap() {
        fill(stream, ENTRIES);
        ChildJvm child = start(Stuck.class);
        child.await("stuck");
        child.kill();
        stream.trim(Trim.toLength(ENTRIES - MIDDLE + 1));

        assertThat(group.info().lag()).isEqualTo(ENTRIES - MIDDLE);
        assertThat(take(closeLater(group.consumer("heir")))).isEqualTo(numbers(MIDDLE + 1, ENTRIES));
        assertThat(group.info().pending()).isEqualTo(ENTRIES - MIDDLE + 1);
        assertThat(group.info().redeliveries()).isZero();
        assertThat(group.info().trimmedUnread()).isZero();
    }

    static final class Stuck {
        public static void main(String[] arguments) {
            pollAndMidway(openGroup(arguments[0]).consumer("worker"), entry -> Child.awaitGo("stuck"));
        }
    }

    @Test
    void aRunStopsAtOnceForASetIdInEitherDirection() {
        fill(stream, 600);
        GroupConsumer consumer = worker();

        List<Long> forwards = pollAndMidway(consumer, entry -> group.setId(idOf(595)));
        group.setId(idOf(560));
        List<Long> backwards = pollAndMidway(consumer, entry -> group.setId(idOf(570)));

        assertThat(forwards.subList(MIDDLE, forwards.size())).isEqualTo(numbers(596, 600));
        assertThat(backwards.subList(MIDDLE, backwards.size())).isEqualTo(numbers(571, 600));
    }

    @Test
    void aRecordThatARunMadeIsFoundAfterARewind() {
        fill(stream, ENTRIES);

        pollAndMidway(worker(), entry -> {
            group.setId(StreamId.MIN);
            assertThat(group.pending(PendingQuery.all()))
                    .extracting(PendingEntry::id)
                    .containsExactly(entry.id());
        });
    }

    @Test
    void aRunPassesOverWhatIsDeletedUnderIt() {
        fill(stream, ENTRIES);

        assertThat(pollAndMidway(worker(), entry -> stream.delete(idOf(MIDDLE + 1))))
                .hasSize(ENTRIES - 1)
                .doesNotContain(MIDDLE + 1L);
    }

    @Test
    void aNewFilterHoldsFromTheNextEntryOfARun() {
        fill(stream, ENTRIES);

        List<Long> handled =
                pollAndMidway(worker(), entry -> group.configure(settings -> settings.withFilter(NUMBER, "?", "9?")));

        assertThat(handled.subList(MIDDLE, handled.size())).isEqualTo(numbers(90, 99));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 40, 100})
    void aConsumerThatHasBeenSpinningGivesALaterEntryItsOwnTime(int polls) {
        GroupConsumer consumer = closeLater(open(StoreOptions.defaults().withClock(clock)).stream("orders")
                .group("risk")
                .consumer("worker"));
        for (int i = 0; i < polls; i++) {
            assertThat(take(consumer)).isEmpty();
        }

        clock.advance(5000);
        fill(stream, 1);

        assertThat(take(consumer)).containsExactly(1L);
        assertThat(group.pending(PendingQuery.all()).get(0).deliveredAtMillis()).isEqualTo(clock.time());
    }

    @Test
    void aReplayThatAHandlerAsksForComesBeforeTheRestOfItsRun() {
        fill(stream, ENTRIES);
        GroupConsumer consumer = worker();
        consumer.poll(entry -> {}, 1);

        assertThat(pollAndMidway(consumer, entry -> consumer.replayPending())).isEqualTo(numbers(2, MIDDLE + 1));
        assertThat(take(consumer)).startsWith(1L, MIDDLE + 2L).hasSize(ENTRIES - MIDDLE);
    }
}
