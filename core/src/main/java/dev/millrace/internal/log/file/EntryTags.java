package dev.millrace.internal.log.file;

import dev.millrace.Name;
import dev.millrace.internal.offheap.Varints;
import dev.millrace.internal.offheap.record.NodeCursor;
import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What an entry carries besides its fields: a run of {@code type u8, varint length, bytes}. Unknown types are skipped.
 *
 * <pre>
 * ORIGIN    varint lane, number[, producer[, numbering]]       an entry that came through a lane; see {@link Origin}
 * FIRST     nothing                                           the first entry of a producer's numbering
 * PRODUCER  the name that scopes its idempotency key
 * KEY       its idempotency key
 * ID        varint ms, then varint sequence unless only ms was given   in a relay lane: the ID that was asked for
 * TICKET    varint ticket                                              an entry that was scheduled
 * LETTER    varint group, varint ordinal of its entry         a dead letter in a cluster
 * LOST      nothing                                           a deleted entry that salvage put in place of an unreadable one
 * STEP      varint number                                     an entry of a transaction; see {@link StepWords}
 * LABEL     a scheduled entry's idempotency key, or the stage that set it
 * </pre>
 */
public final class EntryTags {
    public static final int ORIGIN = 1;
    public static final int PRODUCER = 2;
    public static final int KEY = 3;
    public static final int ID = 4;
    public static final int TICKET = 5;

    public static final int FIRST = 7;
    public static final int LETTER = 8;
    public static final int LOST = 10;
    public static final int STEP = 9;
    public static final int LABEL = 11;

    private static final int MOST_VARINTS = 4;

    private EntryTags() {}

    /** The content of one tag of the loaded entry; null if it has none of this type. */
    public static byte @Nullable [] find(NodeCursor entry, int type) {
        int tag = offsetOf(entry, type);
        if (tag < 0) {
            return null;
        }
        byte[] content = new byte[(int) Varints.get(entry.buffer(), tag + 1)];
        entry.buffer().getBytes(tag + 1 + Varints.sizeOf(content.length), content);
        return content;
    }

    public static boolean has(NodeCursor entry, int type) {
        return offsetOf(entry, type) >= 0;
    }

    private static int offsetOf(NodeCursor entry, int type) {
        DirectBuffer buffer = entry.buffer();
        int end = entry.tagsOffset() + entry.tagsLength();
        for (int at = entry.tagsOffset(); at < end; at = endOf(buffer, at)) {
            if (buffer.getByte(at) == type) {
                return at;
            }
        }
        return -1;
    }

    private static int endOf(DirectBuffer buffer, int tag) {
        int length = (int) Varints.get(buffer, tag + 1);
        return tag + 1 + Varints.sizeOf(length) + length;
    }

    /** The varints in one tag of the loaded entry; none if it has no tag of this type. */
    public static long[] varints(NodeCursor entry, int type) {
        long[] values = new long[MOST_VARINTS];
        return Arrays.copyOf(values, readVarints(entry, type, values));
    }

    /** Returns how many it read. */
    public static int readVarints(NodeCursor entry, int type, long[] values) {
        DirectBuffer buffer = entry.buffer();
        int tag = offsetOf(entry, type);
        int count = 0;
        if (tag >= 0) {
            int end = endOf(buffer, tag);
            for (int at = end - (int) Varints.get(buffer, tag + 1); at < end && count < values.length; count++) {
                values[count] = Varints.get(buffer, at);
                at += Varints.sizeOf(values[count]);
            }
        }
        return count;
    }

    /** Collects one entry's tags. Reusable. */
    public static final class Builder {
        // Varints are written in whole words.
        private static final int SLACK = 2 * Varints.MOST_BYTES;

        private byte[] bytes = new byte[128];
        private int length;

        public Builder clear() {
            length = 0;
            return this;
        }

        public Builder add(int type) {
            length = open(type, 0);
            return this;
        }

        public Builder add(int type, long value) {
            int content = open(type, Varints.sizeOf(value));
            length = Varints.put(bytes, content, value);
            return this;
        }

        /** Adds two varints, and then the others for as long as they are not negative. */
        public Builder add(int type, long first, long second, long third, long fourth) {
            int tag = length;
            int end = open(type, 4 * Varints.MOST_BYTES);
            end = Varints.put(bytes, Varints.put(bytes, end, first), second);
            if (third >= 0) {
                end = Varints.put(bytes, end, third);
                end = fourth < 0 ? end : Varints.put(bytes, end, fourth);
            }
            bytes[tag + 1] = (byte) (end - tag - 2);
            length = end;
            return this;
        }

        public Builder add(int type, long first, long second) {
            return add(type, first, second, -1, -1);
        }

        public Builder add(int type, Name name) {
            byte[] text = name.toBytes();
            return add(type, new UnsafeBuffer(text), 0, text.length);
        }

        public Builder add(int type, DirectBuffer source, int offset, int count) {
            int content = open(type, count);
            source.getBytes(offset, bytes, content, count);
            length = content + count;
            return this;
        }

        private int open(int type, int contentBytes) {
            if (length + contentBytes + SLACK > bytes.length) {
                bytes = Arrays.copyOf(bytes, 2 * (length + contentBytes + SLACK));
            }
            bytes[length] = (byte) type;
            if (contentBytes < 0x80) {
                bytes[length + 1] = (byte) contentBytes;
                return length + 2;
            }
            return Varints.put(bytes, length + 1, contentBytes);
        }

        public byte[] bytes() {
            return bytes;
        }

        public int length() {
            return length;
        }
    }
}
