package dev.millrace.internal.stage;

import dev.millrace.EntryView;
import dev.millrace.Name;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Origin;
import java.util.Objects;
import java.util.Optional;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The entries that a stage has published in one output, step by step, for a replay to be checked against. */
final class Published implements AutoCloseable {
    private static final long NONE = Long.MAX_VALUE;

    private final Name stage;
    private final StreamLog log;
    private final Lane lane;
    private final LogCursor cursor;
    private final Origin origin = new Origin();
    private final Long2ObjectHashMap<Optional<Name>> names = new Long2ObjectHashMap<>();
    private long ordinal;
    private long uncheckedUpTo = NONE;
    // Entries are gone just before the cursor, so nothing is known until the step after the stage's next.
    private boolean isAfterGap;
    private long step;
    private boolean isChecking;
    private @Nullable String difference;

    Published(Name stage, Wiring.Output output) {
        this.stage = stage;
        this.log = output.end().log();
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
            if (origin.read(cursor.node()) && isOurs()) {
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

    /** It has had another number if its store has become a cluster's, or is the backup of one. */
    private boolean isOurs() {
        long producer = origin.producer();
        if (producer == lane.numbering().producer() || !origin.isStage()) {
            return origin.isStage();
        }
        if (!names.containsKey(producer)) {
            names.put(producer, log.upkeep().producerName(producer));
        }
        Optional<Name> name = Objects.requireNonNull(names.get(producer));
        // One whose name is forgotten may have been this stage.
        isAfterGap |= name.isEmpty();
        return name.isPresent() && name.get().equals(stage);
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
