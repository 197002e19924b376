package dev.millrace.internal.store.housekeeping;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PaceTest {
    private static final long MS = 1_000_000;

    @Test
    void itSleepsForAQuarterOfTheTimeBetweenRequests() {
        Pace pace = new Pace(0);
        pace.worked(200 * MS);
        pace.worked(400 * MS);
        assertThat(pace.sleepNs(400 * MS)).isEqualTo(50 * MS);
        assertThat(pace.sleepNs(800 * MS)).as("or of the silence since").isEqualTo(100 * MS);
        assertThat(pace.sleepNs(60_000 * MS)).isEqualTo(250 * MS);
    }

    @Test
    void aBurstAfterASilenceIsExpectedToComeAsFastAsTheLast() {
        Pace pace = new Pace(0);
        pace.worked(20 * MS);
        pace.worked(60_000 * MS);
        assertThat(pace.sleepNs(60_000 * MS)).isEqualTo(5 * MS);

        pace.hurry(70_000 * MS);
        assertThat(pace.sleepNs(70_000 * MS)).isEqualTo(MS);
    }
}
