package dev.millrace.internal.log.write;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.OriginTag;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.offheap.Elements;
import dev.millrace.internal.offheap.ListpackName;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.NodeEncoder;
import dev.millrace.internal.offheap.Utf8;
import dev.millrace.internal.offheap.Varints;
import dev.millrace.internal.text.EncodedField;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** The entry that is being built. It takes fields, within the size limit, and its {@link Appender} finds it a place. */
public final class OpenEntry implements EntryBuilder {

    // With the refusals, which are negative, these are the values of `status`.
    private static final long BUILDING = 0;
    private static final long NO_ENTRY = 1;
    private final Appender appender;
    private final NodeEncoder encoder;
    private final Claim claim = new Claim();
    private final StringBuilder character = new StringBuilder(" ");

    private long status = NO_ENTRY;
    // This many more bytes of fields need no check: the entry is open, staged, under its limit and has no claim.
    private int uncheckedRoom = -1;

    public OpenEntry(Appender appender) {
        this.appender = appender;
        this.encoder = appender.encoder;
    }

    public boolean isOpen() {
        return status != NO_ENTRY;
    }

    /** A whole call: {@link #prepare}, then {@link #open()}. */
    public EntryBuilder begin() {
        // In a local, since each ordered access has the compiler load the fields again.
        Appender owner = appender;
        owner.enterToStage();
        try {
            if (status != NO_ENTRY) {
                drop();
            }
            owner.prepare();
            uncheckedRoom = Math.min(owner.open(), NodeEncoder.MOST_STAGED_FIELD_BYTES);
            status = BUILDING;
            return this;
        } finally {
            owner.pauseStaged();
        }
    }

    /** Discards any open entry and picks up changed settings. Call it first, inside a call, for each entry. */
    public void prepare() {
        drop();
        appender.prepare();
    }

    /** Opens an entry that gets its ID as late as can be. */
    public void open() {
        uncheckedRoom = Math.min(appender.open(), NodeEncoder.MOST_STAGED_FIELD_BYTES);
        status = BUILDING;
    }

    /** Opens an entry under an ID that is above the last. */
    public void open(long idMillis, long idSequence) {
        open();
        appender.setId(idMillis, idSequence);
    }

    /** Opens an entry that takes fields, keeps none, and commits with this result. */
    public void openRefused(long refusal) {
        status = refusal;
    }

    /** Gives the open entry its tags, before any field. Call it inside a call. */
    public void putTags(EntryTags.Builder tags) {
        if (hasRoomInCall(tags.length() + Varints.MOST_BYTES)) {
            encoder.putTags(tags.bytes(), tags.length());
        }
    }

    /** As {@link #putTags}, faster, for an entry that has just been opened. False if that must be used. */
    public boolean tryPutOrigin(OriginTag origin, long number) {
        boolean done = uncheckedRoom >= OriginTag.MOST_BYTES && origin.tryPut(encoder, number);
        uncheckedRoom -= done ? OriginTag.MOST_BYTES : 0;
        return done;
    }

    /** Gives the open entry the fields of another, which has passed the size limit before. Call it inside a call. */
    public void putFieldsOf(NodeCursor source) {
        if (hasRoomInCall(source.fieldBytes())) {
            encoder.putFieldsOf(source);
        }
    }

    /** As {@link #putFieldsOf}. */
    public void putFields(RawFields fields) {
        if (hasRoomInCall(fields.bytes())) {
            fields.putInto(encoder);
        }
    }

    @Override
    public EntryBuilder put(Field field, long value) {
        try {
            ListpackName name = EncodedField.nameOf(field);
            if (admits(name.elementBytes() + Elements.sizeOfLong(value))) {
                encoder.putLong(name, value);
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public EntryBuilder put(Field field, CharSequence value) {
        try {
            ListpackName name = EncodedField.nameOf(field);
            long length = Utf8.lengthOf(value);
            if (admits(name.elementBytes() + Elements.headerBytesFor(length) + length)) {
                encoder.putText(name, value, (int) length);
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public EntryBuilder put(Field field, char value) {
        character.setCharAt(0, value);
        return put(field, character);
    }

    @Override
    public EntryBuilder put(Field field, byte[] value) {
        try {
            ListpackName name = EncodedField.nameOf(field);
            if (admitsBytes(name, value.length)) {
                int offset = encoder.reserve(name, value.length);
                encoder.target().putBytes(offset, value);
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public EntryBuilder put(Field field, DirectBuffer source, int offset, int length) {
        try {
            source.boundsCheck(offset, length);
            ListpackName name = EncodedField.nameOf(field);
            if (admitsBytes(name, length)) {
                encoder.putBytes(name, source, offset, length);
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public EntryBuilder putAll(Fields fields) {
        try {
            for (int i = 0; i < fields.size(); i++) {
                put(Field.of(fields.name(i)), fields.value(i));
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public EntryBuilder putAll(EntryView entry) {
        try {
            if (!(entry instanceof EntryWindow window)) {
                return putAll(entry.toEntry().fields());
            }
            if (admits(window.node().fieldBytes())) {
                encoder.addFieldsOf(window.node());
            }
            return this;
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    @Override
    public MutableDirectBuffer claim(Field field, int length) {
        try {
            return claimOrThrow(field, length);
        } catch (RuntimeException | Error e) {
            abortAsFailed();
            throw e;
        }
    }

    private MutableDirectBuffer claimOrThrow(Field field, int length) {
        if (length < 0) {
            throw new IllegalArgumentException("Cannot claim %d bytes. Give zero or more.".formatted(length));
        }
        ListpackName name = EncodedField.nameOf(field);
        boolean kept = admitsBytes(name, length)
                && (!encoder.isStaged() || place(name.elementBytes() + Elements.headerBytesFor(length) + length));
        uncheckedRoom = -1;
        return kept ? claim.open(encoder.target(), encoder.reserve(name, length), length) : claim.openDiscarded(length);
    }

    @Override
    public EntryBuilder shrinkClaim(int length) {
        try {
            int claimed = claim.requireAtLeast(length);
            if (status == BUILDING) {
                encoder.shrink(claimed, length);
            }
            claim.end();
            return this;
        } catch (RuntimeException e) {
            abortAsFailed();
            throw e;
        }
    }

    private boolean admitsBytes(ListpackName name, int length) {
        return admits((long) name.elementBytes() + Elements.headerBytesFor(length) + length);
    }

    /** Makes room for a field; false if the entry is being refused. */
    private boolean admits(long bytes) {
        if (bytes <= uncheckedRoom) {
            uncheckedRoom -= (int) bytes;
            return true;
        }
        return admitsCarefully(bytes);
    }

    private boolean admitsCarefully(long bytes) {
        uncheckedRoom = -1;
        claim.end();
        if (status != BUILDING) {
            requireEntry();
            return bytes > appender.maxEntryBytes() && refuseOversized(bytes);
        }
        if (encoder.fieldBytes() + bytes > appender.maxEntryBytes()) {
            return refuseOversized(encoder.fieldBytes() + bytes);
        }
        return encoder.hasRoomFor((int) bytes) || place((int) bytes);
    }

    private boolean refuseOversized(long bytes) {
        appender.enter();
        try {
            discard();
            throw Failures.oversized(bytes, appender.maxEntryBytes(), appender.describeStream());
        } finally {
            appender.pause();
        }
    }

    private boolean place(int moreBytes) {
        appender.enter();
        try {
            return placeInCall(moreBytes);
        } finally {
            appender.pause();
        }
    }

    private boolean hasRoomInCall(int moreBytes) {
        uncheckedRoom = -1;
        return status == BUILDING && (encoder.hasRoomFor(moreBytes) || placeInCall(moreBytes));
    }

    private boolean placeInCall(int moreBytes) {
        uncheckedRoom = -1;
        status = NO_ENTRY;
        try {
            status = appender.moveToLog(moreBytes) ? BUILDING : FULL;
            return status == BUILDING;
        } finally {
            if (status != BUILDING) {
                appender.abandonEntry();
            }
        }
    }

    @Override
    public long commit() {
        Appender owner = appender;
        owner.enter();
        try {
            return owner.throwIfRefused(commitTo(owner));
        } finally {
            owner.pause();
        }
    }

    @Override
    public long tryCommit() {
        Appender owner = appender;
        owner.enter();
        try {
            return commitTo(owner);
        } finally {
            owner.pause();
        }
    }

    public long commitInCall() {
        return commitTo(appender);
    }

    private long commitTo(Appender owner) {
        if (uncheckedRoom >= 0) {
            uncheckedRoom = -1;
            status = NO_ENTRY;
            return owner.append();
        }
        long outcome = status;
        requireEntry();
        discard();
        return outcome == BUILDING ? owner.append() : owner.refuse(outcome);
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
        uncheckedRoom = -1;
        status = NO_ENTRY;
        claim.end();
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
            throw appender.isClosed()
                    ? appender.closedError()
                    : new IllegalStateException("No entry is open. Call begin first.");
        }
    }
}
