package dev.millrace.internal.append;

import dev.millrace.StreamId;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.RisingId;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.write.LogTail;
import org.agrona.concurrent.EpochClock;

/** Picks each entry's ID for the stream's writer, going on from the log's tail. For one thread. */
final class IdChooser extends RisingId {
    private final StreamLog log;
    private final LogTail tail;
    private final EpochClock clock;
    private StreamId floor = StreamId.MIN;
    private long floorMillis;

    IdChooser(StreamLog log, LogTail tail) {
        this.log = log;
        this.tail = tail;
        this.clock = log.store().time().clock();
        setFloor(log.control().idMarks().floor());
    }

    void setFloor(StreamId id) {
        floor = id;
        floorMillis = id.millis() < 0 ? Long.MAX_VALUE : id.millis();
    }

    @Override
    protected String description() {
        return log.description();
    }

    long now() {
        return Math.max(0, clock.time());
    }

    void chooseAutomatic() {
        chooseAutomatic(now());
    }

    void chooseAutomatic(long now) {
        long lastMillis = tail.lastMillis();
        long nextSequence = tail.lastSequence() + 1;
        // The usual case, in which the floor, a clock that is behind and unsigned numbers all play no part.
        if (lastMillis > floorMillis && now >= lastMillis && nextSequence != 0) {
            millis = now;
            sequence = now == lastMillis ? nextSequence : 0;
        } else {
            startFromLast();
            advance(now);
        }
    }

    /** As an {@link AppendRequest} asks. */
    void choose(long[] asked) {
        startFromLast();
        advance(asked, now());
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
}
