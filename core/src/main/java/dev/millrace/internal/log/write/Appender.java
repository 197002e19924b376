package dev.millrace.internal.log.write;

import dev.millrace.EntryBuilder;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.StoreFullException;
import dev.millrace.StreamSettings;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.offheap.NodeEncoder;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.platform.Failures;
import dev.millrace.internal.platform.OwnedHandle;

/** Places and publishes entries for the holder of a log's writer role. Each call on it is between an enter and a pause. */
public final class Appender extends OwnedHandle {
    /** What differs between a stream's writer and a producer. */
    public interface Rules {
        /** Calls {@link Appender#setId}. */
        void chooseId();

        /** Whether the open entry may be appended under this ordinal. */
        boolean admits(long ordinal);

        /** What a commit returns for an entry that was appended. */
        long resultOf(long ordinal);

        /** What a commit throws for an entry that was not admitted. */
        MillraceException backPressure();

        default void settingsChanged(StreamSettings settings) {}

        /** Lets go of what the holder has pinned. Called once, last. */
        void closed();
    }

    final NodeEncoder encoder = new NodeEncoder();
    private final Rules rules;

    private final StreamLog log;
    private final StreamLog limits;
    private final RoleLock.Held role;
    private final WatchedWord deleted;
    private final WatchedWord currentSettings;
    private final LogTail tail;

    private long settingsVersion;
    private int nodeMaxEntries;
    private int nodeMaxBytes;
    private int maxEntryBytes;
    private boolean needsId;
    // Its caller may be writing to the mapping between calls.
    private boolean entryIsOpen;

    /** Takes over {@code role}, unless this throws. Entries obey the settings of {@code limits}. */
    public Appender(StreamLog log, StreamLog limits, RoleLock.Held role, String kind, Rules rules) {
        super(log.store(), kind);
        this.rules = rules;
        this.log = log;
        this.limits = limits;
        this.role = role;
        this.deleted = limits.control().watchDeleted();
        this.currentSettings = limits.control().watchSettings();
        this.tail = new LogTail(log, encoder);
        log.retain();
        limits.retain();
    }

    public LogTail tail() {
        return tail;
    }

    /** Picks up changed settings. */
    void prepare() {
        requireNotDeleted();
        if (currentSettings.peek() != settingsVersion) {
            settingsVersion = currentSettings.get();
            StreamSettings settings = limits.settings();
            nodeMaxEntries = settings.nodeMaxEntries() == 0 ? Integer.MAX_VALUE : settings.nodeMaxEntries();
            nodeMaxBytes = settings.nodeMaxBytes() == 0 ? Integer.MAX_VALUE : settings.nodeMaxBytes();
            maxEntryBytes = settings.maxEntryBytes();
            rules.settingsChanged(settings);
        }
    }

    /** Begins a record, and returns the most bytes that its fields may take. */
    int open() {
        encoder.begin(tail.needsNewNode(nodeMaxEntries, nodeMaxBytes), tail.nextOrdinal());
        needsId = true;
        entryIsOpen = true;
        return maxEntryBytes;
    }

    int maxEntryBytes() {
        return maxEntryBytes;
    }

    void abandonEntry() {
        entryIsOpen = false;
    }

    public void setId(long idMillis, long idSequence) {
        encoder.setId(idMillis, idSequence);
        needsId = false;
    }

    /** Ends a call, keeping the mapping safe from another thread's close while it is being written in place. */
    public void pause() {
        if (tail.isInBatch() || (entryIsOpen && !encoder.isStaged())) {
            hold();
        } else {
            leave();
        }
    }

    String describeStream() {
        return limits.description();
    }

    /** Moves the entry to a place with room for {@code moreBytes}; false if the disk is full. */
    boolean moveToLog(int moreBytes) {
        requireRole();
        requireBatchRoom(moreBytes);
        if (needsId) {
            rules.chooseId();
        }
        return tail.place(moreBytes);
    }

    public long throwIfRefused(long result) {
        if (result == EntryBuilder.FULL) {
            throw new StoreFullException(log.store().directory());
        }
        if (result == EntryBuilder.BACK_PRESSURED) {
            throw rules.backPressure();
        }
        return result;
    }

    /** Publishes the open entry, and returns what its commit does. */
    long append() {
        if (encoder.isEmpty()) {
            throw new IllegalStateException("An entry needs at least one field. Put one before you commit.");
        }
        requireNotDeleted();
        requireRole();
        requireBatchRoom(0);
        if (!rules.admits(tail.nextOrdinal())) {
            return refuse(EntryBuilder.BACK_PRESSURED);
        }
        if (needsId) {
            // The clock is read while the line is on its way.
            tail.requestLine();
            rules.chooseId();
        }
        return tail.append() ? rules.resultOf(tail.nextOrdinal() - 1) : refuse(EntryBuilder.FULL);
    }

    long refuse(long refusal) {
        if (tail.isInBatch()) {
            tail.abortBatch();
        }
        if (refusal != EntryBuilder.DUPLICATE) {
            limits.control()
                    .counter(
                            refusal == EntryBuilder.FULL
                                    ? LogControl.Counter.REFUSED_FULL
                                    : LogControl.Counter.BACK_PRESSURED)
                    .increment();
        }
        return refusal;
    }

    private void requireNotDeleted() {
        if (deleted.peek() != 0) {
            throw Failures.deleted(limits.description());
        }
    }

    public void requireRole() {
        if (!role.isCurrent()) {
            throw log.writerRole()
                    .held("This process lost its lock, as happens when it opens and closes the store's 'lock' file."
                            + " Leave that file alone, and open the store again.");
        }
    }

    private void requireBatchRoom(int moreBytes) {
        if (tail.isInBatch() && tail.batchBytes() + encoder.mostBytesWith(moreBytes) > LogTail.MOST_BATCH_BYTES) {
            tail.abortBatch();
            throw new MillraceException(
                    Reason.TOO_LARGE, "The batch is over 1 GiB and was discarded. Commit smaller ones.");
        }
    }

    @Override
    protected void free() {
        tail.close();
        role.close();
        limits.close();
        log.close();
        rules.closed();
    }
}
