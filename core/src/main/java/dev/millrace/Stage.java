package dev.millrace;

import java.util.function.Consumer;

/**
 * Turns the entries of its inputs into those of its outputs, exactly once. In each output, all that one input gave appears together or not
 * at all, whoever crashes. It belongs to one thread. Poll it even when it is idle: while it has an output's writer role, other producers'
 * entries and appends come through its polls.
 *
 * <p>If its streams no longer fit its position, calls throw {@link MillraceException} with {@code OUT_OF_STEP}.
 */
public interface Stage extends AutoCloseable {
    /** The most entries that one input may give to one output. */
    int MOST_OUTPUTS = 65_535;

    /**
     * Hands up to {@code limit} inputs to {@code handler} and returns how many. It stops, without calling the handler, while an output
     * is back-pressured. If the handler throws, or the disk is full, a later poll has that input again, and nothing is published twice.
     */
    int poll(StageHandler handler, int limit);

    /** Whether the handler's state has all the inputs whose outputs are published. It is false until the polls have finished a replay. */
    boolean isCaughtUp();

    /**
     * For a stage from {@link StreamStore#stage}: saves a snapshot now, and waits until it is safe. Do so before a change of logic.
     *
     * @throws IllegalStateException unless it is active and {@linkplain #isCaughtUp caught up}
     */
    void snapshot();

    /**
     * For a stage from {@link MappedStream#stage} whose handler looks after its own state: has the polls go over the inputs after {@code
     * position} again, with their outputs dropped. Give the position of a {@linkplain #snapshot(Consumer) snapshot}, or {@link
     * StreamId#MIN} for the stage's first input. Retention holds back from there on.
     */
    void replayAfter(StreamId position);

    /**
     * Goes with {@link #replayAfter}. Syncs the input and the output, and gives {@code saver} the ID of the last input, to save with the
     * handler's state. When that returns, retention may trim up to there.
     */
    void snapshot(Consumer<StreamId> saver);

    /** False for a standby that has not taken over. */
    boolean isActive();

    /** Gives up the stage, and syncs its outputs. */
    @Override
    void close();
}
