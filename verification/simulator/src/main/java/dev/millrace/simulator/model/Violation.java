package dev.millrace.simulator.model;

import java.io.Serial;
import org.jspecify.annotations.Nullable;

/** The engine has broken a promise. */
public final class Violation extends AssertionError {
    @Serial
    private static final long serialVersionUID = 1;

    public Violation(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of its own.
    public static void require(boolean promise, String otherwise, @Nullable Object... details) {
        if (!promise) {
            throw new Violation(otherwise.formatted(details), null);
        }
    }
}
