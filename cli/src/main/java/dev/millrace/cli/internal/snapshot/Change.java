package dev.millrace.cli.internal.snapshot;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Two snapshots of one thing, and the time between them. */
public record Change<T>(T before, T now, double seconds) {
    public static Change<StoreSnapshot> between(StoreSnapshot before, StoreSnapshot now) {
        return new Change<>(before, now, Math.max(1, now.takenAtNs() - before.takenAtNs()) / 1e9);
    }

    /** Watches a store for {@code interval}. */
    public static Change<StoreSnapshot> over(Duration interval, StreamStore store) throws InterruptedException {
        StoreSnapshot before = StoreSnapshot.of(store);
        Thread.sleep(interval.toMillis());
        return between(before, StoreSnapshot.of(store));
    }

    public static List<Change<StreamSnapshot>> streams(Change<StoreSnapshot> store) {
        return store.parts(StoreSnapshot::streams, StreamSnapshot::name);
    }

    public static List<Change<GroupSnapshot>> groups(Change<StreamSnapshot> stream) {
        return stream.parts(StreamSnapshot::groups, GroupSnapshot::name);
    }

    public static List<Change<ReaderSnapshot>> readers(Change<StreamSnapshot> stream) {
        return stream.parts(StreamSnapshot::readers, ReaderSnapshot::name);
    }

    /** The changes of the parts that exist now. A new part counts as unchanged. */
    public <P> List<Change<P>> parts(Function<T, List<P>> parts, Function<P, Name> name) {
        Map<Name, P> earlier = new HashMap<>();
        parts.apply(before).forEach(part -> earlier.put(name.apply(part), part));
        return parts.apply(now).stream()
                .map(part -> new Change<>(earlier.getOrDefault(name.apply(part), part), part, seconds))
                .toList();
    }

    public long growth(ToLongFunction<T> figure) {
        return figure.applyAsLong(now) - figure.applyAsLong(before);
    }

    /** A counter's rise in a second. One that fell, because it was rewound or made anew, gives 0. */
    public long perSecond(ToLongFunction<T> counter) {
        return Math.round(Math.max(0, growth(counter)) / seconds);
    }
}
