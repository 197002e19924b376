package dev.millrace.cli.internal.load;

import dev.millrace.cli.internal.load.CsvLines.Line;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.text.FileFormat;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How a file is written: what the options say, and for the rest, what the file shows. */
final class Dialect {
    private static final int SAMPLE_CHARS = 1 << 20;
    private static final Pattern MARKUP = Pattern.compile("(?s)\\s*+<([!?]|.*</)");
    private static final Pattern JSON_START = Pattern.compile("\\s*(\\{\\s*[\"}']|\\[\\s*[\\[{\\]])");

    @Option(names = "--format", paramLabel = "FORMAT", description = "jsonl or csv. Default: what the file looks like.")
    private @Nullable FileFormat format;

    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            description = "For a file with no byte-order mark. Default: UTF-8.")
    private Charset encoding = StandardCharsets.UTF_8;

    @Option(names = "--delimiter", paramLabel = "CHAR", description = "CSV's delimiter, or 'tab'. Default: detected.")
    private @Nullable String delimiter;

    @Option(names = "--header-line", paramLabel = "N", description = "The line of CSV's header. Default: detected.")
    private @Nullable Long headerLine;

    @Option(
            names = "--columns",
            paramLabel = "A,B,C",
            split = ",",
            description = "The names of CSV's columns, for a file with no header.")
    private @Nullable List<String> columns;

    @Option(
            names = "--exported",
            negatable = true,
            description = "Whether 'id' holds the entry IDs that export wrote, or is a field. Asked for if unclear.")
    private @Nullable Boolean exported;

    Charset encoding() {
        return encoding;
    }

    /** Reads the input from its start. */
    RowReader open(Input input, int maxEntryBytes, Consumer<String> remarks) throws IOException {
        if (columns != null && (headerLine != null || format == FileFormat.JSONL)) {
            throw new Failure(
                    "--columns is for CSV with no header, so it cannot go with --header-line or --format jsonl.");
        }
        if (columns != null && columns.stream().anyMatch(String::isBlank)) {
            throw new Failure("--columns needs a name for every column.");
        }
        if (headerLine != null && headerLine < 1) {
            throw new Failure("--header-line counts from 1.");
        }
        char[] start = new char[SAMPLE_CHARS];
        String sample = new String(start, 0, IOUtils.read(new CheckedReader(input.read(), SAMPLE_CHARS, '\0'), start));
        if (format == null && MARKUP.matcher(sample).lookingAt()) {
            throw new BadLine(
                    1, "this is HTML or XML, such as a server's error page. Fetch the file again, as CSV or JSON.");
        }
        boolean looksLikeJson = input.name().matches("(?is).*\\.(jsonl?|ndjson)(\\.(gz|bz2|xz|zip|zst))?")
                || JSON_START.matcher(sample).lookingAt();
        return format == FileFormat.JSONL || (format == null && columns == null && looksLikeJson)
                ? new JsonRows(input.read(), exported, maxEntryBytes)
                : openCsv(input, sample, maxEntryBytes, remarks);
    }

    private RowReader openCsv(Input input, String sample, int maxEntryBytes, Consumer<String> remarks)
            throws IOException {
        Character given = delimiter == null && CsvExports.mayStart(sample) ? Character.valueOf(',') : delimiter();
        CsvLayout layout = CsvLayout.detect(sample, given, headerLine, columns == null);
        CsvLines lines =
                new CsvLines(input.read(), layout.delimiter(), layout.firstLine(), layout.padded(), maxEntryBytes);
        Line header = columns != null
                ? new Line(0, columns)
                : Objects.requireNonNullElse(lines.next(), new Line(1, List.of("")));
        boolean isExport = exported != null ? exported : CsvExports.isExport(sample, header, lines.peek());
        return new CsvRows(lines, header, isExport, headerLine == null, remarks);
    }

    private @Nullable Character delimiter() {
        if (delimiter == null) {
            return null;
        }
        if (delimiter.equals("tab") || delimiter.equals("\\t")) {
            return '\t';
        }
        if (!delimiter.matches("[^\"\\r\\n]") || delimiter.length() != 1) {
            throw new Failure("--delimiter takes one character other than a quote, or 'tab'.");
        }
        return delimiter.charAt(0);
    }
}
