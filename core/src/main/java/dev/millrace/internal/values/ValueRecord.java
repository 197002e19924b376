package dev.millrace.internal.values;

import dev.millrace.Name;
import dev.millrace.Value;
import dev.millrace.internal.text.ByteArrays;
import java.util.zip.CRC32C;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Checks one record of a {@link ValueFile}, which draws it. */
final class ValueRecord {
    static final int CHECKSUM = 4;
    static final int EXPIRES = 8;
    static final int STAMP = 16;
    static final int KEY_LENGTH = 24;
    static final int VALUE_LENGTH = 28;
    static final int KEY = 32;
    static final int MOST_BYTES = KEY + Name.MAX_BYTES + Value.MAX_BYTES;

    private static final int CRC32C_POLYNOMIAL = 0x82F63B78;

    private ValueRecord() {}

    static boolean isWhole(UnsafeBuffer bytes, int place) {
        return fits(bytes, place) && bytes.getInt(place + CHECKSUM) == checksum(bytes, place);
    }

    private static boolean fits(UnsafeBuffer bytes, int place) {
        return Integer.compareUnsigned(bytes.getInt(place + KEY_LENGTH), Name.MAX_BYTES) <= 0
                && bytes.getInt(place + VALUE_LENGTH) <= Value.MAX_BYTES
                && length(bytes, place) <= bytes.capacity() - place;
    }

    static int length(UnsafeBuffer bytes, int place) {
        return KEY + bytes.getInt(place + KEY_LENGTH) + Math.max(0, bytes.getInt(place + VALUE_LENGTH));
    }

    static int checksum(UnsafeBuffer bytes, int place) {
        CRC32C crc = new CRC32C();
        crc.update(ByteArrays.copyOf(bytes, place + EXPIRES, length(bytes, place) - EXPIRES));
        return (int) crc.getValue();
    }

    static byte[] key(UnsafeBuffer bytes, int place) {
        return ByteArrays.copyOf(bytes, place + KEY, bytes.getInt(place + KEY_LENGTH));
    }

    /**
     * The record as it was, if one bad byte explains why it is not whole. That names the key even if the byte is in it.
     * The value is not to be used: worse damage looks like one bad byte once in 16 million times for each byte.
     */
    static @Nullable UnsafeBuffer mend(UnsafeBuffer file, int place) {
        UnsafeBuffer record =
                new UnsafeBuffer(ByteArrays.copyOf(file, place, Math.min(MOST_BYTES, file.capacity() - place)));
        if (fits(record, 0)) {
            // A CRC is linear. Run backwards, the difference shrinks to one byte at the place where that went in.
            int difference = record.getInt(CHECKSUM) ^ checksum(record, 0);
            for (int offset = length(record, 0) - 1; offset >= EXPIRES; offset--) {
                for (int bit = 0; bit < Byte.SIZE; bit++) {
                    difference = difference < 0 ? (difference ^ CRC32C_POLYNOMIAL) << 1 | 1 : difference << 1;
                }
                if (difference >>> Byte.SIZE == 0 && mends(record, offset, difference)) {
                    return trimmed(record);
                }
            }
        }
        // The checksum itself and the lengths cannot be found in that way.
        for (int offset = CHECKSUM; offset < KEY; offset = offset == EXPIRES - 1 ? KEY_LENGTH : offset + 1) {
            for (int flips = 1; flips <= 0xFF; flips++) {
                if (mends(record, offset, flips)) {
                    return trimmed(record);
                }
            }
        }
        return null;
    }

    private static boolean mends(UnsafeBuffer record, int offset, int flips) {
        byte found = record.getByte(offset);
        record.putByte(offset, (byte) (found ^ flips));
        boolean whole = isWhole(record, 0);
        if (!whole) {
            record.putByte(offset, found);
        }
        return whole;
    }

    private static UnsafeBuffer trimmed(UnsafeBuffer record) {
        return new UnsafeBuffer(ByteArrays.copyOf(record, 0, length(record, 0)));
    }
}
