package dev.millrace.internal.log.write;

import dev.millrace.EntryBuilder;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.OriginTag;
import dev.millrace.internal.offheap.Varints;
import dev.millrace.internal.offheap.record.FieldReader;
import dev.millrace.internal.offheap.record.NodeCursor;

/**
 * The entry that is being built for a log. Unless it is large, it shares nothing with its {@link Appender} until the commit, which gives it its ordinal, its
 * place and, if it has none, its ID.
 */
public class OpenEntry extends FieldWriter {
    // With the refusals, which are negative, these are the values of `status`.
    private static final long BUILDING = 0;
    private static final long NO_ENTRY = 1;

    final Appender appender;
    private final EntryTags.Builder longOrigin = new EntryTags.Builder();
    private long status = NO_ENTRY;

    public OpenEntry(Appender appender) {
        this.appender = appender;
    }

    /** Whether an entry may be opened outside a call, and with no {@link #prepare}. */
    public boolean isPlain() {
        return status == NO_ENTRY && appender.isPlain();
    }

    final boolean isOpen() {
        return status != NO_ENTRY;
    }

    /** Ends a sound entry and leaves it in the encoder. Otherwise it does nothing. */
    final boolean tryFinish() {
        if (status != BUILDING || isEmpty() || fieldBytes() > appender.maxEntryBytes()) {
            return false;
        }
        shut();
        status = NO_ENTRY;
        return true;
    }

    /** A whole call: {@link #prepare}, then {@link #open()}. */
    public EntryBuilder begin() {
        if (isPlain()) {
            open();
        } else {
            beginCarefully();
        }
        return this;
    }

    private void beginCarefully() {
        appender.enterToStage();
        try {
            prepare();
            open();
        } finally {
            appender.pause();
        }
    }

    /** Discards any open entry and picks up changed settings. Call it first, inside a call, for each entry. */
    public void prepare() {
        if (status != NO_ENTRY) {
            drop();
        }
        appender.prepare();
    }

    /** Opens an entry that gets its ID as late as can be. */
    public void open() {
        begin(appender.maxEntryBytes());
        status = BUILDING;
    }

    /** Opens an entry under an ID that is above the last. */
    public void open(long idMillis, long idSequence) {
        open();
        setId(idMillis, idSequence);
    }

    /** Opens an entry that takes fields, keeps none, and commits with this result. */
    public void openRefused(long refusal) {
        status = refusal;
    }

    /** Gives the open entry its tags, before any field. Call it inside a call. */
    public void putTags(EntryTags.Builder tags) {
        if (hasRoomInCall(tags.length() + Varints.MOST_BYTES)) {
            putTags(tags.bytes(), tags.length());
        }
    }

    /** As {@link #putTags}, faster, for an entry that has just been opened. */
    public void putOrigin(OriginTag origin, long number) {
        if (!origin.tryPut(this, number)) {
            putLongOrigin(origin, number);
        }
    }

    private void putLongOrigin(OriginTag origin, long number) {
        putTags(origin.addTo(longOrigin.clear(), number));
    }

    /** Gives the open entry the fields of another, which has passed the size limit before. Call it inside a call. */
    public void putFieldsOf(NodeCursor source) {
        FieldReader fields = source.fields();
        if (!tryPutAll(fields) && hasRoomInCall(fields.mostBytes())) {
            putAll(fields);
        }
    }

    @Override
    protected boolean admits(long bytes, long roomBytes) {
        requireEntry();
        long total = bytes + (status == BUILDING ? fieldBytes() : 0);
        if (total <= appender.maxEntryBytes() && (status != BUILDING || hasRoomFor((int) roomBytes))) {
            return goOn();
        }
        appender.enter();
        try {
            appender.requireSize(total);
            return hasRoomInCall((int) roomBytes) && goOn();
        } finally {
            appender.pause();
        }
    }

    private boolean goOn() {
        if (status == BUILDING) {
            allow(appender.maxEntryBytes() - fieldBytes());
        }
        return status == BUILDING;
    }

    private boolean hasRoomInCall(int moreBytes) {
        if (status != BUILDING || hasRoomFor(moreBytes)) {
            return status == BUILDING;
        }
        status = NO_ENTRY;
        try {
            status = appender.moveToLog(this, moreBytes) ? BUILDING : FULL;
            return status == BUILDING;
        } finally {
            if (status != BUILDING) {
                shut();
                appender.abandonEntry();
            }
        }
    }

    @Override
    public long commit() {
        return commit(true);
    }

    @Override
    public long tryCommit() {
        return commit(false);
    }

    private long commit(boolean throwsIfRefused) {
        // In a local, since each ordered access has the compiler load the fields again.
        Appender owner = appender;
        long outcome = status;
        // First, since a call that finds its handle closed lets go of the mapping.
        shut();
        status = NO_ENTRY;
        owner.enter();
        try {
            long result = commitTo(owner, outcome, true);
            return result < 0 && throwsIfRefused ? owner.throwIfRefused(result) : result;
        } finally {
            owner.pause();
        }
    }

    /** For an entry that has passed the size limit before. */
    public long commitInCall() {
        long outcome = status;
        shut();
        status = NO_ENTRY;
        return commitTo(appender, outcome, false);
    }

    private long commitTo(Appender owner, long outcome, boolean isLimited) {
        if (outcome == NO_ENTRY) {
            throw noEntry();
        }
        return outcome == BUILDING ? owner.append(this, isLimited) : owner.refuse(outcome);
    }

    @Override
    public void abort() {
        end(false);
    }

    @Override
    public void abortAsFailed() {
        end(true);
    }

    private void end(boolean failed) {
        shut();
        if (status != NO_ENTRY && !appender.isClosed()) {
            appender.enter();
            discard();
            appender.endEntry(failed);
            appender.pause();
        } else if (appender.isClosed()) {
            appender.close();
        }
    }

    public void discard() {
        appender.abandonEntry();
        if (appender.leavesClaim()) {
            shutKeepingClaim();
        } else {
            shut();
        }
        status = NO_ENTRY;
    }

    /** Discards an entry that its caller has left open, which is no failure. */
    public void drop() {
        if (status == BUILDING) {
            appender.endEntry(false);
        }
        discard();
    }

    private void requireEntry() {
        if (status == NO_ENTRY) {
            throw noEntry();
        }
    }

    private IllegalStateException noEntry() {
        return appender.isClosed()
                ? appender.closedError()
                : new IllegalStateException("No entry is open. Call begin first.");
    }
}
