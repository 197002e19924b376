package dev.millrace.internal.position;

/**
 * The inputs that a stage has been given, which a replay must give it again. All are ordinals.
 *
 * @param start the first
 * @param replayable the first from which all this is known
 * @param skippedFrom with {@code skippedTo}, which is not included, those that the latest move forward passed over
 */
public record History(long start, long replayable, long skippedFrom, long skippedTo) {
    public static History from(long start) {
        return new History(start, start, 0, 0);
    }

    History afterMove(long from, long to) {
        if (to <= from) {
            return to <= start
                    ? from(to)
                    : new History(start, Math.min(replayable, to), Math.min(skippedFrom, to), Math.min(skippedTo, to));
        }
        return from == skippedTo
                ? new History(start, replayable, skippedFrom, to)
                : new History(start, skippedFrom < skippedTo ? skippedTo : replayable, from, to);
    }

    /** The first ordinal from this one on that was not passed over. */
    public long firstGivenFrom(long ordinal) {
        return ordinal >= skippedFrom && ordinal < skippedTo ? skippedTo : ordinal;
    }
}
