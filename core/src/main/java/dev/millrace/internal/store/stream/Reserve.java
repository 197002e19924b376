package dev.millrace.internal.store.stream;

import dev.millrace.MillraceException;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.files.Space;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.pending.SpareChunks;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.Mappings;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.threads.ChoreQueue;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.stream.LongStream;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/** Makes a stream's files long before they are needed, and maps those that any process has made. Thread-safe. */
public final class Reserve {
    // Half of what a process keeps mapped of one log.
    private static final int MOST_SEGMENTS = 2048;
    private static final int GUESSED_ENTRY_BYTES = 64;

    private record Step(long bytes, Runnable make) {}

    private final StoreParts store;
    private final StreamLog log;
    private final Groups groups;
    private final ChoreQueue.Chore toppingUp;

    // The syncer's own.
    private @Nullable LogEnd stillAt;
    private long toppedUpFor = -1;
    private Deque<Step> steps = new ArrayDeque<>();
    private long mappedFor;
    private long mappedThrough;
    private boolean mappedForWriting;

    /** {@code owner} keeps the stream mapped. */
    public Reserve(StoreParts store, StreamParts stream, RefCounted owner) {
        this.store = store;
        this.log = stream.log();
        this.groups = stream.groups();
        this.toppingUp = store.context().slowChores().chore(owner, this::topUp);
    }

    public static long roomAhead(StreamLog log) {
        return Arrays.stream(roomsAhead(log, log.end())).sum();
    }

    public static boolean isOwed(StreamLog log) {
        return log.settings().reserveBytes() > 0
                && roomAhead(log) < log.settings().reserveBytes();
    }

    /** The room in the last segment, and in each that has been made after it. */
    private static long[] roomsAhead(StreamLog log, LogEnd end) {
        LongStream sizes = LongStream.iterate(end.segment(), rank -> rank + 1)
                .map(rank -> log.store().disk().size(log.segments().fileOf(rank)))
                .takeWhile(size -> size > 0);
        long[] rooms = sizes.map(Reserve::roomIn).toArray();
        if (rooms.length > 0) {
            rooms[0] = Math.max(0, rooms[0] - end.offset());
        }
        return rooms;
    }

    // The rest is ample for the tombstones and the index, at the default size of a node.
    private static long roomIn(long segmentBytes) {
        return segmentBytes - segmentBytes / 16;
    }

    public void makeNow(long bytes) {
        long most = MOST_SEGMENTS * roomIn(segmentBytes());
        if (bytes > most) {
            throw new IllegalArgumentException(
                    "Cannot reserve %d bytes for %s: %d segments of %d bytes hold %d. Reserve less, or raise maxSegmentBytes and any retainBytes."
                            .formatted(bytes, log.description(), MOST_SEGMENTS, segmentBytes(), most));
        }
        Deque<Step> plan = plan(bytes);
        long needed = plan.stream().mapToLong(Step::bytes).sum();
        if (needed > 0 && needed > store.context().space().roomForEntries()) {
            throw store.context().space().full(needed);
        }

        plan.forEach(step -> step.make.run());
        groups.forEach(group -> group.chunks().prepareGates());
        for (long rank = log.tailSegment(); log.readAhead().map(rank) > 0; rank++) {
            log.supply().touchIfLasting(rank);
        }
    }

    private int segmentBytes() {
        return (int) Math.max(Segment.SMALLEST_BYTES, log.supply().largestSegment() & -MappedRegion.PAGE_BYTES);
    }

    private Deque<Step> plan(long bytes) {
        Deque<Step> plan = new ArrayDeque<>();
        LogEnd end = log.end();
        long[] rooms = roomsAhead(log, end);
        int capacity = segmentBytes();
        long room = Arrays.stream(rooms).sum();
        for (int ahead = rooms.length; room < bytes && ahead <= MOST_SEGMENTS; ahead++, room += roomIn(capacity)) {
            long rank = end.segment() + ahead;
            plan.add(new Step(capacity, () -> log.supply().reserve(rank, capacity)));
        }
        long entryBytes =
                end.lastOrdinal() == 0 ? GUESSED_ENTRY_BYTES : Math.max(1, end.logBytes() / end.lastOrdinal());
        long entries = Math.min(bytes, room) / entryBytes;
        if (entries > 0) {
            groups.forEach(group -> planChunks(plan, group, end.lastOrdinal() + entries));
        }
        return plan;
    }

    private void planChunks(Deque<Step> plan, GroupFiles group, long lastOrdinal) {
        long first =
                PendingChunk.rankOf(Math.max(CursorWord.ordinal(group.control().cursor()), log.firstLive()));
        group.chunks().spares().deleteBelow(first);
        long[] spare = group.chunks().spares().ranks();
        LongArrayList linked = group.chunks().ranks();
        long serial = group.serial();
        LongStream.rangeClosed(first, PendingChunk.rankOf(lastOrdinal))
                .filter(rank -> Arrays.binarySearch(spare, rank) < 0 && !linked.containsLong(rank))
                .forEach(rank -> plan.add(new Step(SpareChunks.bytesOf(rank), () -> makeSpare(serial, rank))));
    }

    private void makeSpare(long serial, long rank) {
        try (GroupFiles group = groups.pin(serial)) {
            try {
                if (group != null) {
                    group.chunks().spares().make(rank);
                }
            } catch (MillraceException e) {
                if (group != null && !group.isDeleted()) {
                    throw e;
                }
            }
        }
    }

    /** On the syncer: starts to top the reserve up if the settings ask for one, and nothing was appended since the last call. */
    void everySecond() {
        long bytes = log.settings().reserveBytes();
        if (bytes == 0 || store.context().isReadOnly()) {
            stillAt = null;
            return;
        }
        LogEnd end = stillAt;
        if (end == null || !log.stillEndsAt(end)) {
            stillAt = log.end();
            steps.clear();
        } else if (situation(end) != toppedUpFor
                && steps.isEmpty()
                && !store.context().space().isShort()
                && !log.isWrittenElsewhere()) {
            steps = plan(bytes);
            toppingUp.request();
        }
    }

    private long situation(LogEnd end) {
        return end.lastOrdinal()
                + log.control().settingsVersion()
                + store.catalogue().version();
    }

    /** A file at a time, so that it stops as soon as trading starts. */
    private boolean topUp() {
        LogEnd end = stillAt;
        Space space = store.context().space();
        Step step = steps.poll();
        if (end == null
                || log.isDeleted()
                || !log.stillEndsAt(end)
                || (step != null && space.wouldBeShortWith(step.bytes))) {
            steps.clear();
            return false;
        }
        if (step == null) {
            toppedUpFor = situation(end);
            return false;
        }
        Deque<Step> rest = steps;
        // If it throws, the next round plans afresh.
        steps = new ArrayDeque<>();
        step.make.run();
        steps = rest;
        return true;
    }

    /** On the syncer: maps one more reserved segment, if this process uses the log. Returns whether there may be more. */
    boolean mapNext() {
        long reservations = log.control().hints().reservations();
        boolean writes = log.writesHere();
        if (writes && !mappedForWriting && reservations != 0) {
            mappedForWriting = true;
            mappedFor = 0;
            mappedThrough = 0;
        }
        if (reservations == mappedFor || !log.isInUse() || Mappings.areCrowded()) {
            return false;
        }
        long rank = Math.max(mappedThrough, log.tailSegment()) + 1;
        if (log.readAhead().map(rank) == 0) {
            mappedFor = reservations;
            return false;
        }
        if (writes) {
            log.supply().touchIfLasting(rank);
        }
        mappedThrough = rank;
        return true;
    }
}
