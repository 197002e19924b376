package dev.millrace.internal.append;

import dev.millrace.StreamId;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.RisingId;
import dev.millrace.internal.clock.IdClock;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.write.LogTail;

/** Picks each entry's ID for the stream's writer, going on from the log's tail. For one thread. */
final class IdChooser extends RisingId {
    private final StreamLog log;
    private final LogTail tail;
    private final IdClock clock;
    private StreamId floor = StreamId.MIN;

    IdChooser(StreamLog log, LogTail tail) {
        this.log = log;
        this.tail = tail;
        this.clock = log.store().time().ids();
        setFloor(log.control().idMarks().floor());
    }

    void setFloor(StreamId id) {
        floor = id;
    }

    @Override
    protected String description() {
        return log.description();
    }

    long now() {
        return clock.millis();
    }

    void chooseAutomatic() {
        startFromLast();
        long now = clock.nanos();
        if (now == IdClock.TOO_LATE) {
            countFrom(clock.millis());
        } else {
            advance(now);
        }
    }

    /** As an {@link AppendRequest} asks. */
    void choose(long[] asked) {
        if (asked.length == 0) {
            chooseAutomatic();
        } else {
            startFromLast();
            advanceTo(asked);
        }
    }

    void chooseIn(long idMillis) {
        startFromLast();
        advanceIn(idMillis);
    }

    void choose(long idMillis, long idSequence) {
        startFromLast();
        advanceTo(idMillis, idSequence);
    }

    private void startFromLast() {
        millis = tail.lastMillis();
        sequence = tail.lastSequence();
        if (StreamId.compare(millis, sequence, floor.millis(), floor.sequence()) < 0) {
            millis = floor.millis();
            sequence = floor.sequence();
        }
    }

    /** The committed ID that the next entry must exceed. */
    long lastMillis() {
        return isFloorOnTop() ? floor.millis() : tail.committedMillis();
    }

    long lastSequence() {
        return isFloorOnTop() ? floor.sequence() : tail.committedSequence();
    }

    private boolean isFloorOnTop() {
        return StreamId.compare(tail.committedMillis(), tail.committedSequence(), floor.millis(), floor.sequence()) < 0;
    }

    StreamId lastId() {
        return new StreamId(lastMillis(), lastSequence());
    }
}
