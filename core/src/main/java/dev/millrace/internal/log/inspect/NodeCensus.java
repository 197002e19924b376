package dev.millrace.internal.log.inspect;

import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.file.Tombstones;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Counts a log's nodes from its indexes. Each count goes on from the last, so it costs what has changed. Thread-safe. */
public final class NodeCensus {
    /** Listpack nodes, and nodes of the radix trees. */
    public record Counts(long nodes, long inIndexes) {}

    private record Emptied(long tombstones, long nodes) {}

    private final StreamLog log;
    private final Finger head = new Finger();
    private final Finger tail = new Finger();

    // By a segment's rank. The first has running sums of the segments before it.
    private final NavigableMap<Long, Counts> before = new TreeMap<>();
    private final NavigableMap<Long, Emptied> emptied = new TreeMap<>();

    public NodeCensus(StreamLog log) {
        this.log = log;
    }

    /** The listpack nodes that hold a live entry, and the nodes of their trees, or 1 if there are none. */
    public synchronized Counts count(long last) {
        long first = LiveEntries.nextUndeleted(log, log.firstLive());
        try (Segment oldest = log.segments().pinHolding(first);
                Segment newest = log.segments().pinHolding(last)) {
            if (Math.max(first, oldest.firstOrdinal()) > last) {
                return new Counts(0, 1);
            }
            before.headMap(oldest.rank()).clear();
            emptied.headMap(oldest.rank()).clear();
            Counts from = before.computeIfAbsent(oldest.rank(), rank -> new Counts(0, 0));
            Counts to = sumBefore(newest.rank());
            long nodes = to.nodes + tail.nodesUpTo(newest, last) - from.nodes - head.nodesUpTo(oldest, first) + 1;
            return new Counts(
                    nodes - emptiedBetween(first, last, newest.rank()),
                    to.inIndexes + newest.index().nodeCount() - from.inIndexes);
        }
    }

    private Counts sumBefore(long end) {
        for (long rank = before.lastKey(); rank < end; rank++) {
            Counts sum = before.lastEntry().getValue();
            try (Segment segment = log.segments().pinFrom(rank)) {
                long nodes = segment.index().nodeCount() == 0 ? 0 : tail.nodesUpTo(segment, Long.MAX_VALUE);
                before.put(
                        rank + 1,
                        new Counts(
                                sum.nodes + nodes,
                                sum.inIndexes + segment.index().nodeCount()));
            }
        }
        return before.floorEntry(end).getValue();
    }

    /** The nodes whose entries have all been deleted. A segment between the ends is read again only if it has more tombstones. */
    private long emptiedBetween(long first, long last, long lastRank) {
        if (log.control().deletions().highestTombstone() < first) {
            return 0;
        }
        long nodes = 0;
        for (long rank : log.census().ranks().filter(before::containsKey).toArray()) {
            long tombstones = log.census().between(rank, rank);
            Emptied known = emptied.get(rank);
            if (known == null || known.tombstones != tombstones || rank == before.firstKey()) {
                known = new Emptied(tombstones, emptiedIn(rank, first, last));
            }
            if (rank < lastRank) {
                emptied.put(rank, known);
            }
            nodes += known.nodes;
        }
        return nodes;
    }

    private long emptiedIn(long rank, long first, long last) {
        try (Segment segment = log.segments().pinFrom(rank)) {
            Tombstones deleted = segment.tombstones();
            long base = segment.firstOrdinal();
            long size = Math.min(last + 1, LiveEntries.endOf(log, segment)) - base;
            long nodes = 0;
            for (long from = deleted.nextSet(Math.max(0, first - base), size); from < size; ) {
                long end = deleted.nextClear(from);
                // The last node that starts in a run of tombstones, or just after it, has the entry that follows.
                nodes +=
                        end >= size ? startsIn(segment, from, size - 1) : Math.max(0, startsIn(segment, from, end) - 1);
                from = deleted.nextSet(end, size);
            }
            return nodes;
        }
    }

    /** How many nodes start at these places among a segment's entries, both included. */
    private static long startsIn(Segment segment, long from, long to) {
        long starts = 0;
        for (long place = to; place >= from && (place = startOf(segment, place)) >= from; place--) {
            starts++;
        }
        return starts;
    }

    // The first node may have yet to be indexed.
    private static long startOf(Segment segment, long place) {
        return Math.min(place, Math.max(0, segment.findNode(place)) >>> Integer.SIZE);
    }

    /** Remembers how many nodes start before one place in one segment. */
    private static final class Finger {
        private long rank = -1;
        private long next;
        private long nodes;

        long nodesUpTo(Segment segment, long ordinal) {
            long start = startOf(segment, Math.max(0, ordinal - segment.firstOrdinal()));
            if (segment.rank() != rank || start < next - 1) {
                rank = segment.rank();
                next = nodes = 0;
            }
            nodes += startsIn(segment, next, start);
            next = start + 1;
            return nodes;
        }
    }
}
