package dev.millrace.internal.stage;

import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Shows the error at which a stage is stuck among the readers of its inputs, until it gets further. */
final class Setbacks {
    private static final int LONGEST_TEXT = 2000;
    private static final int DEEPEST_CAUSE = 16;

    private final Wiring wiring;
    private @Nullable String shown;
    private String place = "";
    private long stuckAt = Long.MAX_VALUE;

    Setbacks(Wiring wiring) {
        this.wiring = wiring;
    }

    /** False for the store's own failures, such as a full disk, even if the handler has wrapped them. */
    static boolean isInputsFault(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(DEEPEST_CAUSE)
                .noneMatch(cause -> cause instanceof Error
                        || cause instanceof InterruptedException
                        || (cause instanceof MillraceException refusal
                                && refusal.reason() != Reason.TOO_LARGE
                                && refusal.reason() != Reason.ID_TOO_SMALL));
    }

    static String textOf(Throwable failure) {
        String text = failure instanceof MillraceException ? String.valueOf(failure.getMessage()) : failure.toString();
        return text.substring(0, Math.min(text.length(), LONGEST_TEXT));
    }

    /** For a stage that has just taken its roles, and has published up to this step. */
    void takeOver(long step) {
        shown = wiring.inputs.get(0).position().lastError();
        stuckAt = shown == null ? Long.MAX_VALUE : step;
        place = "";
    }

    /** The next failure is at the entry that this input has next. */
    void blame(Feed feed) {
        place = "At entry %s of %s: ".formatted(feed.cursor.view().id(), feed.log.description());
    }

    void failed(Throwable failure, long step) {
        stuckAt = step;
        show(place + textOf(failure));
        place = "";
    }

    void reached(long step) {
        if (step > stuckAt) {
            stuckAt = Long.MAX_VALUE;
            show(null);
        }
    }

    private void show(@Nullable String error) {
        try {
            if (!Objects.equals(error, shown)) {
                shown = error;
                wiring.inputs.forEach(input -> input.position().setLastError(error));
            }
        } catch (MillraceException mustNotHideTheFailure) {
            // As when the disk is full, or the input has been deleted.
        }
    }
}
