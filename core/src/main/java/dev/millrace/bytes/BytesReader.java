package dev.millrace.bytes;

import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.MillraceException;
import net.openhft.chronicle.bytes.BytesIn;
import net.openhft.chronicle.bytes.ReadBytesMarshallable;

/**
 * Reads values with Chronicle Bytes where they lie, without allocating. It belongs to one thread, and needs no closing.
 *
 * <pre>{@code
 * reader.poll(entry -> book.add(bytes.read(entry, ORDER, order)), 64);
 * }</pre>
 */
public final class BytesReader {
    private final ValueBytes bytes;

    private BytesReader() {
        bytes = ValueBytes.create();
    }

    /**
     * A new reader.
     *
     * @throws MillraceException with {@code UNSUPPORTED_PLATFORM}, naming the flag, if the JVM lacks one
     */
    public static BytesReader create() {
        ChronicleAccess.check();
        return new BytesReader();
    }

    /**
     * The value of {@code field}, positioned at its start. The result is valid until the handler returns or this reader
     * is used again. Do not release it.
     */
    public BytesIn<?> view(EntryView entry, Field field) {
        bytes.readFrom(entry.value(field));
        return bytes;
    }

    /** Fills {@code target} from the value of {@code field}, and returns it. */
    public <T extends ReadBytesMarshallable> T read(EntryView entry, Field field, T target) {
        target.readMarshallable(view(entry, field));
        return target;
    }
}
