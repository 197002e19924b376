package dev.millrace.cli.internal.migrate;

import dev.millrace.StreamId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a long list, whose items start with their IDs, a page at a time. */
final class Pages {
    private static final int MOST_ITEMS = 512;

    private final BiFunction<StreamId, Integer, List<Answer>> itemsAfter;
    private final StreamId last;
    private final Deque<Answer> page = new ArrayDeque<>();
    private StreamId after;
    private int count = 16;

    Pages(StreamId after, StreamId last, BiFunction<StreamId, Integer, List<Answer>> itemsAfter) {
        this.after = after;
        this.last = last;
        this.itemsAfter = itemsAfter;
    }

    /** Empty at the end. */
    List<Answer> nextPage() {
        List<Answer> items = after.compareTo(last) < 0 ? itemsAfter.apply(after, count) : List.of();
        after = items.isEmpty() ? last : items.get(items.size() - 1).get(0).id();
        count = items.size() < count ? items.size() + 1 : Math.min(2 * count, MOST_ITEMS);
        return after.compareTo(last) <= 0
                ? items
                : items.stream()
                        .filter(item -> item.get(0).id().compareTo(last) <= 0)
                        .toList();
    }

    void forEach(Consumer<Answer> visitor) {
        for (List<Answer> items = nextPage(); !items.isEmpty(); items = nextPage()) {
            items.forEach(visitor);
        }
    }

    Digest sum(Function<Answer, Digest> digestOf) {
        Digest sum = Digest.NONE;
        for (List<Answer> items = nextPage(); !items.isEmpty(); items = nextPage()) {
            sum = items.stream().map(digestOf).reduce(sum, Digest::plus);
        }
        return sum;
    }

    private @Nullable Answer peek() {
        if (page.isEmpty()) {
            page.addAll(nextPage());
        }
        return page.peek();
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
            visitor.accept(order <= 0 ? first.page.remove() : null, order >= 0 ? second.page.remove() : null);
        }
    }
}
