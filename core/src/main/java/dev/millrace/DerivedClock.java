package dev.millrace;

import org.agrona.concurrent.EpochClock;

/**
 * A clock that takes its time from another. A store puts its clock guard between the two, and turns it on by default
 * if the source is the system's clock.
 */
public interface DerivedClock extends EpochClock {
    /** The clock that this one reads. */
    EpochClock source();

    /** A clock like this one that reads {@code source}. */
    EpochClock withSource(EpochClock source);

    /** Whether this thread would now get the source's time unchanged. Only then do IDs have the system clock's nanoseconds. */
    default boolean followsSource() {
        return false;
    }
}
