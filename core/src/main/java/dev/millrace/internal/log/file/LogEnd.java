package dev.millrace.internal.log.file;

import dev.millrace.StreamId;

/**
 * Where a log's next record goes.
 *
 * @param lastId the ID of the entry at {@code lastOrdinal}
 * @param logBytes the size of all records ever appended
 */
public record LogEnd(long segment, int offset, long lastOrdinal, StreamId lastId, long logBytes) {}
