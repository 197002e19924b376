package dev.millrace.internal.platform;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The one way in which a caller waits for what another process will do: append, sequence, release or sync. */
public final class Waiter {
    private Waiter() {}

    /** Repeats {@code attempt} until it finds something; empty if the time runs out. It throws on an interrupt. */
    public static <T> Optional<T> await(Duration timeout, Supplier<Optional<T>> attempt) {
        Optional<T> found = attempt.get();
        if (found.isEmpty() && !timeout.isZero()) {
            Patience patience = new Patience(timeout);
            while (found.isEmpty() && patience.await()) {
                found = attempt.get();
            }
        }
        return found;
    }

    /** As {@link #await}, for an attempt that finds any number of things. */
    public static <T> List<T> awaitAny(Duration timeout, Supplier<List<T>> attempt) {
        return await(timeout, () -> Optional.of(attempt.get()).filter(found -> !found.isEmpty()))
                .orElseGet(ArrayList::new);
    }
}
