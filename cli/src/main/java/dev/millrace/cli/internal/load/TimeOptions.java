package dev.millrace.cli.internal.load;

import dev.millrace.Name;
import dev.millrace.cli.internal.shell.Failure;
import java.time.LocalDate;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which column gives the rows their IDs, and how its times are written. */
final class TimeOptions {
    @Option(
            names = "--id-from",
            paramLabel = "COLUMN",
            description = "Make each row's time, in this column, its ID. The column keeps its text.")
    private @Nullable Name column;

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
                    "s, ms, us or ns. Default: seconds with --date, else the one that gives a time from 1990 to next year.")
    private RowTimes.@Nullable Unit unit;

    @Option(
            names = "--allow-late",
            description = "Give a row whose time goes backwards the next ID after the row before.")
    private boolean allowsLate;

    RowReader applyTo(RowReader rows) {
        if (column == null && (zone != null || date != null || unit != null || allowsLate)) {
            throw new Failure(
                    "--zone, --date, --time-unit and --allow-late describe the column of --id-from. Name that.");
        }
        return column == null ? rows : new TimedRows(rows, column, new RowTimes(zone, date, unit), allowsLate);
    }
}
