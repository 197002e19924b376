package dev.millrace.internal.log.write;

import dev.millrace.EntryBuilder;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.StreamSettings;
import dev.millrace.internal.clock.IdTime;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.offheap.NodeEncoder;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.offheap.WatchedWord;

/** Places and publishes entries for the holder of a log's writer role. Each call on it is between an enter and a pause. */
public final class Appender extends OwnedHandle {
    /** What differs between a stream's writer and a producer. */
    public interface Rules {
        /** Calls {@link Appender#setId}. */
        void chooseId();

        /** Whether the open entry may be appended under this ordinal. */
        boolean admits(long ordinal);

        /** Up to this ordinal, entries are admitted, take their IDs from the clock and return their ordinals. */
        default long plainUpTo() {
            return 0;
        }

        /** What a commit returns for an entry that was appended. */
        long resultOf(long ordinal);

        /** What a commit throws for an entry that was not admitted. */
        MillraceException backPressure();

        default void settingsChanged(StreamSettings settings) {}

        /** Called after each commit that shows something, if the stream wakes sleepers. */
        void published();

        /** Lets go of what the holder has pinned. Called once, last. */
        void closed();
    }

    private static final int NOT_ADMITTED = -1;

    final NodeEncoder encoder = new NodeEncoder();
    private final Rules rules;

    private final StreamLog log;
    private final StreamLog limits;
    private final RoleLock.Held role;
    private final WatchedWord deleted;
    private final WatchedWord currentSettings;
    private final LogTail tail;
    private final boolean clustered;
    private final Batch callersBatch;
    // Apart from the caller's, which may have failed and not been ended when a drain begins this one.
    private final Batch admittedBatch;

    private long settingsVersion;
    private int nodeMaxEntries;
    private int nodeMaxBytes;
    private int maxEntryBytes;
    private boolean needsId;
    private boolean wakes;
    // Up to this ordinal the rules have nothing to say. Whatever could change that makes it zero.
    private long plainUpTo;
    private long plainAfterBatch;
    // Its caller may be writing to the mapping between calls.
    private boolean entryIsInPlace;
    // From beginBatch until the caller ends it, even if it has been discarded.
    private boolean batching;
    private boolean refusedAgain;
    // The entries of an admitted batch so far, or NOT_ADMITTED. Until the tail is in a batch, the first is in the
    // encoder.
    private int admitted = NOT_ADMITTED;

    /** Takes over {@code role}, unless this throws. Entries obey the settings of {@code limits}. */
    public Appender(StreamLog log, StreamLog limits, RoleLock.Held role, String kind, Rules rules) {
        super(log.store(), kind);
        this.rules = rules;
        this.log = log;
        this.limits = limits;
        this.role = role;
        this.clustered = log.store().isClustered() && !log.equals(limits);
        this.deleted = limits.control().watchDeleted();
        this.currentSettings = limits.control().watchSettings();
        this.tail = new LogTail(log, encoder, !log.equals(limits));
        this.callersBatch = new Batch(tail);
        this.admittedBatch = new Batch(tail);

        log.retain();
        limits.retain();
    }

    public LogTail tail() {
        return tail;
    }

    /** Whether a batch is holding entries back. */
    public boolean isBatching() {
        return tail.isInBatch();
    }

    /** The caller must have the log pinned. */
    public boolean hasNewSettings() {
        return currentSettings.peek() != settingsVersion;
    }

    /** Picks up changed settings. */
    void prepare() {
        if (batching) {
            batch().entryBegun();
            if (admitted == 1 && isDeferring()) {
                holdFirst();
            }
        }
        requireNotDeleted();
        if (hasNewSettings()) {
            settingsVersion = currentSettings.get();
            plainUpTo = plainAfterBatch = 0;
            StreamSettings settings = limits.settings();
            nodeMaxEntries = settings.nodeMaxEntries() == 0 ? Integer.MAX_VALUE : settings.nodeMaxEntries();
            nodeMaxBytes = settings.nodeMaxBytes() == 0 ? Integer.MAX_VALUE : settings.nodeMaxBytes();
            maxEntryBytes =
                    Math.min(settings.maxEntryBytes(), clustered ? Command.MOST_BATCH_BYTES : Integer.MAX_VALUE);
            wakes = settings.wakeSleepers();
            rules.settingsChanged(settings);
        }
    }

    private Batch batch() {
        return admitted == NOT_ADMITTED ? callersBatch : admittedBatch;
    }

    private boolean isDeferring() {
        return admitted != NOT_ADMITTED && batching && !tail.isInBatch() && batch().isOpen();
    }

    private void stopDeferring() {
        tail.beginBatch();
        encoder.makeMaster();
    }

    private void holdFirst() {
        stopDeferring();
        if (needsId) {
            rules.chooseId();
        }
        if (!tail.append()) {
            refuse(EntryBuilder.FULL);
        }
    }

    /** Begins a record, and returns the most bytes that its fields may take. */
    int open() {
        encoder.begin(tail.needsNewNode(nodeMaxEntries, nodeMaxBytes), tail.nextOrdinal());
        needsId = true;

        return maxEntryBytes;
    }

    int maxEntryBytes() {
        return maxEntryBytes;
    }

    void abandonEntry() {
        entryIsInPlace = false;
    }

    public void setId(long idMillis, long idSequence) {
        encoder.setId(idMillis, idSequence);
        needsId = false;
    }

    /** Ends a call, keeping the mapping safe from another thread's close while it is being written in place. */
    public void pause() {
        if (entryIsInPlace || (batching && tail.isInBatch())) {
            hold();
        } else {
            leave();
        }
    }

    /** As {@link #pause}, when no entry is in place. */
    void pauseStaged() {
        if (batching) {
            pause();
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
        if (isDeferring()) {
            stopDeferring();
        }
        if (needsId) {
            rules.chooseId();
        }
        entryIsInPlace = tail.place(moreBytes);
        return entryIsInPlace;
    }

    public long throwIfRefused(long result) {
        if (result == EntryBuilder.FULL || result == EntryBuilder.BACK_PRESSURED) {
            throw refusalOf(result);
        }
        return result;
    }

    private MillraceException refusalOf(long result) {
        if (refusedAgain) {
            return new MillraceException(
                    result == EntryBuilder.FULL ? Reason.FULL : Reason.BACK_PRESSURED,
                    "An earlier entry of this batch was refused, so all of it is. Call beginBatch to start again, or abortBatch.");
        }
        return result == EntryBuilder.FULL ? log.store().space().full(tail.bytesLacked()) : rules.backPressure();
    }

    /** Publishes the open entry, and returns what its commit does. */
    long append() {
        long ordinal = tail.nextOrdinal();
        if (ordinal <= plainUpTo && needsId && deleted.peek() == 0 && role.isCurrent() && tail.isUsual()) {
            return tail.appendNow() ? ordinal : refuse(EntryBuilder.FULL);
        }
        if (isDeferring() && !encoder.isEmpty()) {
            batch().entryFinished();
            return ++admitted;
        }
        return appendByTheRules();
    }

    private long appendByTheRules() {
        plainUpTo = 0;
        if (encoder.isEmpty()) {
            throw new IllegalStateException("An entry needs at least one field. Put one before you commit.");
        }
        requireNotDeleted();
        requireRole();
        requireBatchRoom(0);
        if (batching && batch().refusal() != 0) {
            return refuse(batch().refusal());
        }
        if (clustered && batching) {
            batch().countForCluster(encoder.fieldBytes());
        }
        if (admitted == NOT_ADMITTED && !rules.admits(tail.nextOrdinal())) {
            return refuse(EntryBuilder.BACK_PRESSURED);
        }
        if (needsId) {
            // The clock is read while the line is on its way.
            tail.requestLine();
            rules.chooseId();
        }
        if (!tail.append()) {
            return refuse(EntryBuilder.FULL);
        }
        endEntry(false);
        if (wakes && !batching) {
            rules.published();
        }
        plainUpTo = batching || wakes || !IdTime.fits(tail.lastMillis(), tail.lastSequence()) ? 0 : rules.plainUpTo();
        return admitted == NOT_ADMITTED ? rules.resultOf(tail.nextOrdinal() - 1) : ++admitted;
    }

    public long refuse(long refusal) {
        if (refusal == EntryBuilder.DUPLICATE) {
            endEntry(false);
            return refusal;
        }
        refusedAgain = batching && batch().refusal() != 0;
        if (batching) {
            batch().entryRefused(refusal);
        }
        limits.control()
                .counter(
                        refusal == EntryBuilder.FULL
                                ? LogControl.Counter.REFUSED_FULL
                                : LogControl.Counter.BACK_PRESSURED)
                .increment();
        return refusal;
    }

    private void requireNotDeleted() {
        if (deleted.peek() != 0 && (limits.isDeleted() || (!tail.isDraining() && isTooLate()))) {
            throw Failures.deleted(limits.description());
        }
    }

    /** Whether the stream has expired, and only waits for a housekeeper to delete it. A cluster goes by its log's time. */
    private boolean isTooLate() {
        long millis = limits.control().expiresAtMillis();
        return millis != 0
                && millis <= log.store().now()
                && !log.store().isClustered()
                && !limits.settings().noDelete();
    }

    public void requireRole() {
        if (!role.isCurrent()) {
            throw log.writerRole()
                    .held("This process lost its lock, as happens when it opens and closes the store's 'lock' file."
                            + " Leave that file alone, and open the store again.");
        }
    }

    private void requireBatchRoom(int moreBytes) {
        if (batching) {
            batch().requireRoom(encoder.mostBytesWith(moreBytes));
        }
    }

    /** Has the next entry ask the rules for its ID. */
    public void idsChanged() {
        plainUpTo = 0;
    }

    /** Tells the batch, if there is one. */
    void endEntry(boolean failed) {
        if (batching && failed) {
            batch().entryFailed();
        } else if (batching) {
            batch().entryFinished();
        }
    }

    void beginBatch() {
        batch().begin();
        batching = true;
        plainUpTo = 0;
    }

    void commitBatch() {
        if (!batching) {
            throw new IllegalStateException("No batch is open. Call beginBatch first.");
        }
        requireNotDeleted();
        requireRole();
        batching = false;
        batch().commit();
        if (wakes) {
            rules.published();
        }
    }

    /**
     * Begins a batch that its caller has found room for, unless it has begun. If that gets just one small entry, it is appended as any other:
     * a batch takes a node of its own.
     */
    public void beginAdmitted() {
        if (admitted == NOT_ADMITTED) {
            admittedBatch.reset();
            batching = true;
            admitted = 0;
            plainAfterBatch = plainUpTo;
            plainUpTo = 0;
        }
    }

    /** Returns a positive number if it has published any entry, or 0, or a refusal. */
    public long commitAdmitted() {
        try {
            if (admitted == 1 && isDeferring() && batch().isSound()) {
                batching = false;
                plainUpTo = plainAfterBatch;
                return append();
            }
            if (batch().refusal() != 0) {
                refusedAgain = false;
                return batch().refusal();
            }
            commitBatch();
            return admitted;
        } finally {
            abortBatch();
        }
    }

    /** Returns whether there was one. */
    public boolean abortBatch() {
        boolean was = batching;
        batching = false;
        batch().abort();

        admitted = NOT_ADMITTED;
        return was;
    }

    /** Before a drain, which no open batch may contain. Returns what to give {@link #resumeBatch}. */
    public boolean suspendBatch() {
        if (tail.isInBatch()) {
            throw Batch.stillOpen();
        }
        boolean was = batching;
        batching = false;
        return was;
    }

    public void resumeBatch(boolean suspended) {
        batching = suspended;
        plainUpTo = 0;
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
