package dev.millrace;

import org.jspecify.annotations.Nullable;

/**
 * A named reader of a stream, or a stage that reads it.
 *
 * @param lastId that of the last entry that it has handled or, if that is long trimmed, of the last before those that are stored
 * @param lag the entries that it has yet to handle
 * @param missed the entries that were trimmed before it got to them
 * @param held the entries that {@link StreamSettings#keepUnacknowledged} keeps for it. A stage also needs those since its output's last sync, and since its snapshot.
 * @param holder the process that opened it and has not closed it, alive or dead; null if none
 * @param lastError its latest {@link StreamReader#recordError}, unescaped; null if none
 */
public record ReaderInfo(
        Name name,
        boolean stage,
        StreamId lastId,
        long lag,
        long missed,
        long held,
        @Nullable RoleHolder holder,
        @Nullable String lastError) {
    /** A reader whose name starts so holds retention back even without {@code keepUnacknowledged}, and does not count for {@code maxBacklog}. */
    public static final String ARCHIVE_PREFIX = "millrace.archive";
}
