package dev.millrace.internal.stage;

import dev.millrace.internal.log.StreamLog;
import org.agrona.concurrent.UnsafeBuffer;

/** Makes one stage's changes to the queue of one input: each once, however often its step is repeated. For one thread. */
public interface TimerTarget extends AutoCloseable {
    StreamLog log();

    /** Once the stage's role has been taken. Returns the latest step of which a power loss could have left a mark here. */
    default long takeOver() {
        return 0;
    }

    /** After {@link #takeOver}: whether a power loss has taken this timer from the queue. */
    default boolean lacks(long ticket) {
        return false;
    }

    /** {@code entry} is a {@code Draft}'s record, valid for this call. */
    void add(long ticket, UnsafeBuffer entry, long dueMillis);

    void cancel(long ticket, long step);

    /** The stage has had this timer as an input. */
    default void forget(long ticket) {}

    /** After the last change of a step. Returns once they have all been made. */
    default void endStep(long step) {}

    @Override
    default void close() {}
}
