package dev.millrace.internal.append.lane;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.internal.append.inbox.InboxReader;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;

/** Moves entries from lanes into the stream, on the writer's thread. */
public final class LaneDrain implements AutoCloseable {
    // Entries from one lane before the next has its turn.
    private static final int TURN = 32;

    /** The stream's writer, inside its call to drain. */
    public interface Sink {
        /** Appends a producer's entry, which may be its {@code first}, and writes its receipt; false if there is no room for it yet. */
        boolean sequence(Lane lane, NodeCursor source, boolean first);

        /** Holds back the entries that are sequenced from now on; false if there is no room for a batch yet. */
        boolean beginSequencing();

        /** False if there is no room. */
        boolean commitSequenced();

        void abortSequenced();

        /** Appends a relayed entry, or throws what its sender should be told. */
        Appended sequenceRelayed(Lane lane, NodeCursor source);

        StreamId lastId();
    }

    private final StreamLog stream;
    private final LaneSources sources;
    private final Sink writer;
    private int moved;
    // Once a producer's entry has found no room, only relays are served, since their callers wait for an answer.
    private boolean refused;

    public LaneDrain(Lanes lanes, Sink writer) {
        this.stream = lanes.stream();
        this.sources = new LaneSources(lanes);
        this.writer = writer;
    }

    /** Tells its lane of the stream's last entry, if the writer that appended it died first. */
    public static void completeLastSequenced(StreamLog log, Lanes lanes) {
        try (LogCursor cursor = log.borrowCursor()) {
            long[] origin = originOfLast(log, cursor);
            if (origin.length > 0 && origin[0] != Origin.FROM_CLUSTER) {
                lanes.use(origin[0], lane -> {
                    if (lane.sequenced() < origin[1]) {
                        lane.completeLate(origin[1], cursor.view().id());
                    }
                });
            }
        }
    }

    /** The lane's last number, even if the writer that appended it died first and the next has yet to tell it. */
    public static long lastAccepted(StreamLog log, Lane lane) {
        try (LogCursor cursor = log.borrowCursor()) {
            // In this order: if another entry has followed, its writer had told the lane.
            long[] origin = originOfLast(log, cursor);
            return Math.max(origin.length > 0 && origin[0] == lane.log().serial() ? origin[1] : 0, lane.lastAccepted());
        }
    }

    private static long[] originOfLast(StreamLog log, LogCursor cursor) {
        long last = log.lastOrdinal();
        cursor.seekOrdinal(last);
        return last > 0 && cursor.load() ? EntryTags.varints(cursor.node(), EntryTags.ORIGIN) : new long[0];
    }

    /** Loads what draining needs, and changes nothing. */
    public static void rehearse(Lanes lanes) {
        new LaneSources(lanes).close();
        try {
            lanes.forEach(lane -> lane.firstOrdinalAbove(lane.sequenced()));
        } catch (MillraceException theDrainsToReport) {
            // The others have been mapped.
        }
    }

    public int drain(int limit) {
        sources.refresh();
        moved = 0;
        refused = false;
        for (int idle = 0; moved < limit && idle < sources.size(); ) {
            int before = moved;
            LaneSources.Source source = sources.next();
            try {
                int until = moved + Math.min(TURN, limit - moved);
                InboxReader inbox = source.inbox();
                if (inbox == null) {
                    takeTurn(source.lane(), source.cursor(), until);
                } else {
                    takeTurn(source.lane(), inbox, until);
                }
            } catch (RuntimeException e) {
                if (isWritersOwn(e)) {
                    throw e;
                }
                sources.fail(source, e);
            }
            idle = moved == before ? idle + 1 : 0;
        }
        if (refused && sources.size() > 0) {
            // Or the lane that was refused would go first again, and an entry with no room would block those that have.
            sources.next();
        }
        return moved;
    }

    /** Whether the last drain left an entry for which there was no room. */
    public boolean wasRefused() {
        return refused;
    }

    private boolean isWritersOwn(RuntimeException failure) {
        if (failure instanceof DamagedStoreException damage
                && stream.directory().equals(damage.file().getParent())) {
            return true;
        }
        return stream.isDeleted()
                || (failure instanceof MillraceException refusal
                        && (refusal.reason() == MillraceException.Reason.ROLE_HELD
                                || refusal.reason() == MillraceException.Reason.IDS_EXHAUSTED));
    }

    private void takeTurn(Lane lane, LogCursor cursor, int limit) {
        if (lane.isRelay()) {
            for (; moved < limit && cursor.load(); moved++) {
                relay(lane, cursor);
                cursor.advance();
            }
        } else if (!refused && cursor.load()) {
            refused = !sequence(lane, cursor, limit);
        }
    }

    private void takeTurn(Lane lane, InboxReader inbox, int limit) {
        while (!refused && moved < limit && inbox.load()) {
            refused = !writer.sequence(lane, inbox.node(), lane.sequenced() == 0);
            if (!refused) {
                lane.passTo(inbox.node().sequence());
                inbox.advance();
                moved++;
            }
        }
        lane.noteProgress(inbox);
    }

    /** Takes entries from the loaded one on, and batches whole. False if it stops for lack of room. */
    private boolean sequence(Lane lane, LogCursor cursor, int limit) {
        NodeCursor entry = cursor.node();
        Numbering numbering = lane.numbering();
        boolean first = lane.sequenced() == 0;
        do {
            boolean done = hasMore(entry)
                    ? sequenceBatch(lane, cursor, first)
                    : numbering.isPosition(entry.sequence()) || writer.sequence(lane, entry, first);
            if (!done) {
                return false;
            }
            lane.moveOn(entry.ordinal(), entry.sequence());
            cursor.advance();
            first = false;
        } while (++moved < limit && (cursor.tryLoad() || cursor.load()));
        return true;
    }

    private boolean sequenceBatch(Lane lane, LogCursor cursor, boolean first) {
        if (!writer.beginSequencing()) {
            return false;
        }
        long start = cursor.ordinal();
        boolean whole = false;
        boolean published = false;
        try {
            while (!whole
                    && cursor.load()
                    && writer.sequence(lane, cursor.node(), first && cursor.ordinal() == start)) {
                whole = !hasMore(cursor.node());
                if (!whole) {
                    cursor.advance();
                }
            }
            published = whole && writer.commitSequenced();
        } finally {
            if (!published) {
                writer.abortSequenced();
                cursor.seekOrdinal(start);
            }
        }
        moved += (int) (cursor.ordinal() - start);
        return published;
    }

    private static boolean hasMore(NodeCursor entry) {
        return (entry.word() & RecordLayout.MORE) != 0;
    }

    private void relay(Lane lane, LogCursor cursor) {
        long number = cursor.node().sequence();
        long outcome = RelayRefusal.WITHDRAWN.outcome();
        StreamId id = writer.lastId();
        if (lane.decide(number, false)) {
            try {
                Appended appended = writer.sequenceRelayed(lane, cursor.node());
                outcome = appended.repeat() ? Lane.REPEATED : Lane.APPENDED;
                id = appended.id();
            } catch (MillraceException e) {
                RelayRefusal refusal = RelayRefusal.of(e.reason());
                if (refusal == null) {
                    throw e;
                }
                outcome = refusal.outcome();
            }
        }
        lane.complete(cursor.ordinal(), number, outcome, id.millis(), id.sequence());
    }

    @Override
    public void close() {
        sources.close();
    }
}
