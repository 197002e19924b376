package dev.millrace.internal.settings;

import dev.millrace.internal.text.Checks;
import java.time.Duration;
import java.util.Optional;

/** Which values an option takes. */
public interface Check<V> {
    /** Returns the value to keep, or throws an {@code IllegalArgumentException} that names the option. */
    V apply(String name, V value);

    static Check<Integer> between(int least, int most) {
        return (name, value) -> Checks.between(name, value, least, most);
    }

    static Check<Long> atLeast(long least) {
        return (name, value) -> Checks.atLeast(name, value, least);
    }

    static Check<Duration> notNegative() {
        return (name, value) -> {
            Checks.millis(name, value);
            return value;
        };
    }

    /** Rounds down to what can be stored, so that settings equal themselves when they are read back. */
    static Check<Duration> wholeMillis() {
        return (name, value) -> Duration.ofMillis(Checks.millis(name, value));
    }

    static <V> Check<Optional<V>> ifPresent(Check<V> check) {
        return (name, value) -> value.isEmpty() ? value : Optional.of(check.apply(name, value.get()));
    }
}
