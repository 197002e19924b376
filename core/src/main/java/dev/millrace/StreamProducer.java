package dev.millrace;

import java.time.Duration;
import java.util.Optional;

/**
 * One of many sources that feed a stream, through a private lane that the stream's writer or a {@link Sequencer}
 * drains. It belongs to one thread, and holds its name machine-wide until it is closed or its process dies.
 *
 * <p>A committed entry is <em>accepted</em>: it reaches the stream exactly once and in this producer's order, whoever
 * crashes. It is <em>sequenced</em> once it is in the stream and has an ID.
 */
public interface StreamProducer extends AutoCloseable {
    /** {@link #acceptanceOf} looks at this many of the stream's latest entries. */
    int ACCEPTANCE_WINDOW = 10_000_000;

    /** Begins an entry numbered one above {@link #lastAccepted}. */
    EntryBuilder begin();

    /** Sends a {@linkplain EntryBuilder#putAll(Record) record} under the next number, which it returns. */
    default long append(Record record) {
        return begin().putAll(record).commit();
    }

    /**
     * Begins an entry under the caller's own positive number. Numbers may skip. One that is not above {@link
     * #lastAccepted} commits as {@link EntryBuilder#DUPLICATE}, so a restarted caller can resend safely.
     */
    EntryBuilder begin(long number);

    /**
     * Holds back the entries committed from now on, until {@link #commitBatch} accepts them together. They reach the stream at once, with
     * nothing between them. A batch has at most {@link StreamSettings#laneCapacity} entries and 1 GiB, and fails as a {@linkplain
     * StreamWriter#beginBatch writer's} does. A duplicate is left out, and is no failure.
     */
    void beginBatch();

    /**
     * Accepts the batch, and returns {@link #lastAccepted}.
     *
     * @throws IllegalStateException if the batch has failed, in which case none of it is accepted
     */
    long commitBatch();

    /** Discards the batch, if one is open. */
    void abortBatch();

    /**
     * After {@link EntryBuilder#DUPLICATE}, tells a number that was sent before from one that was skipped. It knows the numbers from that of
     * this producer's oldest entry among the stream's latest {@link #ACCEPTANCE_WINDOW}, unless that is trimmed. It searches the stream.
     */
    Acceptance acceptanceOf(long number);

    /** The {@linkplain MappedStream#producer(Name, long) numbering} that its numbers belong to; 0 until one is started. */
    long numbering();

    /** The highest number that was ever accepted under this name and numbering, or 0. */
    long lastAccepted();

    /** The highest number that is in the stream, or 0. All accepted numbers below it are there too. */
    long lastSequenced();

    /**
     * Reports, in order, up to {@code limit} entries sequenced since this producer was opened and not yet reported.
     * Receipts are kept for the latest {@link StreamSettings#laneCapacity} accepted entries; older ones are passed over.
     */
    int pollReceipts(ReceiptHandler handler, int limit);

    /**
     * Waits until the accepted entry {@code number} is sequenced, and returns its ID; empty if the time runs out, in which
     * case the entry is still on its way.
     *
     * @throws IllegalArgumentException if the number was not accepted or its receipt is no longer kept
     */
    Optional<StreamId> awaitSequenced(long number, Duration timeout);

    /** Gives up the name. Accepted entries stay in the lane until they are drained. */
    @Override
    void close();

    /** Receives the IDs of sequenced entries. */
    @FunctionalInterface
    interface ReceiptHandler {
        /** The entry that was accepted as {@code number} is in the stream under this ID. */
        void onSequenced(long number, long idMillis, long idSequence);
    }
}
