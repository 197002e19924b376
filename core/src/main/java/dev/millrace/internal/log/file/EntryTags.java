package dev.millrace.internal.log.file;

import dev.millrace.Name;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.Varints;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.collections.LongArrayList;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What an entry carries besides its fields: a run of {@code type u8, varint length, bytes}. Unknown types are skipped.
 *
 * <pre>
 * ORIGIN    varint producer, varint the producer's number for it       an entry that came through a lane
 * PRODUCER  the name that scopes its idempotency key
 * KEY       its idempotency key
 * ID        varint ms, then varint sequence unless only ms was given   in a relay lane: the ID that was asked for
 * TICKET    varint ticket                                              an entry that was scheduled
 * DUE       varint ms                                                  on a shelf: when it is due
 * </pre>
 */
public final class EntryTags {
    public static final int ORIGIN = 1;
    public static final int PRODUCER = 2;
    public static final int KEY = 3;
    public static final int ID = 4;
    public static final int TICKET = 5;
    public static final int DUE = 6;

    private EntryTags() {}

    /** The content of one tag of the loaded entry; null if it has none of this type. */
    public static byte @Nullable [] find(NodeCursor entry, int type) {
        DirectBuffer buffer = entry.buffer();
        int end = entry.tagsOffset() + entry.tagsLength();
        for (int at = entry.tagsOffset(); at < end; ) {
            int length = (int) Varints.get(buffer, at + 1);
            int content = at + 1 + Varints.sizeOf(length);
            if (buffer.getByte(at) == type) {
                byte[] bytes = new byte[length];
                buffer.getBytes(content, bytes);
                return bytes;
            }
            at = content + length;
        }
        return null;
    }

    /** The varints in one tag of the loaded entry; none if it has no tag of this type. */
    public static long[] varints(NodeCursor entry, int type) {
        byte[] content = find(entry, type);
        LongArrayList varints = new LongArrayList();
        for (int at = 0; content != null && at < content.length; ) {
            long value = Varints.get(new UnsafeBuffer(content), at);
            varints.addLong(value);
            at += Varints.sizeOf(value);
        }
        return varints.toLongArray();
    }

    /** Collects one entry's tags. Reusable. */
    public static final class Builder {
        private final ExpandableArrayBuffer buffer = new ExpandableArrayBuffer(64);
        private int length;

        public Builder clear() {
            length = 0;
            return this;
        }

        public Builder add(int type, long value) {
            length = Varints.put(buffer, open(type, Varints.sizeOf(value)), value);
            return this;
        }

        public Builder add(int type, long first, long second) {
            int content = open(type, Varints.sizeOf(first) + Varints.sizeOf(second));
            length = Varints.put(buffer, Varints.put(buffer, content, first), second);
            return this;
        }

        public Builder add(int type, Name name) {
            byte[] bytes = name.toBytes();
            int content = open(type, bytes.length);
            buffer.putBytes(content, bytes);
            length = content + bytes.length;
            return this;
        }

        private int open(int type, int contentBytes) {
            buffer.putByte(length, (byte) type);
            return Varints.put(buffer, length + 1, contentBytes);
        }

        public DirectBuffer buffer() {
            return buffer;
        }

        public int length() {
            return length;
        }
    }
}
