package dev.millrace.cli.internal.migrate;

import java.io.Serial;

/** A failure that a later attempt may not meet. */
final class Setback extends RuntimeException {
    @Serial
    private static final long serialVersionUID = 1;

    /** If not, a stream or a group went while it was being read. */
    final boolean isOutage;

    Setback(String message, boolean isOutage) {
        super(message);
        this.isOutage = isOutage;
    }
}
