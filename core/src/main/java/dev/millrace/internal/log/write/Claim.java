package dev.millrace.internal.log.write;

import dev.millrace.internal.offheap.record.NodeEncoder;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** The value that a caller is encoding in place, if there is one. */
public final class Claim {
    private static final byte[] NOTHING = {};
    private static final int NONE = -1;

    private final UnsafeBuffer window = new UnsafeBuffer(NOTHING);
    private byte[] discarded = NOTHING;
    private int length = NONE;

    MutableDirectBuffer open(NodeEncoder encoder, long target, int bytes) {
        encoder.show(target, bytes, window);
        length = bytes;
        return window;
    }

    /** For an entry that will not be kept, whose caller still needs somewhere to write. */
    public MutableDirectBuffer openDiscarded(int bytes) {
        discarded = discarded.length < bytes ? new byte[bytes] : discarded;
        window.wrap(discarded, 0, bytes);
        length = bytes;
        return window;
    }

    /** Returns its length, and throws unless it can be cut to {@code shorter}. */
    int requireAtLeast(int shorter) {
        if (length == NONE) {
            throw new IllegalStateException("There is no claim to shrink. Call this straight after claim.");
        }
        if (shorter < 0 || shorter > length) {
            throw new IllegalArgumentException(
                    "Cannot shrink a claim of %d bytes to %d. Claim enough to begin with.".formatted(length, shorter));
        }
        return length;
    }

    void end() {
        if (length != NONE) {
            length = NONE;
            // A buffer kept by the caller must not be able to change committed bytes.
            window.wrap(NOTHING);
        }
    }
}
