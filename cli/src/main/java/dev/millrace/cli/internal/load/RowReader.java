package dev.millrace.cli.internal.load;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads the entries of one format. */
interface RowReader {
    /** The next entry, or null at the end. Throws {@link BadLine}. */
    @Nullable
    Row next() throws IOException;
}
