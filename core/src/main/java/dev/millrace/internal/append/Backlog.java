package dev.millrace.internal.append;

import dev.millrace.Name;
import org.jspecify.annotations.Nullable;

/** How far a stream's groups have fallen behind. For one thread. */
public interface Backlog {
    /** The most entries, up to {@code lastOrdinal}, that any one group has not acknowledged. */
    long largest(long lastOrdinal);

    /** The group that had the most at the latest {@link #largest}. */
    @Nullable
    Name slowestGroup();

    /** False if that is a named reader or a stage. */
    boolean isSlowestAGroup();
}
