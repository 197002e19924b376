package dev.millrace.internal.offheap.record;

import static dev.millrace.internal.offheap.record.RecordLayout.CHECKSUM_OFFSET;
import static dev.millrace.internal.offheap.record.RecordLayout.LONG_HEAD_BYTES;
import static dev.millrace.internal.offheap.record.RecordLayout.SHORT_HEAD_BYTES;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** The checksum of a record that stands alone, outside any node. For one thread. */
public final class RecordChecksum {
    private final Checksum checksum = new Checksum();

    int of(byte @Nullable [] array, long record, int word) {
        return checksum.reset()
                        .add(array, record + SHORT_HEAD_BYTES, RecordLayout.lengthOf(word) - SHORT_HEAD_BYTES)
                        .value()
                ^ word;
    }

    /** Whether a whole record with this word is at {@code offset}, and its holder has mixed {@code salt} into its checksum. */
    public boolean matches(DirectBuffer buffer, int offset, int word, long salt) {
        return word > 0
                && RecordLayout.lengthOf(word) > LONG_HEAD_BYTES
                && RecordLayout.strideOf(word) <= buffer.capacity() - offset - Long.BYTES
                && (of(buffer.byteArray(), buffer.addressOffset() + offset, word) ^ (int) salt)
                        == buffer.getInt(offset + CHECKSUM_OFFSET);
    }
}
