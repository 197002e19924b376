package dev.millrace.internal.append.request;

import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.internal.clock.IdTime;

/** A stream's last ID, and the rule for its next, by which IDs rise whatever the clock or the caller does. For one thread. */
public abstract class RisingId {
    protected long millis;
    protected long sequence;

    /** Of the stream, for errors. */
    protected abstract String description();

    public final long millis() {
        return millis;
    }

    public final long sequence() {
        return sequence;
    }

    /** Moves on to the next automatic ID. */
    protected final void advance(long nowNanos) {
        if (IdTime.fits(millis, sequence)) {
            moveTo(IdTime.next(IdTime.nanosOf(millis, sequence), nowNanos));
        } else if (Long.compareUnsigned(IdTime.millisOf(nowNanos), millis) > 0) {
            moveTo(nowNanos);
        } else {
            countFrom(millis);
        }
    }

    private void moveTo(long nanos) {
        millis = IdTime.millisOf(nanos);
        sequence = IdTime.sequenceOf(nanos);
    }

    /** Moves on as Redis does: to the first ID of this millisecond, or if that has been reached, by one. */
    protected final void countFrom(long nowMillis) {
        requireNotExhausted();
        if (Long.compareUnsigned(nowMillis, millis) > 0) {
            millis = nowMillis;
            sequence = 0;
        } else if (++sequence == 0) {
            millis++;
        }
    }

    /** To the ID that an {@link AppendRequest} names, wholly or by its millisecond. */
    protected final void advanceTo(long[] asked) {
        if (asked.length == 1) {
            advanceIn(asked[0]);
        } else {
            advanceTo(asked[0], asked[1]);
        }
    }

    protected final void advanceIn(long idMillis) {
        advanceTo(idMillis, idMillis == millis ? sequence + 1 : 0);
    }

    protected final void advanceTo(long idMillis, long idSequence) {
        requireNotExhausted();
        if (StreamId.compare(idMillis, idSequence, millis, sequence) <= 0) {
            throw tooSmall(description(), new StreamId(millis, sequence));
        }
        millis = idMillis;
        sequence = idSequence;
    }

    private void requireNotExhausted() {
        if ((millis & sequence) == -1) {
            throw exhausted(description());
        }
    }

    public static MillraceException tooSmall(String stream, StreamId last) {
        return new MillraceException(
                MillraceException.Reason.ID_TOO_SMALL,
                "The ID is not above %s, the last of %s. Give a higher one, or let the writer choose."
                        .formatted(last, stream));
    }

    public static MillraceException exhausted(String stream) {
        return new MillraceException(
                MillraceException.Reason.IDS_EXHAUSTED,
                "The last ID of %s is the highest there is. Append to another stream.".formatted(stream));
    }
}
