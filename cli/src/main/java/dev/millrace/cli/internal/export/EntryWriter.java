package dev.millrace.cli.internal.export;

import dev.millrace.Entry;
import java.io.IOException;
import java.util.OptionalLong;

/** Writes a line for each entry, with no need to have seen the others. */
interface EntryWriter extends RowWriter {
    /** In a merge, {@code hopNs} is the time since the entry before. */
    void write(Entry entry, OptionalLong hopNs) throws IOException;

    void flush() throws IOException;

    @Override
    default void visit(Row row) throws IOException {
        write(row.toEntry(), row.hopNs());
    }

    @Override
    default void close() throws IOException {
        flush();
    }
}
