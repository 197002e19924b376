package dev.millrace.internal.stage;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.MillraceException;
import dev.millrace.Name;

/** An input that a stage passes over. Its note in the journal has all that its dead letter says, so every machine writes the same. */
record Letter(int slot, long ordinal, Name stream, long attempts, String reason) {
    private static final Field STREAM = Field.of("millrace.stream");
    private static final Field STAGE = Field.of("millrace.stage");
    private static final Field ID = Field.of("millrace.id");
    private static final Field DELIVERIES = Field.of("millrace.deliveries");
    private static final Field REASON = Field.of("millrace.reason");

    EntryBuilder putHead(EntryBuilder letter, Name stage, EntryView input) {
        return letter.put(STREAM, stream.toBytes())
                .put(STAGE, stage.toBytes())
                .put(ID, input.id().toString())
                .put(DELIVERIES, attempts)
                .put(REASON, reason);
    }

    /** Commits the letter with the input's own fields; false if they are too large for its stream. */
    boolean tryCopy(EntryBuilder letter, Name stage, EntryView input) {
        try {
            putHead(letter, stage, input).putAll(input).commit();
            return true;
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.TOO_LARGE) {
                throw e;
            }
            return false;
        }
    }
}
