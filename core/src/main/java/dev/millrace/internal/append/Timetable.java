package dev.millrace.internal.append;

import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.offheap.record.NodeCursor;

/** A stream's scheduled entries, for the holder of its writer role. */
public interface Timetable {
    /** The stream's writer, inside its call to drain. */
    interface Target {
        long now();

        /** Opens a copy of a scheduled entry, and returns the ordinal that it will have, or 0 if the backlog is at its limit. */
        long openScheduled(NodeCursor source, EntryTags.Builder entryTags);

        /** False if there is no room for it yet. */
        boolean commitScheduled();
    }

    /** Appends up to {@code limit} entries that are due, and returns how many. */
    int appendDue(Target writer, int limit);
}
