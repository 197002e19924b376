package dev.millrace.internal.schedule;

import dev.millrace.EntryBuilder;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.write.FieldWriter;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordChecksum;
import dev.millrace.internal.offheap.record.RecordLayout;
import java.nio.ByteBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Builds an entry in private memory, as a record that stands alone and whose ID's ms is the due time. For one thread, and reusable. */
public abstract class Draft extends FieldWriter {
    private static final int FIRST_BYTES = 256;

    private final StreamLog stream;
    private final RecordChecksum checksum = new RecordChecksum();

    private UnsafeBuffer record = new UnsafeBuffer();
    private int maxEntryBytes;
    private long due;
    private boolean open;

    protected Draft(StreamLog stream) {
        this.stream = stream;
    }

    /** Takes the finished record, which is off the heap and valid for this call. Returns what the commit does. */
    protected abstract long submit(UnsafeBuffer entry, long dueMillis, boolean throwsIfFull);

    public final EntryBuilder begin(long dueMillis, int mostBytes) {
        abort();
        Tickets.checkDue(dueMillis);
        maxEntryBytes = mostBytes;
        due = Math.max(0, dueMillis);
        begin(mostBytes);
        open = true;
        return this;
    }

    @Override
    protected final boolean admits(long bytes, long roomBytes) {
        if (!open) {
            throw new IllegalStateException("No entry is open. Call begin first.");
        }
        if (fieldBytes() + bytes > maxEntryBytes) {
            throw Failures.oversized(fieldBytes() + bytes, maxEntryBytes, stream.description());
        }
        if (!hasRoomFor((int) roomBytes)) {
            moveOffHeap((int) roomBytes);
        }
        allow(maxEntryBytes - fieldBytes());
        return true;
    }

    private void moveOffHeap(int moreBytes) {
        int needed = mostBytesWith(moreBytes);
        if (isStaged() || record.capacity() < needed) {
            UnsafeBuffer roomy = record.capacity() >= needed
                    ? record
                    : new UnsafeBuffer(
                            ByteBuffer.allocateDirect(Math.max(2 * record.capacity(), needed + FIRST_BYTES)));
            moveTo(roomy, 0, roomy.capacity());
            record = roomy;
        }
    }

    /** Whether bytes from elsewhere are a record that a draft gave for this time. */
    public static boolean isSound(byte[] bytes, long dueMillis) {
        UnsafeBuffer copy = new UnsafeBuffer(ByteBuffer.allocateDirect(bytes.length + 2 * Long.BYTES));
        copy.putBytes(0, bytes);
        int word = copy.getInt(0);
        NodeCursor cursor = new NodeCursor();
        cursor.moveTo(copy, 0, 0);
        return word == RecordLayout.longWord(bytes.length)
                && new RecordChecksum().matches(copy, 0, word, 0)
                && cursor.load(word)
                && cursor.millis() == dueMillis
                && cursor.fields().isWellFormed();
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
        try {
            admits(0, 0);
            moveOffHeap(0);
        } finally {
            abort();
        }
        if (isEmpty()) {
            throw Failures.emptyEntry();
        }
        finishAlone(due, checksum);
        return submit(record, due, throwsIfFull);
    }

    @Override
    public final void abort() {
        open = false;
        shut();
    }
}
