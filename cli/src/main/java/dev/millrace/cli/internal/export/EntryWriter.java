package dev.millrace.cli.internal.export;

import dev.millrace.Entry;
import java.io.IOException;
import java.util.OptionalLong;

/** Writes entries in one format. */
interface EntryWriter {
    /** In a merge, {@code hopNs} is the time since the entry before. */
    void write(Entry entry, OptionalLong hopNs) throws IOException;

    void flush() throws IOException;
}
