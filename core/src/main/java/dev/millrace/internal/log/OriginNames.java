package dev.millrace.internal.log;

import dev.millrace.Name;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.offheap.record.NodeCursor;
import java.util.Objects;
import java.util.Optional;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Names the producers of entries, for one thread. It allocates when it first meets one. */
final class OriginNames {
    private static final int MOST_REMEMBERED = 1 << 16;

    private final Upkeep stream;
    private final Origin origin = new Origin();
    private @Nullable Long2ObjectHashMap<Optional<Name>> names;

    OriginNames(Upkeep stream) {
        this.stream = stream;
    }

    Optional<Name> producerOf(NodeCursor entry) {
        if (!origin.read(entry)) {
            return Optional.empty();
        }
        if (names == null || names.size() > MOST_REMEMBERED) {
            names = new Long2ObjectHashMap<>();
        }
        if (!names.containsKey(origin.producer())) {
            names.put(origin.producer(), stream.producerName(origin.producer()));
        }
        return Objects.requireNonNull(names.get(origin.producer()));
    }

    long numberOf(NodeCursor entry) {
        return producerOf(entry).isEmpty() ? 0 : origin.number() >>> (origin.isStage() ? Origin.OUTPUT_BITS : 0);
    }
}
