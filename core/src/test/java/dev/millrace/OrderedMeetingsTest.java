package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.KeyedFixture;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where order per key meets trimming, claims, back-off and changed settings. */
class OrderedMeetingsTest extends KeyedFixture {
    @BeforeEach
    void order() {
        group.configure(settings ->
                settings.withOrderBy(KEY).withDeadLetterStream(Name.of("dead")).withHoldKey(true));
    }

    private void holdFirst() {
        try (GroupConsumer worker = group.consumer("worker")) {
            worker.poll(entry -> worker.reject(entry, "no"), 1);
        }
        keepHouseUntil(store, "the letter is sent", () -> group.info().deadLetters() == 1);
    }

    @Test
    void aClaimLeavesATrimmedEntryWithItsHolderUntilItIsIdle() {
        append("a", "a");
        assertThat(read()).containsExactly(1L);
        stream.trim(Trim.toLength(1));

        group.autoClaim(Name.of("janitor"), Duration.ofHours(1), StreamId.MIN, 10, false);
        assertThat(read()).isEmpty();
        clock.advance(Duration.ofHours(1).toMillis());
        group.autoClaim(Name.of("janitor"), Duration.ofHours(1), StreamId.MIN, 10, false);
        assertThat(read()).containsExactly(2L);
    }

    @Test
    void aStuckKeyDoesNotKeepTheSlotsOfTrimmedEntries() {
        append("a");
        assertThat(read()).containsExactly(1L);

        for (int round = 0; round < 2; round++) {
            append(Collections.nCopies(80_000, "a").toArray(String[]::new));
            assertThat(read()).isEmpty();
            stream.trim(Trim.toLength(10));
            clock.advance(2000);
            keepHouseUntil(
                    store,
                    "only the last trimmed entry waits",
                    () -> group.info().lag() == 11);
        }

        assertThat(group.info().trimmedUnread()).isEqualTo(160_000 - 11);
        keepHouseUntil(store, "the chunks are packed", () -> bytesOnDisk("\\.pel") < 4 << 20);
        assertThat(read()).isEmpty();
        assertThat(group.ack(group.pendingSummary().lowest())).isTrue();
        assertThat(read()).containsExactly(159_992L);
        assertThat(group.info().trimmedUnread()).isEqualTo(160_000 - 10);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHandlerHearsOfEveryEntryThatWasTrimmedBehindAStuckKey(boolean deletesTheNext) {
        append(100, i -> "a");
        GroupConsumer consumer = closeLater(group.consumer("worker"));
        assertThat(take(consumer)).containsExactly(1L);
        stream.trim(Trim.toLength(10));
        if (deletesTheNext) {
            stream.delete(id(91));
        }
        clock.advance(2000);
        keepHouseUntil(store, "the line is shortened", () -> group.info().trimmedUnread() >= 88);
        long[] missed = {0};
        EntryHandler handler = new EntryHandler() {
            @Override
            public void onEntry(EntryView entry) {}

            @Override
            public void onGap(long count) {
                missed[0] += count;
            }
        };

        ack(1);

        assertThat(consumer.poll(handler, 10) + consumer.poll(handler, 10)).isOne();
        assertThat(missed[0]).isEqualTo(89).isEqualTo(group.info().trimmedUnread());
    }

    @Test
    void aRewindLeavesATrimmedEntryHoldingItsKey() {
        append("a", "a");
        holdFirst();
        stream.trim(Trim.toLength(1));

        group.setId(new StreamId(0, 1));

        assertThat(read()).isEmpty();
        assertThat(group.redriveAll()).isOne();
        assertThat(read()).containsExactly(1L);
    }

    @Test
    void aHeldEntryThatIsTrimmedAfterARewindIsAGapAndDoesNotComeLate() {
        append("a", "a");
        holdFirst();
        group.setId(StreamId.MIN);
        stream.trim(Trim.toLength(1));

        assertThat(read()).containsExactly(2L);
        assertThat(group.info().trimmedUnread()).isOne();
        assertThat(group.info().lag() + group.waiting()).isZero();
    }

    @Test
    void anAcknowledgementDuringABackOffDoesNotPutTheKeyBehindAllOthers() {
        append("a", "a", "b", "b");
        try (GroupConsumer worker = group.consumer("worker")) {
            worker.poll(entry -> worker.release(entry, 3_600_000), 1);
        }
        assertThat(read()).containsExactly(3L);
        ack(1);
        clock.advance(5);
        group.claim(Name.of("later"), Duration.ZERO, List.of(id(3)), ClaimOptions.defaults());
        ack(3);

        assertThat(group.read(Name.of("reader"), ReadOptions.defaults().withCount(1)))
                .extracting(Delivery::id)
                .containsExactly(id(2));
    }

    @Test
    void aRejectedEntryComesBackIfItsLetterHasNowhereToGo() {
        append("a", "a");
        try (GroupConsumer worker = group.consumer("worker")) {
            worker.poll(entry -> worker.reject(entry, "no"), 1);
        }

        group.configure(settings -> settings.withHoldKey(false).withDeadLetterStream(null));

        keepHouseUntil(store, "it is delivered again", () -> read().equals(List.of(1L)));
    }
}
