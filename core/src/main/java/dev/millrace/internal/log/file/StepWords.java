package dev.millrace.internal.log.file;

import dev.millrace.internal.intent.Journal;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.threads.Words;
import org.agrona.concurrent.AtomicBuffer;

/**
 * What a stream's control file knows of transactions' steps, by their numbers in the {@link Journal}.
 *
 * <pre>
 *  304 edited     anyone, by CAS: the stamp of the last trim by a step, or change of expiry. It shares a sector with what those change
 * 1752 appended   the writer, after the entry, so it may lag by that one
 * 1760 synced     the holder of the sync lock: the steps up to this one have their entries on the device
 * 1768 held by    a transaction: no scheduled entry is appended while that is open
 * </pre>
 */
public record StepWords(AtomicBuffer words) {
    private static final int EDITED = 304;
    private static final int APPENDED = 1752;
    private static final int SYNCED = 1760;
    private static final int HELD_BY = 1768;

    public StepWords(LogControl control) {
        this(control.region().buffer());
    }

    /** The step that appended the loaded entry, or 0. */
    public static long stepOf(NodeCursor entry) {
        long[] step = EntryTags.has(entry, EntryTags.STEP) ? EntryTags.varints(entry, EntryTags.STEP) : null;
        return step == null ? 0 : step[0];
    }

    public long edited() {
        return words.getLongVolatile(EDITED);
    }

    public void raiseEdited(long stamp) {
        Words.raise(words, EDITED, stamp);
    }

    public long appended() {
        return words.getLongVolatile(APPENDED);
    }

    public void raiseAppended(long step) {
        Words.raise(words, APPENDED, step);
    }

    public long synced() {
        return words.getLongVolatile(SYNCED);
    }

    public void setSynced(long step) {
        words.putLongVolatile(SYNCED, step);
    }

    /** {@code found} is the last step among the entries that recovery has read. */
    public void recover(long found) {
        words.putLongVolatile(APPENDED, Math.max(synced(), found));
    }

    public void holdFor(Journal journal) {
        words.putLongVolatile(HELD_BY, journal.open());
    }

    public boolean isHeld(Journal journal) {
        long holder = words.getLongVolatile(HELD_BY);
        return holder != 0 && holder == journal.open();
    }
}
