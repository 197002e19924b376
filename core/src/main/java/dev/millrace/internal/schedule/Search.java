package dev.millrace.internal.schedule;

import java.util.Comparator;
import java.util.PriorityQueue;

/**
 * Finds the entries that are due first. For one thread.
 *
 * <p>Each node of a page's tree has a lower bound on the due times below it, which starts at 0. Once all of a node's slots are
 * filled, its entries can only go, so a bound that was ever true stays true. Any search may therefore store what it found, in
 * any order, and adding or cancelling touches no bound. A taken entry may come back, so no bound rises past it.
 */
final class Search {
    private record Found(long dueMillis, long position) implements Comparable<Found> {
        @Override
        public int compareTo(Found other) {
            return dueMillis != other.dueMillis
                    ? Long.compare(dueMillis, other.dueMillis)
                    : Long.compare(position, other.position);
        }
    }

    private final int wanted;
    private final boolean raisesBounds;
    // The latest first. A search for one entry does without, and so allocates nothing.
    private final PriorityQueue<Found> found = new PriorityQueue<>(Comparator.reverseOrder());

    // Only what comes before this is of interest.
    private long limitMillis;
    private long limitPosition;

    Search(int wanted, boolean raisesBounds) {
        this.wanted = wanted;
        this.raisesBounds = raisesBounds;
    }

    /** Looks among the entries that are due by this time. Returns a time before which none at all is due. */
    long run(Pages pages, long dueByMillis) {
        limitMillis = Math.min(dueByMillis, QueueWords.NEVER - 1);
        limitPosition = Long.MAX_VALUE;
        int likeliest = 0;
        for (int index = 1; index < pages.all.length; index++) {
            likeliest = pages.all[index].bound(1) < pages.all[likeliest].bound(1) ? index : likeliest;
        }
        long lowest = QueueWords.NEVER;
        for (int turn = 0; turn < pages.all.length; turn++) {
            int index = (likeliest + turn) % pages.all.length;
            TimerPage page = pages.all[index];
            lowest = Math.min(
                    lowest, visit(page, page.end(), 1, Pages.positionOf(index, 0), page.leaves * TimerPage.LEAF_SLOTS));
        }
        return lowest;
    }

    /** After a search for one entry: its position, or NONE. */
    long position() {
        return limitPosition == Long.MAX_VALUE ? Pages.NONE : limitPosition;
    }

    long[] positions() {
        return wanted == 1 && position() != Pages.NONE
                ? new long[] {position()}
                : found.stream().sorted().mapToLong(Found::position).toArray();
    }

    private long visit(TimerPage page, int end, int node, long from, int slots) {
        int filled = TimerPage.countOf(end) - Pages.slotOf(from);
        long bound = filled <= 0 ? QueueWords.NEVER : page.bound(node);
        if (!isOfInterest(bound, from)) {
            return bound;
        }
        long lowest;
        if (slots == TimerPage.LEAF_SLOTS) {
            lowest = visitLeaf(page, from, Math.min(slots, filled));
        } else {
            int half = slots / 2;
            int first = page.bound(2 * node + 1) < page.bound(2 * node) ? 1 : 0;
            int second = 1 - first;
            lowest = Math.min(
                    visit(page, end, 2 * node + first, from + (long) first * half, half),
                    visit(page, end, 2 * node + second, from + (long) second * half, half));
        }
        if (lowest > bound && raisesBounds && (filled >= slots || TimerPage.isClosed(end))) {
            page.setBound(node, lowest);
        }
        return Math.max(bound, lowest);
    }

    private long visitLeaf(TimerPage page, long from, int slots) {
        long lowest = QueueWords.NEVER;
        for (long position = from; position < from + slots; position++) {
            long fate = page.fate(Pages.slotOf(position));
            if (Fate.kind(fate) == Fate.WAITING) {
                lowest = Math.min(lowest, Fate.value(fate));
                offer(Fate.value(fate), position);
            } else if (Fate.kind(fate) == Fate.TAKEN) {
                lowest = 0;
            }
        }
        return lowest;
    }

    private boolean isOfInterest(long dueMillis, long position) {
        return dueMillis < limitMillis || (dueMillis == limitMillis && position < limitPosition);
    }

    private void offer(long dueMillis, long position) {
        if (!isOfInterest(dueMillis, position)) {
            return;
        }
        if (wanted == 1) {
            limitMillis = dueMillis;
            limitPosition = position;
            return;
        }
        if (found.size() == wanted) {
            found.remove();
        }
        found.add(new Found(dueMillis, position));
        if (found.size() == wanted) {
            limitMillis = found.element().dueMillis;
            limitPosition = found.element().position;
        }
    }
}
