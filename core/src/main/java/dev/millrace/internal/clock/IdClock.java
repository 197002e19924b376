package dev.millrace.internal.clock;

import dev.millrace.DerivedClock;
import org.agrona.concurrent.EpochClock;
import org.agrona.concurrent.EpochNanoClock;
import org.jspecify.annotations.Nullable;

/** The time for automatic IDs. It reads the store's header, so its caller must keep the store open. Thread-safe. */
public final class IdClock {
    /** In place of a time that is too late to be counted in nanoseconds. */
    public static final long TOO_LATE = -1;

    private final EpochClock clock;
    private final @Nullable GuardedClock system;
    private final @Nullable DerivedClock derived;

    /** There is a {@code system} if {@code clock} is the system's, or is derived from it. */
    IdClock(EpochClock clock, @Nullable GuardedClock system) {
        this.clock = clock;
        this.system = system;
        this.derived = clock instanceof DerivedClock wrapper ? wrapper : null;
    }

    /** Nanoseconds since 1970, or {@link #TOO_LATE}. A clock of milliseconds gives the start of one, so that its IDs count up. */
    public long nanos() {
        GuardedClock exact = exact();
        return exact != null ? exact.nanos() : givenNanos();
    }

    /** A millisecond that the next ID will not be below. */
    public long millis() {
        GuardedClock exact = exact();
        return Math.max(0, exact != null ? IdTime.millisOf(exact.nanos()) : clock.time());
    }

    private @Nullable GuardedClock exact() {
        return derived == null || derived.followsSource() ? system : null;
    }

    private long givenNanos() {
        long nanos = clock instanceof EpochNanoClock fine ? Math.max(0, fine.nanoTime()) : IdTime.nanosOf(millis(), 0);
        return IdTime.fits(IdTime.millisOf(nanos), 0) ? nanos : TOO_LATE;
    }
}
