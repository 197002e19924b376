package dev.millrace.cli.internal.shell;

import dev.millrace.StreamId;
import dev.millrace.internal.text.Units;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** An end of a range as the user typed it. A time or a bare millisecond covers all the IDs of that millisecond. */
public record Bound(StreamId lowest, StreamId highest) {
    private static final Pattern ID = Pattern.compile("\\d+(-\\d+)?");
    private static final Pattern WITHOUT_ZONE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d([T ][\\d:.]+)?");

    public static final class Converter implements ITypeConverter<Bound> {
        @Override
        public Bound convert(String text) {
            if (WITHOUT_ZONE.matcher(text).matches()) {
                throw new TypeConversionException(
                        "'%s' has no time zone. Write it as in 2026-03-02T14:30Z or 2026-03-02T09:30-05:00."
                                .formatted(text));
            }
            try {
                boolean isId = ID.matcher(text).matches();
                StreamId id = isId ? StreamId.parse(text) : StreamId.at(timeOf(text));
                return new Bound(id, isId && text.contains("-") ? id : new StreamId(id.millis(), -1));
            } catch (DateTimeException | IllegalArgumentException | ArithmeticException e) {
                throw new TypeConversionException(
                        "'%s' is neither an ID, such as 1700000000000-0, nor a time, such as 2026-03-02T14:30:00Z or -15m."
                                .formatted(text));
            }
        }
    }

    private static Instant timeOf(String text) {
        return text.startsWith("-")
                ? Instant.now().minus(Units.parseDuration(text.substring(1)))
                : OffsetDateTime.parse(text.replace(' ', 'T')).toInstant();
    }
}
