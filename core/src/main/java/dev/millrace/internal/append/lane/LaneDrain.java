package dev.millrace.internal.append.lane;

import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.offheap.NodeCursor;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Moves entries from lanes into the stream, on the writer's thread. */
public final class LaneDrain implements AutoCloseable {
    // Entries from one lane before the next has its turn.
    private static final int TURN = 32;

    /** The stream's writer, inside its call to drain. */
    public interface Sink {
        long now();

        /** Appends a producer's entry, and tells its lane; false if there is no room for it yet. */
        boolean sequence(Lane lane, NodeCursor source, long now);

        /** Appends a relayed entry, or throws what its sender should be told. */
        Appended sequenceRelayed(long lane, NodeCursor source);

        StreamId lastId();
    }

    public record Source(Lane lane, LogCursor cursor) {}

    private final Lanes lanes;
    private final Sink writer;
    private final List<Source> sources = new ArrayList<>();
    private final Set<Lane> known = new HashSet<>();
    private long knownVersion = -1;
    private int nextSource;
    // Once a producer's entry has found no room, only relays are served, since their callers wait for an answer.
    private boolean refused;

    public LaneDrain(Lanes lanes, Sink writer) {
        this.lanes = lanes;
        this.writer = writer;
    }

    /** Tells its lane of the stream's last entry, if the writer that appended it died first. */
    public static void completeLastSequenced(StreamLog log, Lanes lanes) {
        long last = log.lastOrdinal();
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekOrdinal(last);
            long[] origin =
                    last > 0 && cursor.load() ? EntryTags.varints(cursor.node(), EntryTags.ORIGIN) : new long[0];
            if (origin.length > 0 && lanes.get(origin[0]).sequenced() < origin[1]) {
                lanes.get(origin[0]).completeLate(origin[1], cursor.view().id());
            }
        }
    }

    public int drain(int limit) {
        if (lanes.version() != knownVersion) {
            findLanes();
        }
        int count = 0;
        refused = false;
        for (int idle = 0; count < limit && idle < sources.size(); ) {
            int moved = drain(sources.get(nextSource), Math.min(TURN, limit - count));

            nextSource = (nextSource + 1) % sources.size();
            count += moved;
            idle = moved == 0 ? idle + 1 : 0;
        }
        return count;
    }

    private int drain(Source source, int limit) {
        Lane lane = source.lane;
        LogCursor cursor = source.cursor;
        int count = 0;
        long now = 0;
        for (; count < limit && (lane.isRelay() || !refused) && cursor.load(); count++) {
            // Once for a turn, which takes microseconds.
            now = count == 0 ? writer.now() : now;
            if (lane.isRelay()) {
                relay(lane, cursor);
            } else if (!writer.sequence(lane, cursor.node(), now)) {
                refused = true;
                break;
            }
            cursor.advance();
        }
        return count;
    }

    private void relay(Lane lane, LogCursor cursor) {
        long number = cursor.node().sequence();
        long outcome = RelayRefusal.WITHDRAWN.outcome();
        StreamId id = writer.lastId();
        if (lane.decide(number, false)) {
            try {
                Appended appended = writer.sequenceRelayed(lane.log().serial(), cursor.node());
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

    private void findLanes() {
        long version = lanes.version();
        for (Lane lane : lanes.all()) {
            if (!known.contains(lane)) {
                lane.restartAfter(lane.sequenced());
                LogCursor cursor = lane.log().newCursor(true);
                cursor.seekOrdinal(lane.drained() + 1);
                sources.add(new Source(lane, cursor));
                known.add(lane);
            }
        }
        knownVersion = version;
    }

    @Override
    public void close() {
        sources.forEach(source -> source.cursor.close());
    }
}
