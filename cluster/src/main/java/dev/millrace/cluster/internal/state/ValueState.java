package dev.millrace.cluster.internal.state;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Value;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The cluster's small values, which expire by its time. */
final class ValueState {
    private static final long MOST_BYTES = 64 << 20;
    private static final int BYTES_AROUND_EACH = 24;

    private record Expiry(Instant time, Name key) {}

    private final Map<Name, Value> values = new LinkedHashMap<>();
    private final NavigableSet<Expiry> expiries =
            new TreeSet<>(Comparator.comparing(Expiry::time).thenComparing(Expiry::key));
    private long bytes;

    Optional<Value> get(Name key, long nowMillis) {
        return Optional.ofNullable(values.get(key)).filter(value -> isLive(value, nowMillis));
    }

    private static boolean isLive(Value value, long nowMillis) {
        return value.expiresAt().map(time -> time.toEpochMilli() > nowMillis).orElse(true);
    }

    Optional<Value> exchange(PacketReader command, long nowMillis) {
        Name key = command.name();
        Optional<Value> expected = command.value();
        Optional<Value> next = command.value();
        Catalogue.checkName(key);
        while (!expiries.isEmpty() && expiries.first().time.toEpochMilli() <= nowMillis) {
            put(expiries.first().key, null);
        }
        Optional<Value> present = get(key, nowMillis);
        if (present.equals(expected)) {
            long growth = sizeOf(key, next.orElse(null)) - sizeOf(key, present.orElse(null));
            if (growth > 0 && bytes > MOST_BYTES) {
                throw new MillraceException(
                        MillraceException.Reason.TOO_LARGE,
                        "A cluster holds 64 MiB of small values, and has that. Delete some, or give them a shorter life.");
            }
            put(key, next.orElse(null));
        }
        return present;
    }

    private static long sizeOf(Name key, @Nullable Value value) {
        return value == null ? 0 : (long) BYTES_AROUND_EACH + key.toBytes().length + value.bytes().length;
    }

    void put(Name key, @Nullable Value value) {
        Value before = value == null ? values.remove(key) : values.put(key, value);
        bytes += sizeOf(key, value) - sizeOf(key, before);
        Optional.ofNullable(before).flatMap(Value::expiresAt).ifPresent(time -> expiries.remove(new Expiry(time, key)));
        Optional.ofNullable(value).flatMap(Value::expiresAt).ifPresent(time -> expiries.add(new Expiry(time, key)));
    }

    PacketWriter list(PacketWriter packet, long nowMillis) {
        values.forEach((key, value) -> {
            if (isLive(value, nowMillis)) {
                packet.put(key).put(Optional.of(value));
            }
        });
        return packet;
    }

    void save(PacketWriter snapshot) {
        snapshot.put(list(new PacketWriter(), 0).toBytes());
    }

    void load(PacketReader snapshot) {
        for (PacketReader saved = snapshot.part(); saved.hasMore(); ) {
            put(saved.name(), saved.value().orElse(null));
        }
    }
}
