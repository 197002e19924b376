package dev.millrace.cli.internal.load;

import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;

/** Keeps from a parser what is not text, and any row that is too large for the stream or for the heap. */
final class CheckedReader extends FilterReader {
    /** More than a parser reads ahead. */
    private static final int SLACK_CHARS = 1 << 16;

    // What a row costs at worst, with the copies that are made of it on its way to the stream.
    private static final int HEAP_PER_CHAR = 32;
    private static final int HEAP_PER_CELL = 256;

    private final long heapBytes = Runtime.getRuntime().maxMemory();
    private final long mostChars;
    private final char separator;
    private long line = 1;
    private char previous;
    private long rowLine = 1;
    private long rowChars;
    private long rowCells;

    CheckedReader(Reader in, long charsPerRow, char separator) {
        super(in);
        this.mostChars = charsPerRow + SLACK_CHARS;
        this.separator = separator;
    }

    void startRow(long startLine) {
        rowLine = startLine;
        rowChars = 0;
        rowCells = 0;
    }

    @Override
    public int read(char[] target, int offset, int length) throws IOException {
        int count = super.read(target, offset, length);
        for (int i = offset; i < offset + count; i++) {
            check(target[i]);
        }
        rowChars += Math.max(0, count);
        if (rowChars > mostChars || rowChars * HEAP_PER_CHAR + rowCells * HEAP_PER_CELL > heapBytes) {
            throw new BadLine(
                    rowLine,
                    "the entry that starts here is too large. Look for a quote that is not closed. If it is right, it needs a higher %s."
                            .formatted(rowChars > mostChars ? "max-entry-bytes" : "-Xmx in MILLRACE_JAVA_OPTS"));
        }
        return count;
    }

    private void check(char next) {
        if (next == '\0') {
            throw new BadLine(
                    line,
                    "this is not text, or is in another encoding. Save it as CSV in UTF-8, or give --encoding the one that it was written in.");
        }
        if (next == '\r' || (next == '\n' && previous != '\r')) {
            line++;
        } else if (next == separator) {
            rowCells++;
        }
        previous = next;
    }
}
