package dev.millrace;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A cursor that replays a stream and then follows it live. It belongs to one thread. Unless it is {@linkplain
 * MappedStream#reader(Name) named}, it leaves no trace in the store. */
public interface StreamReader extends AutoCloseable {
    /** Hands up to {@code limit} entries to {@code handler} and returns how many. Never waits. */
    int poll(EntryHandler handler, int limit);

    /** Shows {@code handler} the next entry without passing it; false if there is none yet. A gap before it is told, and passed. */
    boolean peek(EntryHandler handler);

    /**
     * Saves up to 1,000 characters as a named reader's {@link ReaderInfo#lastError}, or with null clears that. It writes a file.
     *
     * @throws IllegalStateException if the reader has no name
     */
    void recordError(@Nullable String error);

    /** Moves so that the next entry is the first whose ID is above this one. {@code 0-0} is the oldest that is left. */
    void seekAfter(long idMillis, long idSequence);

    /** As {@link #seekAfter(long, long)}. */
    default void seekAfter(StreamId id) {
        seekAfter(id.millis(), id.sequence());
    }

    /** Moves so that the next entry is the first whose ID is at or after {@code time}. */
    default void seek(Instant time) {
        StreamId first = StreamId.at(time);
        seekAfter(first.equals(StreamId.MIN) ? first : first.previous());
    }

    /** Moves past every entry that is there now. */
    void seekToEnd();

    /** Lets go of the segment that this reader keeps mapped. */
    @Override
    void close();
}
