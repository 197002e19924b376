package dev.millrace.internal.append;

import dev.millrace.internal.append.lane.Lanes;
import dev.millrace.internal.append.request.KeyMemory;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RefCounted;

/** The parts of an open stream that appending needs. */
public interface Inlet {
    StreamLog log();

    Lanes lanes();

    KeyMemory keys();

    /** What holds back appends under a backlog limit. For one thread; the writer's counts faster. */
    Backlog newBacklog(boolean forWriter);

    /** For a writer that has yet to append. It makes up for one that died. */
    Timetable newTimetable();

    /** No scheduled entry is due before this time, which is {@link Long#MAX_VALUE} if there is none. */
    long nextDueMillis();

    /** Gives lanes to the inboxes that have been made for this stream. It leaves any failure for a housekeeper to report. */
    void adoptInboxes();

    /** Creates one more relay lane, for when all are in use. */
    void addRelayLane();

    /** A reference to this keeps all of these mapped. */
    RefCounted owner();
}
