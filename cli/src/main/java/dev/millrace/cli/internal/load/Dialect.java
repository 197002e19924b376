package dev.millrace.cli.internal.load;

import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.text.FileFormat;
import java.io.IOException;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How a file is written: what the options say, and for the rest, what the file shows. */
final class Dialect {
    private static final int SNIFFED_CHARS = 4096;
    private static final Pattern JSON_START = Pattern.compile("\\s*(\\{\\s*[\"}']|\\[\\s*[\\[{\\]])");

    @Option(names = "--format", paramLabel = "FORMAT", description = "jsonl or csv. Default: what the file looks like.")
    private @Nullable FileFormat format;

    @Option(names = "--encoding", paramLabel = "NAME", description = "For a file that is neither UTF-8 nor UTF-16.")
    private @Nullable Charset encoding;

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

    @Nullable
    Charset encoding() {
        return encoding;
    }

    /** Reads the input from its start. */
    RowReader open(Input input, int maxEntryBytes) throws IOException {
        if (columns != null && (headerLine != null || format == FileFormat.JSONL)) {
            throw new Failure(
                    "--columns is for CSV with no header, so it cannot go with --header-line or --format jsonl.");
        }
        if (columns != null) {
            return new CsvRows(input.read(), CsvLayout.detect(input, delimiter(), 1L), columns, true, maxEntryBytes);
        }
        if ((format == null ? detectFormat(input) : format) == FileFormat.JSONL) {
            return new JsonRows(input.read(), maxEntryBytes);
        }
        if (headerLine != null && headerLine < 1) {
            throw new Failure("--header-line counts from 1.");
        }
        CsvLayout layout = CsvLayout.detect(input, delimiter(), headerLine);
        return new CsvRows(input.read(), layout, null, headerLine == null, maxEntryBytes);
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

    private static FileFormat detectFormat(Input input) throws IOException {
        char[] start = new char[SNIFFED_CHARS];
        int length = IOUtils.read(input.read(), start);
        boolean json = input.name().matches("(?is).*\\.(jsonl?|ndjson)(\\.(gz|zip|zst))?")
                || JSON_START.matcher(CharBuffer.wrap(start, 0, length)).lookingAt();
        return json ? FileFormat.JSONL : FileFormat.CSV;
    }
}
