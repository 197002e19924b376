package dev.millrace.internal.stage;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.log.StreamLog;

/** The errors with which a stage stops, so as not to skip or repeat. */
public final class OutOfStep {
    public static final String MOVE = "To go on, choose the place with moveStage or 'millrace move-stage'";
    public static final String START_AFRESH =
            "To go on with an empty state, delete its journal's stream, and choose a place in each input with moveStage";

    static final String CHANGED =
            "Its handler has changed, or depends on more than its inputs and state. Take a snapshot with"
                    + " the old logic before you change it, or accept the difference with uncheckedReplay";

    private OutOfStep() {}

    public static MillraceException of(Name stage, String cause, String remedy) {
        return new MillraceException(
                MillraceException.Reason.OUT_OF_STEP, "Stage '%s' %s. %s.".formatted(stage, cause, remedy));
    }

    /** One that a move in this input mends. */
    public static MillraceException in(StreamLog input, Name stage, String cause) {
        return of(stage, "of %s %s".formatted(input.description(), cause), MOVE);
    }
}
