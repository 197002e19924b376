package dev.millrace.internal.upgrade;

import dev.millrace.Name;
import dev.millrace.Value;
import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.text.ByteArrays;
import dev.millrace.internal.values.ValueStore;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Reads the small values: a chain of records, of which the last for a key counts.
 *
 * <pre>
 * 0      4        8            16           20                   24
 * | link | CRC32C | expires ms | key length | value length or -1 | key | value |
 * </pre>
 */
final class OldValues {
    private static final int SYNCED_OFFSET = 80;
    private static final int FIRST_LINK_OFFSET = 128;
    private static final int KEY_OFFSET = 24;
    private static final int SEALED = -1;

    private OldValues() {}

    static void copy(Staging staging, long id, StoreContext store) {
        Path file = staging.from.resolve("values-" + id);
        try (MappedRegion region = id == 0 ? null : staging.lost.map(FileHeader.VALUES, staging.readOnly, file, id);
                ValueStore values = new ValueStore(store)) {
            if (region != null) {
                UnsafeBuffer old = region.buffer();
                lastPlaces(old, FileHeader.fact(old, 1) != store.incarnation(), file, staging.lost)
                        .forEach((key, place) ->
                                values.compareAndExchange(key, Optional.empty(), valueAt(old, place), 0, 0));
                values.sync();
            }
        }
    }

    /** A file that may be torn ends at the first record that is not whole, if that was never synced. */
    private static Map<Name, Integer> lastPlaces(UnsafeBuffer old, boolean mayBeTorn, Path file, DamageLog lost) {
        Map<Name, Integer> places = new HashMap<>();
        int last = FIRST_LINK_OFFSET;
        long records = 0;
        for (; records < old.capacity() / KEY_OFFSET && isWhole(old, old.getInt(last)); records++) {
            last = old.getInt(last);
            places.put(Name.of(ByteArrays.copyOf(old, last + KEY_OFFSET, old.getInt(last + 16))), last);
        }
        boolean ends = old.getInt(last) == 0 || old.getInt(last) == SEALED;
        if (records < old.getLong(SYNCED_OFFSET) || (!ends && !mayBeTorn)) {
            lost.report(file, last, "the value after this one is missing, or fails its checksum");
        }
        places.values().removeIf(place -> old.getInt(place + 20) < 0);
        return places;
    }

    private static boolean isWhole(UnsafeBuffer old, int place) {
        if (place <= FIRST_LINK_OFFSET || place > old.capacity() - KEY_OFFSET) {
            return false;
        }
        long length = KEY_OFFSET + Integer.toUnsignedLong(old.getInt(place + 16)) + Math.max(0, old.getInt(place + 20));
        return length <= old.capacity() - place
                && old.getInt(place + 4)
                        == Checked.checksum(ByteArrays.copyOf(old, place + 8, (int) length - 8), (int) length - 8);
    }

    private static Optional<Value> valueAt(UnsafeBuffer old, int place) {
        long expires = old.getLong(place + 8);
        return Optional.of(
                Value.of(ByteArrays.copyOf(old, place + KEY_OFFSET + old.getInt(place + 16), old.getInt(place + 20)))
                        .expiringAt(expires == 0 ? null : Instant.ofEpochMilli(expires)));
    }
}
