package dev.millrace.cluster.internal.lanes;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.node.RawFields;

/** A reusable window on the lane's entries in one command. It throws {@link IllegalArgumentException} at what is malformed. */
public interface Run {
    enum Shape {
        /** Fields, which end their batch or have none. */
        LAST,
        /** Fields, which the next entry's are published with. */
        MORE,
        /** A stage's position before, since when it has had no output. */
        POSITION
    }

    /** Stands before the first entry of the rest of {@code command}. */
    void wrap(PacketReader command, boolean isStage);

    void rewind();

    /** Moves to the next entry, and says whether there is one. */
    boolean next();

    /** The sender's number for it. */
    long number();

    Shape shape();

    /** Of a position. */
    long from();

    /** Of any other entry. */
    RawFields fields();
}
