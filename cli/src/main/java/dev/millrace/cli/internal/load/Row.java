package dev.millrace.cli.internal.load;

import dev.millrace.StreamId;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An entry as a file gives it.
 *
 * @param line where it starts, from 1
 * @param id null if the file gives none
 * @param items names and values in turn
 */
record Row(long line, @Nullable StreamId id, List<byte[]> items) {
    private static final Pattern ID = Pattern.compile("(0|[1-9]\\d{0,19})-(0|[1-9]\\d{0,19})");

    /** Whether export could have written this as an ID. It never writes a leading zero, as in 20260302-000417. */
    static boolean isId(String text) {
        return ID.matcher(text).matches();
    }

    static StreamId parseId(String text, long line) {
        try {
            if (isId(text)) {
                return StreamId.parse(text);
            }
        } catch (IllegalArgumentException tooLarge) {
            // Refused below.
        }
        throw new BadLine(
                line,
                "%s is not an entry ID, which an export has first. Correct it, or pass --no-exported to keep every id as a field."
                        .formatted(BadLine.quote(text)));
    }

    static BadLine perhapsExported(String id, long line) {
        return new BadLine(
                line,
                "the id %s could be an entry ID or a field. Pass --exported if 'millrace export' wrote it, or --no-exported to keep it as a field."
                        .formatted(BadLine.quote(id)));
    }
}
