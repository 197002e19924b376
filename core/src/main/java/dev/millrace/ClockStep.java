package dev.millrace;

import java.time.Duration;
import java.time.Instant;

/**
 * A large, sudden change of the wall clock that the clock guard has met.
 *
 * @param at when it was first seen, by the store's time
 * @param size negative for a step back
 */
public record ClockStep(Instant at, Duration size, Status status) {
    /** What has become of a step. */
    public enum Status {
        /** It has not lasted a minute yet, so the store follows the monotonic clock. */
        DOUBTED,
        /** The wall clock came back, and the store never followed it. */
        UNDONE,
        /** It lasted, and the store has followed it. */
        BELIEVED
    }
}
