package dev.millrace.cli.internal.migrate;

import dev.millrace.Name;
import dev.millrace.StreamId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a long list, whose items start with their IDs, a page at a time. */
final class Pages {
    private static final int MOST_ITEMS = 2048;
    private static final long ENOUGH_BYTES = 4 << 20;

    private final Side side;
    private final List<Object> command;
    private final boolean namesCount;
    private final StreamId last;
    private final Deque<Answer> page = new ArrayDeque<>();
    private StreamId after;
    private int count = 4;
    private boolean ended;

    private Pages(Side side, List<Object> command, boolean namesCount, StreamId after, StreamId last) {
        this.side = side;
        this.command = command;
        this.namesCount = namesCount;
        this.after = after;
        this.last = last;
    }

    /** Each is an ID and its fields. */
    static Pages ofEntries(Side side, Name key, StreamId after, StreamId last) {
        return new Pages(side, List.of("XRANGE", key), true, after, last);
    }

    /** Each is an ID, its owner, its idle time and its deliveries. */
    static Pages ofPending(Side side, Name key, Name group, StreamId after) {
        return new Pages(side, List.of("XPENDING", key, group), false, after, StreamId.MAX);
    }

    @Nullable
    Answer peek() {
        if (page.isEmpty() && !ended && after.compareTo(last) < 0) {
            page.addAll(side.run(Stream.of(
                                    command,
                                    List.of(after.next(), last),
                                    namesCount ? List.of("COUNT", count) : List.of(count))
                            .flatMap(List::stream)
                            .toArray())
                    .items());
            ended = page.size() < count;
            after = page.isEmpty() ? after : page.getLast().get(0).id();
            long bytes = namesCount
                    ? page.stream()
                            .flatMap(entry -> entry.get(1).items().stream())
                            .mapToLong(word -> word.name().toBytes().length)
                            .sum()
                    : 0;
            count = bytes > ENOUGH_BYTES ? Math.max(1, count / 2) : Math.min(2 * count, MOST_ITEMS);
        }
        return page.peek();
    }

    @Nullable
    Answer next() {
        return peek() == null ? null : page.remove();
    }

    /** Walks two lists together. Each call of {@code visitor} has the items with one ID, of which one may be null. */
    static void zip(Pages first, Pages second, BiConsumer<@Nullable Answer, @Nullable Answer> visitor) {
        for (Answer one = first.peek(), other = second.peek();
                one != null || other != null;
                one = first.peek(), other = second.peek()) {
            int order = one == null
                    ? 1
                    : other == null
                            ? -1
                            : one.get(0).equals(other.get(0))
                                    ? 0
                                    : one.get(0).id().compareTo(other.get(0).id());
            visitor.accept(order <= 0 ? first.next() : null, order >= 0 ? second.next() : null);
        }
    }
}
