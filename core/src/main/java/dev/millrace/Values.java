package dev.millrace;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Small values by key, such as the marks of an idempotent consumer. Each change is atomic across processes and across a cluster, and as
 * durable as an entry. No process can hold another up, but by a transaction that names the key.
 * A store keeps at least 256 MiB of them, counting 32 bytes more for
 * each. Thread-safe; it allocates.
 */
public interface Values {
    /** In a cluster it reads this machine's copy, which may be a moment behind the others. */
    Optional<Value> get(Name key);

    /** Replaces a value by what {@code change} makes of it, where empty is absent, and returns the one before. It may call {@code change} again. */
    Optional<Value> getAndUpdate(Name key, UnaryOperator<Optional<Value>> change);

    /** True for just one of the callers that race for a key. */
    default boolean setIfAbsent(Name key, Value value) {
        return getAndUpdate(key, present -> present.or(() -> Optional.of(value)))
                .isEmpty();
    }

    /** False if it was absent. */
    default boolean remove(Name key) {
        return getAndUpdate(key, present -> Optional.empty()).isPresent();
    }

    /** In no order. */
    List<Name> keys();

    /** How many there are. It looks at each. */
    long count();

    /**
     * Adds about {@code count} keys to {@code found}, perhaps none, and returns the cursor for the next call. A walk starts and ends with 0.
     * It meets each key once that is there throughout. Cursors are below 2<sup>32</sup>, and hold for this store only.
     */
    long scan(long cursor, int count, Collection<Name> found);

    /** A hint for a thread that serves others: whether a change would now wait for a new file, a transaction or a cluster. */
    boolean changeWouldWait();
}
