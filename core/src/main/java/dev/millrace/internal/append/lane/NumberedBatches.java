package dev.millrace.internal.append.lane;

import dev.millrace.EntryBuilder;

/** Where a stage puts one input's outputs: its stream's writer, or its lane. */
public interface NumberedBatches {
    /** Whether a batch may begin. One that has is not refused for its number of entries. */
    boolean hasRoom();

    /** Begins an entry, and a batch unless one is open. */
    EntryBuilder beginNumbered(Lane lane, long number);

    /** Publishes the batch, and says whether it had any entry. */
    boolean commitNumbered();

    void abortNumbered();
}
