package dev.millrace.internal.threads;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** The one way in which a caller waits for what another process will do: append, sequence, release or sync. */
public final class Waiter {
    private Waiter() {}

    /** Repeats {@code attempt} until it finds something; empty if the time runs out. It throws on an interrupt. */
    public static <T> Optional<T> await(Duration timeout, Supplier<Optional<T>> attempt) {
        return await(timeout, Patience.pausing(Patience.backoff()), attempt);
    }

    /** As above, with {@code pause} between attempts.  */
    public static <T> Optional<T> await(Duration timeout, Patience.Pause pause, Supplier<Optional<T>> attempt) {
        Optional<T> found = attempt.get();
        if (found.isEmpty() && !timeout.isZero()) {
            Patience patience = new Patience(timeout, pause);
            while (found.isEmpty() && patience.await()) {
                found = attempt.get();
            }
        }
        return found;
    }
}
