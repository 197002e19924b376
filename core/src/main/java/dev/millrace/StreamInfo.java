package dev.millrace;

import org.jspecify.annotations.Nullable;

/**
 * What XINFO STREAM reports.
 *
 * @param nodes the blocks that hold a live entry
 * @param indexNodes nodes of the radix trees, at least 1
 * @param firstEntry null if the stream is empty
 * @param lastEntry null if the stream is empty
 * @param idempotentProducers producers with a remembered idempotency key
 * @param idempotencyKeys keys remembered now
 * @param idempotentAppends entries ever appended with a key
 * @param idempotentRepeats appends ever dropped as repeats
 */
public record StreamInfo(
        long length,
        long nodes,
        long indexNodes,
        StreamId lastId,
        StreamId maxDeletedId,
        long entriesAdded,
        int groups,
        @Nullable Entry firstEntry,
        @Nullable Entry lastEntry,
        long idempotentProducers,
        long idempotencyKeys,
        long idempotentAppends,
        long idempotentRepeats) {}
