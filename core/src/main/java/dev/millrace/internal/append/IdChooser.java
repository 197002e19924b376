package dev.millrace.internal.append;

import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.StreamId;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.write.LogTail;
import org.agrona.concurrent.EpochClock;

/** Picks each entry's ID, so that IDs rise whatever the clock or the caller does. For one thread. */
final class IdChooser {
    private final StreamLog log;
    private final LogTail tail;
    private final EpochClock clock;
    private StreamId floor = StreamId.MIN;
    private long floorMillis;
    private long millis;
    private long sequence;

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

    long millis() {
        return millis;
    }

    long sequence() {
        return sequence;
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
            chooseCarefully(now);
        }
    }

    private void chooseCarefully(long now) {
        startFromLast();
        if (Long.compareUnsigned(now, millis) > 0) {
            millis = now;
            sequence = 0;
        } else if (++sequence == 0) {
            millis++;
        }
    }

    /** As an {@link AppendRequest} asks. */
    void choose(long[] asked) {
        switch (asked.length) {
            case 0 -> chooseAutomatic();
            case 1 -> chooseIn(asked[0]);
            default -> choose(asked[0], asked[1]);
        }
    }

    void chooseIn(long idMillis) {
        startFromLast();
        choose(idMillis, idMillis == millis && sequence != -1 ? sequence + 1 : 0);
    }

    void choose(long idMillis, long idSequence) {
        startFromLast();
        if (StreamId.compare(idMillis, idSequence, millis, sequence) <= 0) {
            throw tooSmall(log, new StreamId(millis, sequence));
        }
        millis = idMillis;
        sequence = idSequence;
    }

    private void startFromLast() {
        millis = tail.lastMillis();
        sequence = tail.lastSequence();
        if (StreamId.compare(millis, sequence, floor.millis(), floor.sequence()) < 0) {
            millis = floor.millis();
            sequence = floor.sequence();
        }
        if ((millis & sequence) == -1) {
            throw exhausted(log);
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

    static MillraceException tooSmall(StreamLog log, StreamId last) {
        return new MillraceException(
                Reason.ID_TOO_SMALL,
                "The ID is not above %s, the last of %s. Give a higher one, or let the writer choose."
                        .formatted(last, log.description()));
    }

    static MillraceException exhausted(StreamLog log) {
        return new MillraceException(
                Reason.IDS_EXHAUSTED,
                "The last ID of %s is the highest there is. Append to another stream.".formatted(log.description()));
    }
}
