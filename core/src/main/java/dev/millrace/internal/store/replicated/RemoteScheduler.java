package dev.millrace.internal.store.replicated;

import dev.millrace.EntryBuilder;
import dev.millrace.MillraceException;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.schedule.QueueScheduler;
import dev.millrace.internal.store.stream.Engine;
import dev.millrace.internal.store.stream.OpenStream;
import org.agrona.concurrent.UnsafeBuffer;

/** A scheduler in a cluster. A ticket comes from the cluster's log, so each commit waits for that, and allocates. */
final class RemoteScheduler extends QueueScheduler {
    private final Engine.OfStream engine;
    private final NodeCursor cursor = new NodeCursor();
    private final EntryWindow window = new EntryWindow(cursor, Upkeep.NONE);

    /** Takes over a reference to the stream. */
    RemoteScheduler(OpenStream stream) {
        super(stream.schedules().queue(), stream);
        this.engine = stream.engine();
    }

    @Override
    protected long add(UnsafeBuffer entry, long dueMillis, boolean throwsIfFull) {
        cursor.moveTo(entry, 0, 0);
        cursor.load(entry.getInt(0));
        try {
            return engine.schedule(window.toFields(), dueMillis, null);
        } catch (MillraceException e) {
            if (throwsIfFull || e.reason() != MillraceException.Reason.FULL) {
                throw e;
            }
            return EntryBuilder.FULL;
        }
    }
}
