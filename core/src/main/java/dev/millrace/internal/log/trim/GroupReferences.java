package dev.millrace.internal.log.trim;

import dev.millrace.StreamId;

/** What a stream's groups still hold of its entries. */
public interface GroupReferences {
    /** Whether some group has this ID pending or has not read up to it. */
    boolean isReferenced(StreamId id);

    /** Removes this ID's record from every pending list. */
    void drop(StreamId id);
}
