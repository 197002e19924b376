package dev.millrace.internal.store.stream;

import dev.millrace.Name;
import java.util.Collection;

/** The steps of transactions that a recovery would make again. They go by name. */
public interface Replays {
    /** Sees to it that none is left for these streams, which are about to be deleted or renamed, or to have a group deleted or moved. */
    void beforeNamesChange(Collection<Name> names);
}
