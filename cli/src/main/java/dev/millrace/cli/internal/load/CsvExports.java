package dev.millrace.cli.internal.load;

import dev.millrace.cli.internal.load.CsvLines.Line;
import org.apache.commons.csv.CSVFormat;
import org.jspecify.annotations.Nullable;

/**
 * Tells an export's CSV, whose first column holds entry IDs, from a table that has a column "id" of its own.
 *
 * <pre>
 * "id",px  CRLF  5-1,...              an export: no other program quotes that name alone
 * id,px    CRLF  1772461800000-0,...  an export of 0.2.0, which had no quotes: its header, and an ID from a clock
 * any other first column of IDs       an edited export, IDs that a writer chose, or order numbers: the user must say
 * a later "id" of IDs from a clock    the same
 * anything else                       not an export
 * </pre>
 */
final class CsvExports {
    private static final String CLOCK_ID = "1\\d{12}-\\d{1,6}";

    private CsvExports() {}

    /** Whether the file starts as an export does, which settles its layout. */
    static boolean mayStart(String sample) {
        return sample.startsWith("id,") || sample.startsWith("\"id\",");
    }

    static boolean isExport(String sample, Line header, @Nullable Line first) {
        for (int i = 0;
                first != null
                        && i < Math.min(header.cells().size(), first.cells().size());
                i++) {
            String id = first.cells().get(i).strip();
            if (!header.cells().get(i).strip().equalsIgnoreCase("id")
                    || !Row.isId(id)
                    || (i > 0 && !id.matches(CLOCK_ID))) {
                continue;
            }
            String printed = CSVFormat.RFC4180.format(header.cells().toArray()) + "\r\n";
            boolean marked = sample.startsWith("\"id\"" + printed.substring("id".length()));
            if (i == 0 && (marked || (mayStart(sample) && sample.startsWith(printed) && id.matches(CLOCK_ID)))) {
                return true;
            }
            throw Row.perhapsExported(id, first.number());
        }
        return false;
    }
}
