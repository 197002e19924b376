package dev.millrace.internal.stage;

import dev.millrace.Name;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.position.TimerMark;
import java.util.Objects;

/**
 * Compares the timers that a replay leaves outstanding with those that the stage had at its {@link TimerMark}. A queue takes each ticket
 * once, so a handler that gave its tickets to other timers would lose those.
 */
final class TimerCheck {
    private static final long NEVER = Long.MAX_VALUE;

    private final Name stage;
    private final Position position;
    private final TimerMark mark;
    private final boolean isOn;

    private long markedStep;
    private long dueAt = NEVER;
    private long expected;

    TimerCheck(Wiring wiring, boolean isOn) {
        this.stage = wiring.name;
        this.position = Objects.requireNonNull(wiring.journal).position();
        this.mark = position.timerMark();
        this.isOn = isOn;
    }

    /** For a standby at this step, which will take those up to {@code last}. It keeps to a mark that it has yet to reach. */
    void expect(long step, long last) {
        if (dueAt == NEVER) {
            expected = mark.digest();
            markedStep = mark.stepOf(expected);
            dueAt = isOn && markedStep > step && markedStep <= last ? markedStep : NEVER;
        }
    }

    /** As {@link #expect}, for an active stage. The steps after {@code last} may be others than they were. */
    void rejoin(long step, long last) {
        reset();
        expect(step, last);
        if (markedStep > last) {
            markedStep = 0;
            mark.set(0, 0);
            position.flush();
        }
    }

    void reset() {
        dueAt = NEVER;
    }

    boolean isPending() {
        return dueAt != NEVER;
    }

    boolean isDue(long step) {
        return step >= dueAt;
    }

    /** After a step at which it is due. The steps up to {@code lossyUpTo} cannot be taken as they were. */
    void compare(long step, long digest, long lossyUpTo) {
        if (step == dueAt && step > lossyUpTo && digest != expected) {
            throw OutOfStep.of(
                    stage,
                    "has replayed up to step %d, and has other timers than it had then".formatted(step),
                    OutOfStep.CHANGED);
        }
        reset();
    }

    /** For an active stage, after a step whose changes the queues have. */
    void note(long step, long digest) {
        if (step > markedStep) {
            markedStep = step;
            mark.set(step, digest);
        }
    }
}
