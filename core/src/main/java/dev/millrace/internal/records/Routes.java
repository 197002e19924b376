package dev.millrace.internal.records;

import dev.millrace.EntryView;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A handler for each type name. Immutable. */
public final class Routes<H> {
    private record Route<H>(Class<?> type, H handler) {}

    // The names are interned, as a shape's constants are, so a look-up ends at a cached hash and one ==.
    private final HashMap<String, Route<H>> byName;
    private final @Nullable H fallback;

    private Routes(Map<String, Route<H>> byName, @Nullable H fallback) {
        this.byName = new HashMap<>(byName);
        this.fallback = fallback;
    }

    public static <H> Routes<H> none() {
        return new Routes<>(Map.of(), null);
    }

    public Routes<H> with(RecordCodec<?> codec, H handler) {
        Routes<H> more = new Routes<>(byName, fallback);
        Route<H> earlier = more.byName.put(codec.typeName(), new Route<>(codec.type(), handler));
        if (earlier != null) {
            throw new IllegalArgumentException(
                    "%s and %s both have the type name '%s'. List a class once, and tell two apart with @TypeName."
                            .formatted(earlier.type().getName(), codec.type().getName(), codec.typeName()));
        }
        return more;
    }

    public Routes<H> otherwise(H handler) {
        return new Routes<>(byName, handler);
    }

    public Optional<H> fallback() {
        return Optional.ofNullable(fallback);
    }

    public H handlerOf(EntryView entry) {
        Route<H> route = byName.get(RecordCodec.typeNameOf(entry));
        if (route != null) {
            return route.handler();
        }
        if (fallback == null) {
            throw new IllegalArgumentException(
                    "%s, and has no handler. Add one with on(...), or take all the rest with otherwise(...)."
                            .formatted(RecordCodec.describe(entry)));
        }
        return fallback;
    }
}
