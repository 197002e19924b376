package dev.millrace.cli.internal.load;

import dev.millrace.cli.internal.load.TimedRows.Late;
import dev.millrace.cli.internal.shell.Failure;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which column gives the rows their IDs, and how its times are written. */
final class TimeOptions {
    @Option(
            names = "--id-from",
            paramLabel = "COLUMN[,COLUMN]",
            description = "Make each row's time its ID. Two columns are joined by a space. They keep their text.")
    private @Nullable String columns;

    @Option(
            names = "--time-format",
            paramLabel = "PATTERN",
            description = "A DateTimeFormatter pattern, in which " + TimePattern.LETTERS + ".")
    private @Nullable String pattern;

    @Option(
            names = "--zone",
            paramLabel = "ZONE",
            description = "For times that have none, as in America/New_York or -05:00.")
    private @Nullable ZoneId zone;

    @Option(names = "--date", paramLabel = "YYYY-MM-DD", description = "For times of day, and seconds after midnight.")
    private @Nullable LocalDate date;

    @Option(
            names = "--time-unit",
            paramLabel = "UNIT",
            description =
                    "s, ms, us or ns, for a count from 1970, or with --date from midnight. Default: what the numbers show.")
    private NumericTime.@Nullable Unit unit;

    @Option(names = "--sort", description = "Put the rows in order of time. They must fit in half of Java's heap.")
    private boolean sorts;

    @Option(
            names = "--allow-late",
            description = "Give a row whose time goes backwards the next ID after the row before.")
    private boolean allowsLate;

    RowReader applyTo(RowReader rows, Consumer<String> remarks) {
        if (columns == null) {
            if (zone != null || date != null || unit != null || pattern != null || sorts || allowsLate) {
                throw new Failure("The options for times describe the column of --id-from. Name that.");
            }
            return rows;
        }
        if (unit != null && pattern != null) {
            throw new Failure("--time-unit is for a count, and --time-format for a date or a clock. Pass only one.");
        }
        return new TimedRows(
                rows,
                columns,
                new RowTimes(zone, date, unit, pattern == null ? null : new TimePattern(pattern)),
                sorts ? Late.SORTED : allowsLate ? Late.ALLOWED : Late.REFUSED,
                remarks);
    }
}
