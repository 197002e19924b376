package dev.millrace.internal.append.request;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The idempotency keys that a stream remembers: each producer's latest, until they expire. For one thread at a time. */
public final class RecentKeys {
    private static final int PURGE_EVERY = 100_000;

    /** The entry that had a key. */
    public record Use(long ordinal, StreamId id) {}

    private final Map<Name, LinkedHashMap<Name, Use>> producers = new HashMap<>();
    private int sincePurge;
    private long bytes;

    /** Whether this change of settings makes a stream forget its keys, as it does in Redis. */
    public static boolean areForgottenBy(StreamSettings before, StreamSettings after) {
        return after.idempotenceKeys() != before.idempotenceKeys()
                || !after.idempotenceWindow().equals(before.idempotenceWindow());
    }

    /** Tells the keys that have expired by this time. */
    public static Predicate<Use> expiry(StreamSettings settings, long nowMillis) {
        long oldest = nowMillis - settings.idempotenceWindow().toMillis();
        return use -> oldest >= 0 && Long.compareUnsigned(use.id.millis(), oldest) <= 0;
    }

    public @Nullable StreamId find(AppendRequest.Key key, Predicate<Use> expired) {
        // The oldest go first in any case, so when this happens changes no answer.
        if (sincePurge > PURGE_EVERY) {
            forget(expired);
        }
        Map<Name, Use> keys = producers.get(key.producer());
        Use use = keys == null ? null : keys.get(key.value());
        return use == null || expired.test(use) ? null : use.id;
    }

    public void remember(AppendRequest.Key key, Use use, int mostKeys) {
        LinkedHashMap<Name, Use> keys = producers.computeIfAbsent(key.producer(), absent -> new LinkedHashMap<>());
        sincePurge++;
        bytes += keys.remove(key.value()) == null ? KeyFile.mostBytesOf(key) : 0;
        keys.put(key.value(), use);
        for (Iterator<Name> oldest = keys.keySet().iterator(); keys.size() > mostKeys; oldest.remove()) {
            bytes -= KeyFile.mostBytesOf(new AppendRequest.Key(key.producer(), oldest.next()));
        }
    }

    public void forget(Predicate<Use> which) {
        producers.values().forEach(keys -> keys.values().removeIf(which));
        producers.values().removeIf(Map::isEmpty);
        sincePurge = 0;
        bytes = 0;
        forEach((key, use) -> bytes += KeyFile.mostBytesOf(key));
    }

    /** Each producer's come oldest first. */
    public void forEach(BiConsumer<AppendRequest.Key, Use> action) {
        producers.forEach((producer, keys) ->
                keys.forEach((key, use) -> action.accept(new AppendRequest.Key(producer, key), use)));
    }

    public long count() {
        return producers.values().stream().mapToLong(Map::size).sum();
    }

    long producerCount() {
        return producers.size();
    }

    /** At least what saving them would take. */
    long bytes() {
        return bytes;
    }
}
