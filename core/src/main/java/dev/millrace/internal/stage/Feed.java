package dev.millrace.internal.stage;

import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.clock.EventOrder;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.position.Position;
import java.util.List;

/** One input of a stage, and what it has next: an entry, or a hole where entries were deleted before the stage needed them. */
final class Feed extends EventOrder.Input implements AutoCloseable {
    private static final long NO_HOLE = 0;

    final int slot;
    final long identity;
    final MappedStream handle;
    final StreamLog log;
    final Position position;
    final LogCursor cursor;

    /** The first ordinal that the stage has not taken. */
    long next = 1;

    /** A merge sees nothing from this ordinal on. */
    long limit;

    // The ID by which a merge places what is next. Holes go first, since their IDs may be gone by the time of a replay.
    long millis;
    long sequence;

    private final Name stage;
    private final WatchedWord deleted;
    private final WatchedWord trimmedBelow;
    private final boolean mayLose;
    private boolean isSought;
    private long holeEnd;
    // The lowest ordinal from which a power loss may have taken entries, whether or not a move has accepted that.
    private long doubtedFrom = Long.MAX_VALUE;
    private List<Move> accepting = List.of();
    private long failedOrdinal;
    private int failures;

    Feed(Wiring wiring, int slot) {
        Wiring.Input input = wiring.inputs.get(slot);
        this.slot = slot;
        this.stage = wiring.name;
        this.identity = input.end().identity();
        this.handle = input.end().handle();
        this.log = input.end().log();
        this.position = input.position();
        this.cursor = log.newCursor(true);
        this.deleted = log.control().watchDeleted();
        this.trimmedBelow = log.control().watchTrimmedBelow();
        this.mayLose = wiring.journal != null && !wiring.everywhere;
    }

    /** {@code ahead} are the moves that the stage has yet to come to. */
    void acceptLossesOf(List<Move> ahead) {
        accepting = ahead.stream().filter(move -> move.input() == identity).toList();
        doubtedFrom = Math.min(mayLose ? position.lostFrom() : Long.MAX_VALUE, acceptedLostFrom());
        forget();
    }

    private long acceptedLostFrom() {
        return accepting.stream().mapToLong(Move::lostFrom).min().orElse(Long.MAX_VALUE);
    }

    /** For a stage that has found all its steps. */
    void resume() {
        position.resumeAt(next);
        doubtedFrom = Long.MAX_VALUE;
    }

    /** Since the last poll, the entry that was waiting may have gone. */
    void beforePoll() {
        if (deleted.peek() != 0) {
            log.requireNotDeleted();
        }
        forget();
    }

    @Override
    protected void look() {
        if (next < limit && peek()) {
            millis = isHole() ? 0 : cursor.view().idMillis();
            sequence = isHole() ? 0 : cursor.view().idSequence();
            found(millis, sequence);
        }
    }

    /** Whether an entry or a hole is next. */
    boolean peek() {
        if (next >= doubtedFrom && isLost()) {
            return foundHole(Long.MAX_VALUE);
        } else if (next < trimmedBelow.peek()) {
            return foundGap();
        } else if (!isSought) {
            seek();
        }
        if (!cursor.tryLoad() && !cursor.load()) {
            return false;
        } else if (cursor.ordinal() != next) {
            // Unless a trim has just come to light, the entries of the unlinked segments were all deleted.
            return next < log.trimmedBelow() ? foundGap() : foundDeleted(cursor.ordinal());
        }
        holeEnd = NO_HOLE;
        return !cursor.isDeleted() || foundDeleted(next + 1);
    }

    void seek() {
        cursor.seekOrdinal(next);
        isSought = true;
    }

    private boolean isLost() {
        if (next >= acceptedLostFrom()) {
            return true;
        }
        requireNotLost(next + 1);
        // The active stage has resumed since this standby looked.
        acceptLossesOf(accepting);
        return false;
    }

    /** For a stage that has handled the entries below this ordinal. */
    void requireNotLost(long end) {
        if (mayLose && end > position.lostFrom()) {
            throw lost("steps", position.lostFrom());
        }
    }

    MillraceException lost(String what, long from) {
        return OutOfStep.in(
                log,
                stage,
                "has %s after %s that the input has lost, as in a power loss or an older copy"
                        .formatted(what, log.idBefore(from)));
    }

    private boolean foundGap() {
        long end = accepting.stream()
                .filter(move -> move.gapFrom() <= next)
                .mapToLong(Move::gapTo)
                .max()
                .orElse(0);
        if (end <= next) {
            requireKept();
        }
        return foundHole(end);
    }

    void requireKept() {
        if (next < log.trimmedBelow()) {
            throw OutOfStep.of(
                    stage,
                    "of %s has missed %d entries that were trimmed, which keepUnacknowledged prevents"
                            .formatted(log.description(), log.trimmedBelow() - next),
                    next < position.next()
                            ? "Its state needs them, so use a later snapshot if you can. " + OutOfStep.MOVE
                            : OutOfStep.MOVE);
        }
    }

    private boolean foundDeleted(long end) {
        long highest = position.highestDeleted();
        if (next <= highest && accepting.stream().noneMatch(move -> move.deletedUpTo() >= highest)) {
            throw OutOfStep.in(
                    log, stage, "needs inputs that have been deleted, which noDelete or deleting with ACKED prevents");
        }
        return foundHole(end);
    }

    private boolean foundHole(long end) {
        holeEnd = end;
        return true;
    }

    boolean isHole() {
        return holeEnd != NO_HOLE;
    }

    long holeEnd() {
        return holeEnd;
    }

    /** Steps over the entry that is next. */
    void advance() {
        cursor.advance();
        next++;
        forget();
    }

    void moveTo(long ordinal) {
        next = ordinal;
        isSought = false;
        forget();
    }

    /** Returns how often the handler has now failed at the entry that is next. */
    int countFailure() {
        failures = failedOrdinal == next ? failures + 1 : 1;
        failedOrdinal = next;
        return failures;
    }

    @Override
    public void close() {
        cursor.close();
    }
}
