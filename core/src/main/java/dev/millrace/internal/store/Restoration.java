package dev.millrace.internal.store;

import dev.millrace.GroupSettings;
import dev.millrace.StreamId;
import java.util.Set;

/** What salvage needs of a group beyond the public API. */
public interface Restoration {
    /** Writes ordered settings, and puts the records that there are in line. Nobody else may be using the group. */
    void putInOrder(GroupSettings settings, Set<StreamId> held);
}
