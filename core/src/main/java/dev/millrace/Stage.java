package dev.millrace;

import java.util.function.Consumer;

/**
 * Turns one stream's entries into another's, exactly once. For each input, its outputs and the stage's position appear
 * together or not at all, whoever crashes. It belongs to one thread. Poll it even when it is idle: while it has its output's writer
 * role, other producers' entries and appends come through its polls.
 *
 * <p>If the input no longer fits the position, calls throw {@link MillraceException} with {@code OUT_OF_STEP}.
 */
public interface Stage extends AutoCloseable {
    /** The most outputs that one input may have. */
    int MOST_OUTPUTS = 65_535;

    /**
     * Hands up to {@code limit} inputs to {@code handler} and returns how many. It stops, without calling the handler, while the output
     * is back-pressured. If the handler throws, or the disk is full, nothing of that input is published and the next poll has it again.
     */
    int poll(StageHandler handler, int limit);

    /**
     * For a handler with state: has the polls go over the inputs after {@code position} again, with their outputs dropped. Give the
     * position of a {@link #snapshot}, or {@link StreamId#MIN} for the stage's first input. Retention holds back from there on.
     */
    void replayAfter(StreamId position);

    /**
     * Syncs the input and the output, and gives {@code saver} the ID of the last input, to save with the handler's state. When that
     * returns, retention may trim up to there.
     */
    void snapshot(Consumer<StreamId> saver);

    /** False for a {@linkplain MappedStream#standby standby} that has not taken over. */
    boolean isActive();

    /** Gives up the stage, and syncs its output. */
    @Override
    void close();
}
