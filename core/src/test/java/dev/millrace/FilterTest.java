package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceException.Reason;
import dev.millrace.testing.KeyedFixture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FilterTest extends KeyedFixture {
    @BeforeEach
    void filter() {
        group.configure(settings -> settings.withFilter(KEY, "EUR*", "?BP", "[XY]AU", "42", "é"));
    }

    @Test
    void aGroupGetsAndCountsOnlyWhatMatches() {
        append("EURUSD", "USDEUR", "GBP", "GBPX", "XAU", "", "42", "é", "JPY");
        stream.append(Fields.of("other", "EUR"), AppendOptions.defaults().withId(id(10)));
        assertThat(group.info().lag()).isEqualTo(5);
        stream.delete(id(3));
        assertThat(group.info().lag()).isEqualTo(4);

        assertThat(read()).containsExactly(1L, 5L, 7L, 8L);

        assertThat(group.info())
                .extracting(GroupInfo::pending, GroupInfo::lag, GroupInfo::lastDeliveredId)
                .containsExactly(4L, 0L, id(10));
    }

    @Test
    void aChangeAppliesFromTheCursorAndSurvivesReopening() {
        append("EUR", "JPY");
        GroupConsumer consumer = group.consumer("worker");
        assertThat(take(consumer)).containsExactly(1L);
        append("EUR", "JPY");

        group.configure(settings -> settings.withFilter(KEY, "JPY"));

        assertThat(take(consumer)).containsExactly(4L);
        assertThat(group.info().pending()).isEqualTo(2);
        assertThat(openDriven().stream("orders").group("risk").settings().filterPatterns())
                .containsExactly("JPY");
        group.configure(settings -> settings.withFilter(null));
        append("CHF");
        assertThat(take(consumer)).containsExactly(5L);
        assertThat(bytesOnDisk("\\.rules")).isZero();
    }

    @Test
    void whatDoesNotMatchNeverFillsTheBacklog() {
        stream.configure(settings -> settings.withMaxBacklog(3));

        append(20_000, i -> i == 5 || i == 15_000 ? "EUR" : "JPY");
        append("EUR");

        assertRefused(Reason.BACK_PRESSURED, () -> append("EUR"), "risk");
        assertThat(read()).hasSize(3);
        ack(6);
        append("EUR");
    }

    @Test
    void whatDoesNotMatchNeverHoldsRetentionBackNorIsAGap() {
        stream.configure(unused -> SMALL_SEGMENTS.withRetainEntries(10).withKeepUnacknowledged(true));
        append(30_000, i -> i == 20_000 ? "EUR" : "JPY");

        keepHouseUntil(store, "all before the match is trimmed", () -> stream.length() == 10_000);

        assertThat(read()).containsExactly(20_001L);
        ack(20_001);
        keepHouseUntil(store, "the rest is trimmed", () -> stream.length() == 10);
        assertThat(group.info().trimmedUnread()).isZero();
    }

    @Test
    void anEntryThatNoGroupWantsCountsAsAcknowledged() {
        append("EUR", "JPY");

        assertThat(stream.delete(id(1), References.ACKED)).isEqualTo(Deletion.REFERENCED);
        assertThat(stream.delete(id(2), References.ACKED)).isEqualTo(Deletion.DELETED);
    }

    @Test
    void aFilterNeedsPatternsAndHasLimits() {
        GroupSettings settings = GroupSettings.defaults();

        assertThatThrownBy(() -> settings.withFilter(KEY)).hasMessageContaining("number of a filter's patterns");
        assertThatThrownBy(() -> settings.withFilter(KEY, "x".repeat(1025))).hasMessageContaining("1024");
    }
}
