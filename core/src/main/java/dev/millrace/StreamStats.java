package dev.millrace;

import org.jspecify.annotations.Nullable;

/**
 * A stream's counters, which all processes share, and its disk use.
 *
 * @param appends entries ever appended
 * @param appendedBytes their encoded size
 * @param diskBytes the size of the stream's files, with its groups and lanes
 * @param backPressured commits ever refused at a lane's or the backlog's limit
 * @param refusedFull commits ever refused for lack of space
 * @param hotThreadStalls times that a hot thread did file work because the housekeeper was late
 * @param syncedAtMillis Unix time of the latest sync that had something to save; 0 if never
 * @param unsyncedEntries entries that no sync has covered yet
 * @param writer the process that took the writer role and has not given it up, alive or dead; null if none
 */
public record StreamStats(
        long appends,
        long appendedBytes,
        long diskBytes,
        long backPressured,
        long refusedFull,
        long hotThreadStalls,
        long syncedAtMillis,
        long unsyncedEntries,
        @Nullable RoleHolder writer) {}
