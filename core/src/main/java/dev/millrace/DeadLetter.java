package dev.millrace;

import org.jspecify.annotations.Nullable;

/**
 * An entry that a group gave up on. In its dead-letter stream it has the fields {@code millrace.stream}, {@code
 * millrace.group}, {@code millrace.id}, {@code millrace.deliveries} and {@code millrace.reason}, and then its own.
 *
 * @param id its ID in the dead-letter stream
 * @param stream the stream that it came from, by its present name
 * @param entryId its ID there
 * @param fields null if the entry was trimmed before it could be copied, or is too large for the dead-letter stream
 */
public record DeadLetter(
        StreamId id,
        Name stream,
        Name group,
        StreamId entryId,
        long deliveries,
        String reason,
        @Nullable Fields fields) {}
