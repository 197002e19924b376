package dev.millrace.internal.stage;

import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.position.History;
import dev.millrace.internal.position.Position;
import java.util.List;
import java.util.function.Consumer;

/** What {@link Keeper} does, for a stage with no journal: one input, one output, and any state left to its application. */
final class OwnState {
    private final Wiring wiring;
    private final Course course;
    private final Outputs outputs;
    private final Feed feed;
    private final StreamLog log;
    private final Position position;
    private final Lane lane;
    // A standby has none until it is asked to replay.
    private boolean hasPlace;
    private long safe;

    OwnState(Wiring wiring, Course course, Outputs outputs) {
        this.wiring = wiring;
        this.course = course;
        this.outputs = outputs;
        this.feed = course.feeds[0];
        this.log = feed.log;
        this.position = feed.position;
        this.lane = wiring.outputs.get(0).lane();
    }

    boolean hasPlace() {
        return hasPlace;
    }

    /** For a stage that has just taken its roles. */
    void resume() {
        long first = outputs.least() + 1;
        if (first > position.vouchedBelow() && !wiring.everywhere) {
            throw feed.lost(
                    "outputs for %d entries".formatted(first - position.vouchedBelow()), position.vouchedBelow());
        }
        if (!hasPlace) {
            goTo(first, List.of());
        }
        feed.requireKept();
        position.resumeAt(first);
        hasPlace = true;
        noteWhatIsSafe();
    }

    private void goTo(long first, List<History.Skip> skips) {
        course.goTo(first - 1, new long[] {first}, Long.MAX_VALUE, skips);
        feed.seek();
    }

    void noteWhatIsSafe() {
        long flushed = lane.numbering().shown(lane.flushed()) + 1;
        if (flushed != safe) {
            safe = flushed;
            position.setSafe(flushed);
        }
    }

    /** Returns the last step that has been handled. */
    long replayAfter(StreamId id) {
        log.requireNotDeleted();
        History history = position.history();
        long after = id.equals(StreamId.MIN) ? history.start() : log.ordinalAfter(id);
        long first = history.firstGivenFrom(after);
        long replayable =
                Math.max(Math.max(log.trimmedBelow(), history.replayable()), position.highestDeletedHandled() + 1);
        long last = Math.max(outputs.accepted().max().orElseThrow(), outputs.isActive() ? course.step : 0);
        if (first < replayable) {
            throw cannotRebuild(
                    id,
                    "entries after that have been trimmed, deleted or passed over. Use a later snapshot. A replay after %s would work, without the inputs up to there"
                            .formatted(log.idBefore(replayable)));
        } else if (first > last + 1 || !(id.equals(StreamId.MIN) || first > after || id.equals(log.idBefore(first)))) {
            throw cannotRebuild(id, "that is no input that it has handled. Use an earlier snapshot");
        }
        if (position.kept() == 0 || first < position.kept()) {
            position.setKept(first);
            position.flush();
        }
        goTo(first, history.skips());
        hasPlace = true;
        return last;
    }

    private MillraceException cannotRebuild(StreamId id, String cause) {
        return new MillraceException(
                MillraceException.Reason.OUT_OF_STEP,
                "The %s cannot rebuild its state from %s: %s.".formatted(position.description(), id, cause));
    }

    void snapshot(Consumer<StreamId> saver) {
        if (!hasPlace) {
            throw new IllegalStateException("This standby has no state to save. Call replayAfter first.");
        }
        // The input first, or a power loss in between would be sure to leave the output ahead of it.
        wiring.inputs.get(0).end().sync().sync();
        if (outputs.isActive()) {
            position.setNext(Math.max(feed.next, outputs.least() + 1));
            outputs.settle(course.step);
        }
        wiring.outputs.get(0).end().sync().sync();
        StreamId last = log.idBefore(feed.next);
        feed.requireKept();
        saver.accept(last);
        position.setKept(feed.next);
    }
}
