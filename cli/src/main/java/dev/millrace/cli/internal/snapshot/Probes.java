package dev.millrace.cli.internal.snapshot;

import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The looks at a changing store that several snapshots take. */
final class Probes {
    private static final long EARLIEST_CLOCK_MILLIS =
            Instant.parse("2000-01-01T00:00:00Z").toEpochMilli();
    private static final long CLOCK_SKEW_MILLIS = Duration.ofDays(1).toMillis();

    private Probes() {}

    /** Describes each item, leaving out those that are deleted meanwhile. */
    static <T, R> List<R> surviving(List<T> items, Function<T, Optional<R>> describe) {
        List<R> described = new ArrayList<>();
        for (T item : items) {
            try {
                describe.apply(item).ifPresent(described::add);
            } catch (MillraceException e) {
                if (e.reason() != MillraceException.Reason.DELETED) {
                    throw e;
                }
            }
        }
        return List.copyOf(described);
    }

    /** How many entries were once ahead of the oldest that is left. */
    static long removedFromStart(MappedStream stream) {
        AtomicLong removed = new AtomicLong(stream.lastOrdinal());
        stream.range(StreamId.MIN, StreamId.MAX, 1, entry -> removed.set(entry.ordinal() - 1));
        return removed.get();
    }

    /** The ID of the first entry that a group or a reader has still to read; null if there is none. */
    static @Nullable StreamId nextUnread(MappedStream stream, StreamId lastRead, long lag) {
        List<StreamId> next = new ArrayList<>();
        if (lag > 0 && !lastRead.equals(StreamId.MAX)) {
            stream.range(lastRead.next(), StreamId.MAX, 1, entry -> next.add(entry.id()));
        }
        return next.isEmpty() ? null : next.get(0);
    }

    /** Zero for no entry, and empty for a chosen ID such as 1-0, which would otherwise pass for a time in 1970. */
    static OptionalLong ageOf(@Nullable StreamId id, long takenAtMillis) {
        if (id == null) {
            return OptionalLong.of(0);
        }
        return id.millis() >= EARLIEST_CLOCK_MILLIS && id.millis() <= takenAtMillis + CLOCK_SKEW_MILLIS
                ? OptionalLong.of(Math.max(0, takenAtMillis - id.millis()))
                : OptionalLong.empty();
    }
}
