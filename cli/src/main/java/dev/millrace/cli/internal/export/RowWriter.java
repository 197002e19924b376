package dev.millrace.cli.internal.export;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/** Writes an export in one format. */
interface RowWriter extends Walk.Visitor, Closeable {
    /** After the last row, with any reasons why some are missing. It is not called if the export fails. */
    default void finish(List<String> problems) throws IOException {}
}
