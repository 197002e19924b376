package dev.millrace.internal.log.write;

import dev.millrace.EntryBuilder;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.StreamSettings;
import dev.millrace.internal.clock.IdClock;
import dev.millrace.internal.clock.IdTime;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.offheap.record.NodeEncoder;

/** Places and publishes entries for the holder of a log's writer role. Each call on it is between an enter and a pause. */
public final class Appender extends OwnedHandle {
    /** What differs between a stream's writer and a producer. */
    public interface Rules {
        /** For an entry that was opened without an ID. Calls {@link Appender#setId}. */
        default void chooseId() {
            throw new IllegalStateException("Each entry of this log must be opened with its ID.");
        }

        /** Whether the open entry may be appended under this ordinal. */
        boolean admits(long ordinal);

        /** Up to this ordinal entries are admitted, and one that has no ID takes it from the clock and returns its ordinal. */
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

    private final Rules rules;

    private final StreamLog log;
    private final StreamLog limits;
    private final RoleLock.Held role;
    private final WatchedWord deleted;
    private final WatchedWord currentSettings;
    private final LogTail tail;
    private final IdClock clock;
    private final boolean clustered;
    private final Batch callersBatch;
    // Apart from the caller's, which may have failed and not been ended when a drain begins this one.
    private final Batch admittedBatch;

    private long settingsVersion;

    private int maxEntryBytes;
    private long chosenMillis;
    private long chosenSequence;
    private boolean wakes;
    // Up to this ordinal the rules have nothing to say. Whatever could change that makes it zero.
    private long plainUpTo;

    // Its caller may be writing to the mapping between calls.
    private boolean entryIsInPlace;

    private boolean leavesClaim;
    // That of an open entry whose ID holds only if nothing comes before it.
    private long promisedOrdinal;
    // From beginBatch until the caller ends it, even if it has been discarded.
    private boolean batching;
    private boolean refusedAgain;
    // The entries of an admitted batch so far, or NOT_ADMITTED.
    private int admitted = NOT_ADMITTED;

    /** Takes over {@code role}, unless this throws. Entries obey the settings of {@code limits}. */
    public Appender(StreamLog log, StreamLog limits, RoleLock.Held role, String kind, Rules rules) {
        super(log.store(), kind);
        this.rules = rules;
        this.log = log;
        this.limits = limits;
        this.role = role;
        this.clock = log.store().time().ids();
        this.clustered = log.store().isClustered() && !log.equals(limits);
        this.deleted = limits.control().watchDeleted();
        this.currentSettings = limits.control().watchSettings();
        this.tail = new LogTail(log, !log.equals(limits));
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

    /** Keeps the next ordinal for the open entry, whose ID its caller has chosen. */
    public void promiseOrdinal() {
        promisedOrdinal = tail.nextOrdinal();
    }

    /** Whether an open entry or batch has a claim on the log's end, so that no other entry may be appended. */
    public boolean isEndTaken() {
        return entryIsInPlace || promisedOrdinal == tail.nextOrdinal() || tail.isInBatch();
    }

    private boolean hasNewSettings() {
        return currentSettings.peek() != settingsVersion;
    }

    /** Whether an entry can begin with nothing more looked at. Its commit makes every check, so a borrower may race with this. */
    boolean isPlain() {
        return plainUpTo != 0 && !isClosed();
    }

    /** Whether the next entry would be admitted, as far as can be told outside a call. The caller must have the log pinned. */
    public boolean hasPlainRoom() {
        return tail.nextOrdinal() <= plainUpTo && !hasNewSettings();
    }

    /** Before each entry. */
    void prepare() {
        beginEntry();
        requireNotDeleted();
        refreshSettings();
    }

    /** Tells the batch, if there is one. */
    void beginEntry() {
        if (batching) {
            batch().entryBegun();
        }
    }

    private void refreshSettings() {
        if (hasNewSettings()) {
            settingsVersion = currentSettings.get();
            plainUpTo = 0;
            StreamSettings settings = limits.settings();
            tail.limitNodes(
                    settings.nodeMaxEntries() == 0 ? Integer.MAX_VALUE : settings.nodeMaxEntries(),
                    settings.nodeMaxBytes() == 0 ? Integer.MAX_VALUE : settings.nodeMaxBytes());
            maxEntryBytes =
                    Math.min(settings.maxEntryBytes(), clustered ? Command.MOST_BATCH_BYTES : Integer.MAX_VALUE);
            // A node sleeps until a lane wakes it.
            wakes = settings.wakeSleepers() || clustered;
            rules.settingsChanged(settings);
        }
    }

    void requireSize(long fieldBytes) {
        refreshSettings();
        if (fieldBytes > maxEntryBytes) {
            throw Failures.oversized(fieldBytes, maxEntryBytes, limits.description());
        }
    }

    private Batch batch() {
        return admitted == NOT_ADMITTED ? callersBatch : admittedBatch;
    }

    int maxEntryBytes() {
        return maxEntryBytes;
    }

    /** Whether it has been freed, perhaps by another thread, while its owner may be filling a claim on the heap. */
    boolean leavesClaim() {
        return leavesClaim;
    }

    void abandonEntry() {
        entryIsInPlace = false;
        promisedOrdinal = 0;
    }

    public void setId(long idMillis, long idSequence) {
        chosenMillis = idMillis;
        chosenSequence = idSequence;
    }

    /** Ends a call, keeping the mapping safe from another thread's close while it is being written in place. */
    public void pause() {
        if (entryIsInPlace || (batching && tail.isInBatch())) {
            hold();
        } else {
            leave();
        }
    }

    /** Moves the entry to a place with room for {@code moreBytes}; false if the disk is full. */
    boolean moveToLog(NodeEncoder encoder, int moreBytes) {
        requireRole();
        requireBatchRoom(encoder, moreBytes);

        entryIsInPlace = tail.place(encoder, moreBytes);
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

    /** Publishes an entry, and returns what its commit does. One that {@code isLimited} must be within the size limit. */
    long append(NodeEncoder encoder, boolean isLimited) {
        LogTail end = tail;
        long ordinal = end.nextOrdinal();
        if (ordinal > plainUpTo || deleted.peek() != 0 || hasNewSettings() || !role.isCurrent()) {
            return appendByTheRules(encoder, isLimited);
        }
        boolean isTimed = !encoder.hasId();
        int word = isTimed && !IdTime.fits(end.lastMillis(), end.lastSequence())
                ? 0
                : end.tryPrepare(encoder, maxEntryBytes);
        if (word == 0) {
            return appendByTheRules(encoder, isLimited);
        }
        long millis = encoder.millis();
        long sequence = encoder.sequence();
        if (isTimed) {

            // Counted from the last ID's millisecond, which saves a division while that lasts.
            millis = end.lastMillis();
            sequence = IdTime.next(end.lastSequence(), clock.nanos() - millis * IdTime.NANOS_PER_MILLI);
            if (sequence >= IdTime.NANOS_PER_MILLI) {
                millis += IdTime.millisOf(sequence);
                sequence = IdTime.sequenceOf(sequence);
            }
        }
        if (!end.tryPublish(encoder, word, millis, sequence)) {
            encoder.setId(millis, sequence);
            return appendByTheRules(encoder, isLimited);
        }
        if (wakes) {
            rules.published();
        }
        return isTimed ? ordinal : rules.resultOf(ordinal);
    }

    /** As {@link #append}, for an entry outside a batch that its caller has found room for. */
    long appendAdmitted(NodeEncoder encoder) {
        admitted = 0;
        try {
            return append(encoder, false);
        } finally {
            admitted = NOT_ADMITTED;
        }
    }

    private long appendByTheRules(NodeEncoder encoder, boolean isLimited) {
        abandonEntry();
        plainUpTo = 0;
        if (encoder.isEmpty()) {
            throw Failures.emptyEntry();
        }
        requireSize(isLimited ? encoder.fieldBytes() : 0);

        requireNotDeleted();
        requireRole();
        requireBatchRoom(encoder, 0);
        if (batching && batch().refusal() != 0) {
            return refuse(batch().refusal());
        }
        if (clustered && batching) {
            batch().countForCluster(encoder.fieldBytes());
        }
        if (admitted == NOT_ADMITTED && !rules.admits(tail.nextOrdinal())) {
            return refuse(EntryBuilder.BACK_PRESSURED);
        }
        tail.requestLine();
        if (!encoder.hasId()) {
            rules.chooseId();
            encoder.setId(chosenMillis, chosenSequence);
        }
        if (!tail.add(encoder)) {
            return refuse(EntryBuilder.FULL);
        }
        endEntry(false);
        if (wakes && !batching) {
            rules.published();
        }
        plainUpTo = batching ? 0 : rules.plainUpTo();
        return admitted == NOT_ADMITTED ? rules.resultOf(tail.nextOrdinal() - 1) : ++admitted;
    }

    public long refuse(long refusal) {
        if (refusal == EntryBuilder.DUPLICATE) {
            endEntry(false);
            return refusal;
        }
        // A stage's handler began no batch, and has not heard that its first output was refused.
        refusedAgain = batching && !isInAdmittedBatch() && batch().refusal() != 0;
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

    private void requireBatchRoom(NodeEncoder encoder, int moreBytes) {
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

    /** Begins a batch that its caller has found room for, unless it has begun. */
    public void beginAdmitted() {
        if (!isInAdmittedBatch()) {
            admitted = 0;
            beginBatch();
        }
    }

    boolean isInAdmittedBatch() {
        return admitted != NOT_ADMITTED;
    }

    /** Returns a positive number if it has published any entry, or 0, or a refusal. */
    public long commitAdmitted() {
        try {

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
        plainUpTo = suspended ? 0 : plainUpTo;
    }

    @Override
    protected void free() {
        leavesClaim = !entryIsInPlace;
        tail.close();
        role.close();
        limits.close();
        log.close();
        rules.closed();
    }
}
