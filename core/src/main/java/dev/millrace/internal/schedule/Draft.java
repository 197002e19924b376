package dev.millrace.internal.schedule;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.write.Claim;
import dev.millrace.internal.offheap.Elements;
import dev.millrace.internal.offheap.ListpackName;
import dev.millrace.internal.offheap.NodeEncoder;
import dev.millrace.internal.offheap.Utf8;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.EncodedField;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Builds an entry in private memory, as a master record whose ID's ms is the due time. For one thread, and reusable. */
public abstract class Draft implements EntryBuilder {
    private static final int FIRST_BYTES = 256;

    private final StreamLog stream;
    private final NodeEncoder encoder = new NodeEncoder();
    private final Claim claim = new Claim();
    private final StringBuilder character = new StringBuilder(" ");
    private UnsafeBuffer record = new UnsafeBuffer(new byte[FIRST_BYTES]);
    private int maxEntryBytes;
    // Each call clears it as it starts and sets it as it ends, so one that throws discards the entry.
    private boolean open;

    protected Draft(StreamLog stream) {
        this.stream = stream;
    }

    /** Takes the finished record, which is valid for this call. Returns what the commit does. */
    protected abstract long submit(UnsafeBuffer entry, long dueMillis, boolean throwsIfFull);

    public final EntryBuilder begin(long dueMillis, int mostBytes) {
        abort();
        Tickets.checkDue(dueMillis);
        maxEntryBytes = mostBytes;
        encoder.begin(true, 0);
        encoder.setId(Math.max(0, dueMillis), 0);
        encoder.moveTo(record, 0, record.capacity(), true);
        return resume();
    }

    private void suspend() {
        if (!open) {
            throw new IllegalStateException("No entry is open. Call begin first.");
        }
        abort();
    }

    private EntryBuilder resume() {
        open = true;
        return this;
    }

    private ListpackName makeRoom(Field field, long valueBytes) {
        ListpackName name = EncodedField.nameOf(field);
        makeRoom(name.elementBytes() + valueBytes);
        return name;
    }

    private void makeRoom(long bytes) {
        if (encoder.fieldBytes() + bytes > maxEntryBytes) {
            throw Failures.oversized(encoder.fieldBytes() + bytes, maxEntryBytes, stream.description());
        }
        if (!encoder.hasRoomFor((int) bytes)) {
            record = new UnsafeBuffer(new byte[Math.max(2 * record.capacity(), encoder.mostBytesWith((int) bytes))]);
            encoder.moveTo(record, 0, record.capacity(), true);
        }
    }

    /** Returns the offset at which the value goes. It may replace {@code record}. */
    private int reserve(Field field, int length) {
        return encoder.reserve(makeRoom(field, (long) Elements.headerBytesFor(length) + length), length);
    }

    @Override
    public final EntryBuilder put(Field field, CharSequence value) {
        suspend();
        long length = Utf8.lengthOf(value);
        encoder.putText(makeRoom(field, Elements.headerBytesFor(length) + length), value, (int) length);
        return resume();
    }

    @Override
    public final EntryBuilder put(Field field, char value) {
        character.setCharAt(0, value);
        return put(field, character);
    }

    @Override
    public final EntryBuilder put(Field field, long value) {
        suspend();
        encoder.putLong(makeRoom(field, Elements.sizeOfLong(value)), value);
        return resume();
    }

    @Override
    public final EntryBuilder put(Field field, byte[] value) {
        suspend();
        int offset = reserve(field, value.length);
        record.putBytes(offset, value);
        return resume();
    }

    @Override
    public final EntryBuilder put(Field field, DirectBuffer source, int offset, int length) {
        suspend();
        source.boundsCheck(offset, length);
        int at = reserve(field, length);
        record.putBytes(at, source, offset, length);
        return resume();
    }

    @Override
    public final EntryBuilder putAll(Fields fields) {
        suspend();
        for (int i = 0; i < fields.size(); i++) {
            resume().put(Field.of(fields.name(i)), fields.value(i));
        }
        return resume();
    }

    @Override
    public final EntryBuilder putAll(EntryView entry) {
        if (!(entry instanceof EntryWindow window)) {
            return EntryBuilder.super.putAll(entry);
        }
        suspend();
        makeRoom(window.node().fieldBytes());
        encoder.addFieldsOf(window.node());
        return resume();
    }

    @Override
    public final MutableDirectBuffer claim(Field field, int length) {
        suspend();
        int offset = reserve(field, Checks.between("A claim's length", length, 0, Integer.MAX_VALUE));
        resume();
        return claim.open(record, offset, length);
    }

    @Override
    public final EntryBuilder shrinkClaim(int length) {
        open = false;
        encoder.shrink(claim.requireAtLeast(length), length);
        claim.end();
        return resume();
    }

    @Override
    public final long commit() {
        return finish(true);
    }

    @Override
    public final long tryCommit() {
        return finish(false);
    }

    private long finish(boolean throwsIfFull) {
        suspend();
        if (encoder.isEmpty()) {
            throw new IllegalStateException("An entry needs at least one field. Put one before you commit.");
        }
        encoder.publish(record, 0);
        return submit(record, encoder.millis(), throwsIfFull);
    }

    @Override
    public final void abort() {
        open = false;
        claim.end();
    }
}
