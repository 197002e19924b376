package dev.millrace.internal.log.file;

import dev.millrace.StreamId;

/**
 * Where a log's next record goes.
 *
 * @param nodeOffset where the last node starts; the same as {@code offset} if the segment has none
 * @param lastId the ID of the entry at {@code lastOrdinal}
 * @param logBytes the size of all records ever appended
 */
public record LogEnd(long segment, int nodeOffset, int offset, long lastOrdinal, StreamId lastId, long logBytes) {}
