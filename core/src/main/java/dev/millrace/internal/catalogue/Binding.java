package dev.millrace.internal.catalogue;

import dev.millrace.Name;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One record of the catalogue file. It gives a serial its name, taking both from any earlier binding in the scope; with
 * no name, it removes the serial.
 *
 * <pre>
 * 0          4                   8      12       20       28
 * +----------+-------------------+------+--------+--------+------+
 * | checksum | name length or -1 | kind | parent | serial | name |      checksum: CRC32C of all that follows it
 * +----------+-------------------+------+--------+--------+------+
 * </pre>
 *
 * <p>For a kind that 0.1.0 does not know the checksum is inverted, so that 0.1.0 refuses the file and does not crash on it.
 */
public record Binding(Scope scope, long serial, @Nullable Name name) {
    private static final int NAME_OFFSET = 28;

    byte[] encode() {
        byte[] nameBytes = name == null ? new byte[0] : name.toBytes();
        ByteBuffer record = ByteBuffer.allocate(NAME_OFFSET + nameBytes.length).order(ByteOrder.LITTLE_ENDIAN);
        record.putInt(0).putInt(name == null ? -1 : nameBytes.length);
        record.putInt(scope.kind()).putLong(scope.parent()).putLong(serial).put(nameBytes);
        return record.putInt(0, checksum(record, 0, record.capacity())).array();
    }

    /** Reads the record at the buffer's position; null, without moving, if it is not whole. */
    static @Nullable Binding decode(ByteBuffer records) {
        int start = records.position();
        if (records.remaining() < NAME_OFFSET) {
            return null;
        }
        int nameLength = records.getInt(start + Integer.BYTES);
        if (nameLength > records.remaining() - NAME_OFFSET
                || records.getInt(start) != checksum(records, start, NAME_OFFSET + Math.max(0, nameLength))) {
            return null;
        }
        records.position(start + 2 * Integer.BYTES);
        Scope scope = new Scope(records.getInt(), records.getLong());
        long serial = records.getLong();
        byte[] name = new byte[Math.max(0, nameLength)];
        records.get(name);
        return new Binding(scope, serial, nameLength < 0 ? null : Name.of(name));
    }

    private static int checksum(ByteBuffer records, int start, int length) {
        CRC32C crc = new CRC32C();
        crc.update(records.slice(start + Integer.BYTES, length - Integer.BYTES));
        int kind = records.getInt(start + 2 * Integer.BYTES);
        return kind > Scope.LAST_OF_FORMAT_1 ? ~(int) crc.getValue() : (int) crc.getValue();
    }
}
