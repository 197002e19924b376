package dev.millrace.cluster.internal.state;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A stream's idempotency keys, by the cluster's time. */
final class Keys {
    // The producer that was last used comes last, so that those whose keys have all expired are at the front.
    private final Map<Name, LinkedHashMap<Name, StreamId>> producers = new LinkedHashMap<>();

    @Nullable
    StreamId find(AppendRequest.Key key, long expiredUpToMillis) {
        Map<Name, StreamId> keys = producers.get(key.producer());
        StreamId id = keys == null ? null : keys.get(key.value());
        return id == null || isExpired(id, expiredUpToMillis) ? null : id;
    }

    void remember(AppendRequest.Key key, StreamId id, int mostKeys) {
        LinkedHashMap<Name, StreamId> keys =
                Objects.requireNonNullElseGet(producers.remove(key.producer()), LinkedHashMap::new);
        producers.put(key.producer(), keys);
        keys.remove(key.value());
        keys.put(key.value(), id);
        if (keys.size() > mostKeys) {
            keys.remove(keys.keySet().iterator().next());
        }
    }

    void forgetExpired(long expiredUpToMillis) {
        Iterator<LinkedHashMap<Name, StreamId>> oldest = producers.values().iterator();
        while (oldest.hasNext() && oldest.next().values().stream().allMatch(id -> isExpired(id, expiredUpToMillis))) {
            oldest.remove();
        }
    }

    private static boolean isExpired(StreamId id, long upToMillis) {
        return upToMillis >= 0 && Long.compareUnsigned(id.millis(), upToMillis) <= 0;
    }

    void clear() {
        producers.clear();
    }

    void save(PacketWriter snapshot) {
        snapshot.put(producers.values().stream().mapToLong(Map::size).sum());
        producers.forEach((producer, keys) ->
                keys.forEach((key, id) -> snapshot.put(producer).put(key).put(id)));
    }

    void load(PacketReader snapshot) {
        for (int left = snapshot.count(); left > 0; left--) {
            remember(new AppendRequest.Key(snapshot.name(), snapshot.name()), snapshot.id(), Integer.MAX_VALUE);
        }
    }
}
