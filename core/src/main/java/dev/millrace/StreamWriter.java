package dev.millrace;

import java.util.Optional;

/**
 * A stream's one writer, machine-wide. It belongs to one thread, and holds the role until it or its store is closed,
 * or its process dies.
 *
 * <p>Others may still append. Their entries come between the writer's own, and never inside its batch. A writer that does not
 * {@link #drain} them does so in its next call, or if it is idle, the housekeeper does.
 *
 * <p>An ID that is not above the last throws {@link MillraceException} with {@code ID_TOO_SMALL} or {@code
 * IDS_EXHAUSTED}.
 */
public interface StreamWriter extends AutoCloseable {
    /**
     * Begins an entry whose ID is the clock's time, or just above the last ID if the clock is not past it. The clock is
     * read at the commit, or earlier if a value is claimed or large. That call throws {@code IDS_EXHAUSTED}, if any does.
     */
    EntryBuilder begin();

    /** Appends a {@linkplain EntryBuilder#putAll(Record) record}, and returns as {@link EntryBuilder#commit} does. */
    default long append(Record record) {
        return begin().putAll(record).commit();
    }

    /** Begins an entry with the next free sequence in this millisecond, as {@code ms-*} does in Redis. */
    EntryBuilder beginAt(long idMillis);

    /** Begins an entry with this ID. */
    EntryBuilder begin(long idMillis, long idSequence);

    /** Begins an entry with this ID. */
    default EntryBuilder begin(StreamId id) {
        return begin(id.millis(), id.sequence());
    }

    /**
     * Holds back the entries committed from now on, until {@link #commitBatch} shows them all at once. A batch holds at
     * most 1 GiB.
     *
     * <p>The whole batch fails if one of its entries does: if a call throws, or its commit is refused.
     * Once one commit is refused, so are the rest. Call this again to start afresh.
     */
    void beginBatch();

    /**
     * Publishes the batch: readers, and a crash, see all of it or none. Returns the stream's last ordinal.
     *
     * @throws IllegalStateException if the batch has failed, in which case none of it is published
     */
    long commitBatch();

    /** Discards the batch, if one is open. */
    void abortBatch();

    /** The first part of the last committed ID. */
    long lastIdMillis();

    /** The second part of the last committed ID. */
    long lastIdSequence();

    /** The last committed ID as of this writer's latest call, so after a commit it is that entry's. Allocates. */
    StreamId lastId();

    /**
     * Appends up to {@code limit} entries from the producers' lanes, taking turns among them, and returns how many.
     * A producer's batch is never split, so it can exceed the limit.
     * Other processes' {@link MappedStream#append} calls come this way too. A duty cycle that calls this moves them soonest.
     * A lane that fails is reported to the {@link StoreOptions#errorHandler} and tried again every five seconds.
     */
    int drain(int limit);

    /** As {@link #drain(int)}, with a limit of 256. */
    default int drain() {
        return drain(256);
    }

    /**
     * From now on, others' entries wait for {@link #drain} or {@link #close}, and their appends may time out. This is for a writer
     * that gives IDs from the past, which one ID from the clock would make too small.
     */
    void drainOnlyWhenAsked();

    /** After {@link EntryBuilder#BACK_PRESSURED}, the group, named reader or stage whose backlog is at the limit. */
    Optional<Name> slowestGroup();

    /** Discards what is not committed and gives up the role. */
    @Override
    void close();
}
