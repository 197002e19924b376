package dev.millrace.bytes;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import java.nio.BufferOverflowException;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.bytes.WriteBytesMarshallable;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Encodes values in place with Chronicle Bytes, without allocating. It belongs to one thread, and needs no closing.
 *
 * <pre>{@code
 * bytes.put(writer.begin(), ORDER, 256, order).commit();
 *
 * bytes.claim(writer.begin(), QUOTE, 64).writeLong(bid).writeLong(ask);
 * bytes.finish().commit();
 * }</pre>
 */
public final class BytesWriter {
    private final ValueBytes bytes;
    private @Nullable EntryBuilder openEntry;
    private @Nullable MutableDirectBuffer openClaim;

    private BytesWriter() {
        bytes = ValueBytes.create();
    }

    /**
     * A new writer.
     *
     * @throws MillraceException with {@code UNSUPPORTED_PLATFORM}, naming the flag, if the JVM lacks one
     */
    public static BytesWriter create() {
        ChronicleAccess.check();
        return new BytesWriter();
    }

    /**
     * Adds what {@code value} writes to {@code entry}, and returns the entry. If this throws, the entry is discarded.
     *
     * @param maxLength the room to reserve; what is not used is given back
     * @throws MillraceException with {@code TOO_LARGE} if the value needs more
     */
    public EntryBuilder put(EntryBuilder entry, Field field, int maxLength, WriteBytesMarshallable value) {
        Bytes<?> out = claim(entry, field, maxLength);
        try {
            value.writeMarshallable(out);
        } catch (RuntimeException | Error e) {
            forgetClaim();
            entry.abortAsFailed();
            if (e instanceof BufferOverflowException) {
                throw tooLarge(field, maxLength, e);
            }
            throw e;
        }
        return finish();
    }

    /**
     * Reserves up to {@code maxLength} bytes in {@code entry} and returns them, empty. Write the value, then call {@link
     * #finish} before anything else on the entry. Writing more throws {@link BufferOverflowException}; abort the entry
     * then. Do not release the result.
     */
    public Bytes<?> claim(EntryBuilder entry, Field field, int maxLength) {
        forgetClaim();
        MutableDirectBuffer claim = entry.claim(field, maxLength);
        bytes.writeTo(claim);
        openEntry = entry;
        openClaim = claim;
        return bytes;
    }

    /** Ends the claimed value at its write position, and returns its entry, to add to or commit. */
    public EntryBuilder finish() {
        EntryBuilder entry = openEntry;
        MutableDirectBuffer claim = openClaim;
        if (entry == null || claim == null) {
            throw new IllegalStateException("No value is being written. Call claim before finish.");
        }
        openEntry = null;
        return entry.shrinkClaim(bytes.finishWriting(claim));
    }

    private void forgetClaim() {
        if (openEntry != null) {
            openEntry = null;
            bytes.detach();
        }
    }

    private static MillraceException tooLarge(Field field, int maxLength, Throwable cause) {
        return new MillraceException(
                MillraceException.Reason.TOO_LARGE,
                "The value of '%s' needs more than the %d bytes reserved, so its entry was discarded. Raise maxLength."
                        .formatted(Name.of(field.toBytes()), maxLength),
                cause);
    }
}
