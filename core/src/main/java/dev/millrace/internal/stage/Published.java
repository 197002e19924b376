package dev.millrace.internal.stage;

import dev.millrace.EntryView;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Origin;
import org.jspecify.annotations.Nullable;

/** The entries that a stage has published in one output, step by step, for a replay to be checked against. */
final class Published implements AutoCloseable {
    private static final long NONE = Long.MAX_VALUE;

    private final Lane lane;
    private final LogCursor cursor;
    private final Origin origin = new Origin();
    private long ordinal;
    private long uncheckedUpTo = NONE;
    // Entries are gone just before the cursor, so nothing is known until the step after the stage's next.
    private boolean isAfterGap;
    private long step;
    private boolean isChecking;
    private @Nullable String difference;

    Published(Wiring.Output output) {
        this.lane = output.lane();
        this.cursor = output.end().log().newCursor(false);
    }

    /** Has it check the steps after {@code unchecked}, which have no entry below {@code first}. */
    void checkFrom(long first, long unchecked) {
        ordinal = first;
        uncheckedUpTo = unchecked;
        isAfterGap = false;
    }

    void uncheckUpTo(long last) {
        uncheckedUpTo = Math.max(uncheckedUpTo, last);
    }

    void startStep(long number) {
        step = number;
        difference = null;
        // What is still in the lane is not checked.
        isChecking = step > uncheckedUpTo && step <= lane.numbering().shown(lane.reached());
        if (isChecking) {
            nextStep();
            isChecking = !isAfterGap && step > uncheckedUpTo;
        }
    }

    /** Loads the stage's next entry that is not of an earlier step, and returns its step. */
    private long nextStep() {
        for (cursor.seekOrdinal(ordinal); cursor.load(); cursor.advance(), ordinal++) {
            isAfterGap |= cursor.ordinal() != ordinal || EntryTags.has(cursor.node(), EntryTags.LOST);
            ordinal = cursor.ordinal();
            if (origin.read(cursor.node())
                    && origin.producer() == lane.numbering().producer()) {
                long found = lane.numbering().shown(origin.number());
                uncheckedUpTo = isAfterGap ? Math.max(uncheckedUpTo, found) : uncheckedUpTo;
                isAfterGap = false;
                if (found >= step) {
                    return found;
                }
            }
        }
        isAfterGap |= cursor.ordinal() != ordinal;
        return NONE;
    }

    /** The step's next entry; null if it has no more, or is not checked. */
    @Nullable
    EntryView next() {
        return isChecking && nextStep() == step ? cursor.view() : null;
    }

    /** The replay has given an entry, which {@code isAlike} the one from {@link #next}. */
    void take(boolean isAlike) {
        if (isAlike) {
            cursor.advance();
            ordinal++;
        } else if (isChecking) {
            differ(
                    next() == null
                            ? "an entry that was never published"
                            : "something else than entry " + cursor.view().id());
        }
    }

    private void differ(String how) {
        // A trim may have overtaken the check.
        difference = isAfterGap || step <= uncheckedUpTo ? null : how;
        isChecking = false;
    }

    /** Returns what the replay of the step gave, if that is not what was published. */
    @Nullable
    String endStep() {
        if (next() != null) {
            differ("nothing for entry " + cursor.view().id());
        }
        return difference;
    }

    /** Lets go of the segment, which a trim may unlink. It can be read again. */
    @Override
    public void close() {
        cursor.unpin();
    }
}
