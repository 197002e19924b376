package dev.millrace.cluster.internal.state;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.node.RawFields;

/** A reusable window on the lane's entries in one command. It throws {@link IllegalArgumentException} at what is malformed. */
interface Run {
    /** Stands before the first entry of the rest of {@code command}. */
    void wrap(PacketReader command, boolean isStage);

    void rewind();

    /** Moves to the next entry, and says whether there is one. */
    boolean next();

    /** The sender's number for it. */
    long number();

    Entries.Shape shape();

    /** Of a position. */
    long from();

    /** Of any other entry. */
    RawFields fields();
}
