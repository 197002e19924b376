package dev.millrace.internal.position;

import java.util.ArrayList;
import java.util.List;

/**
 * The inputs that a stage without a journal has been given, which a replay must give it again. All are ordinals.
 *
 * @param start the first
 * @param replayable the first from which all this is known
 * @param skips what its moves forward have passed over, in order
 */
public record History(long start, long replayable, List<Skip> skips) {
    /** As many as a position's file has room for. */
    static final int MOST_SKIPS = 192;

    /** {@code to} is not included. */
    public record Skip(long from, long to) {}

    public static History from(long start) {
        return new History(start, start, List.of());
    }

    History afterMove(long from, long to) {
        if (to <= Math.min(from, start)) {
            return from(to);
        }
        List<Skip> after = new ArrayList<>();
        skips.stream()
                .filter(skip -> skip.from < to)
                .forEach(skip -> after.add(new Skip(skip.from, Math.min(skip.to, to))));
        if (from < to) {
            boolean joins = !after.isEmpty() && after.get(after.size() - 1).to == from;
            after.add(new Skip(joins ? after.remove(after.size() - 1).from : from, to));
        }
        return new History(start, after.size() > MOST_SKIPS ? after.remove(0).to : Math.min(replayable, to), after);
    }

    /** The first ordinal from this one on that was not passed over. */
    public long firstGivenFrom(long ordinal) {
        return skips.stream()
                .filter(skip -> ordinal >= skip.from && ordinal < skip.to)
                .mapToLong(Skip::to)
                .findAny()
                .orElse(ordinal);
    }
}
