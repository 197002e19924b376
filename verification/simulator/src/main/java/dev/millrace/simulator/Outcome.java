package dev.millrace.simulator;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a trial went.
 *
 * @param places in a trial without a fault, a hash of the code that took each of the first actor's steps
 * @param fingerprint a hash of who ran at each point; a replay has the same
 * @param history each operation and fault, in order
 * @param failure the promise that was broken; null if none was
 */
public record Outcome(
        Trial trial,
        int actors,
        List<Integer> places,
        int deaths,
        int pauses,
        int powerLosses,
        long fingerprint,
        List<String> history,
        @Nullable Throwable failure) {

    /** The failure and the command that replays it. */
    public String summary() {
        return "%s%n  replay: bin/simulate --replay %s".formatted(failure, trial);
    }
}
