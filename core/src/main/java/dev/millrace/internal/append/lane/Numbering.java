package dev.millrace.internal.append.lane;

import dev.millrace.internal.log.file.Origin;

/**
 * Whose numbers a lane holds.
 *
 * @param producer the serial of its first lane, or of its record as a resting producer; in a cluster, minus its number there
 * @param label what a producer calls its numbering, or 0; for a stage, the identity of its input
 * @param key in a cluster, the log position at which this numbering began; otherwise 0
 */
public record Numbering(Kind kind, long producer, long label, long key) {
    public Numbering(Kind kind, long producer, long label) {
        this(kind, producer, label, 0);
    }

    /** A kind is stored as its position here. */
    public enum Kind {
        PRODUCER,
        RELAY,
        STAGE
    }

    public boolean isStage() {
        return kind == Kind.STAGE;
    }

    /** A number as users see it: a stage's is its input's ordinal. */
    public long shown(long number) {
        return isStage() ? number >>> Origin.OUTPUT_BITS : number;
    }

    /** Whether the entry with this number only moves a stage's position, and is not for the stream. */
    public boolean isPosition(long number) {
        return isStage() && isPositionOfStage(number);
    }

    public static boolean isPositionOfStage(long number) {
        return Long.numberOfTrailingZeros(number) >= Origin.OUTPUT_BITS;
    }
}
