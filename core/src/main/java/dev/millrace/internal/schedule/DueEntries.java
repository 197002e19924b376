package dev.millrace.internal.schedule;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.internal.append.Timetable;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordChecksum;
import java.lang.annotation.Target;
import java.util.concurrent.TimeUnit;

/**
 * Moves entries from the queue into the stream, earliest first, on the writer's thread.
 *
 * <p>Crash: the writer notes its intent, takes the entry by CAS, appends it, marks it as fired, and clears the intent. The next
 * writer looks at the intent before it appends anything, and puts back an entry that was taken for an ordinal that the stream
 * has not reached.
 */
public final class DueEntries implements Timetable {
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(5);

    private final TimerQueue queue;
    private final StreamLog stream;
    private final Search search = new Search(1, true);
    private final NodeCursor entry = new NodeCursor();
    private final RecordChecksum checksum = new RecordChecksum();
    private final EntryTags.Builder tags = new EntryTags.Builder();
    private long retryAtNs;
    private boolean setAside;

    /** For a writer that has yet to append. */
    public DueEntries(TimerQueue queue) {
        this.queue = queue;
        this.stream = queue.log;
        try {
            queue.finishTaking(stream.lastOrdinal());
        } catch (DamagedStoreException e) {
            stream.store().options().errorHandler().onError(e);
        }
    }

    @Override
    public int appendDue(Target writer, int limit) {
        if (queue.notBeforeMillis() == QueueWords.NEVER || (setAside && System.nanoTime() - retryAtNs < 0)) {
            return 0;
        }
        long now = writer.now();
        int moved = 0;
        try {
            if (setAside) {
                setAside = false;
                queue.finishTaking(stream.lastOrdinal());
            }

            while (moved < limit && queue.notBeforeMillis() <= now) {
                int appended = appendNext(writer, now);
                if (appended < 0) {
                    break;
                }
                moved += appended;
            }
        } catch (MillraceException e) {
            fail(e);
        }
        return moved;
    }

    /** Returns 1; or 0 if a cancel came first; or -1 if nothing is due, or the stream has no room. */
    private int appendNext(Target writer, long now) {

        long ticket;
        long ordinal;
        try (Pages pages = queue.search(search, now)) {
            long position = search.position();
            if (position == Pages.NONE) {
                return -1;
            }
            pages.pageOf(position).load(Pages.slotOf(position), entry, checksum);
            ticket = pages.ticket(position);
            long copiedBelow = queue.words.copiedBelow();
            if (copiedBelow != 0
                    && ticket >= copiedBelow
                    && pages.label(position).owner() != 0) {
                return -1;
            }
            ordinal = writer.openScheduled(entry, pages.pageOf(position).addTags(Pages.slotOf(position), tags.clear()));
        }
        if (ordinal == 0) {
            return -1;
        }
        if (!queue.take(ticket, ordinal)) {
            return 0;
        }
        boolean appended = false;
        try {
            appended = writer.commitScheduled();
        } finally {
            queue.finishTaking(appended ? ordinal : stream.lastOrdinal());
        }
        return appended ? 1 : -1;
    }

    /** Damage to the queue does not keep the writer from the stream's lanes. */
    private void fail(MillraceException failure) {
        stream.requireNotDeleted();
        if (failure.reason() == MillraceException.Reason.ROLE_HELD
                || failure.reason() == MillraceException.Reason.IDS_EXHAUSTED) {
            throw failure;
        }
        setAside = true;
        retryAtNs = System.nanoTime() + RETRY_NS;
        stream.store().options().errorHandler().onError(failure);
    }
}
