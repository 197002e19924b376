package dev.millrace.internal.append.inbox;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.threads.Words;
import java.util.Arrays;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The bytes of an inbox. A <i>position</i> counts the bytes that have ever gone through its ring.
 *
 * <pre>
 * header facts: the ring's capacity, the lengths of the stream's and the producer's names, and their checksum
 *  64 holder   128 boot token at its last opening   192 tail                    by the producer
 * 136 removed                                                                   by whoever removes it
 * 144 start    152 released, which is the start once that has been flushed      by the holder of the stream's sync lock
 * 160 a number that no record before the start is above                         likewise, and before the start
 * 256 shapes, as in a segment   65536 the names   69632 the ring, and room for its last record to run on
 * </pre>
 *
 * <p>Crash: the producer overwrites only what lies below the released position, so a power loss leaves a start at which its records begin.
 */
final class InboxFile {
    static final int HOLDER = 64;
    static final int REMOVED = 136;
    static final int START = 144;
    static final int RELEASED = 152;
    static final int FREED_NUMBER = 160;
    static final int TAIL = 192;
    static final int SHAPES_END = 1 << 16;
    private static final int OPENED_IN = 128;
    private static final int RING = SHAPES_END + MappedRegion.PAGE_BYTES;

    final StoreContext store;
    final MappedRegion region;
    final UnsafeBuffer words;
    final int capacity;
    final int mostRecordBytes;
    final Name stream;
    final Name producer;

    InboxFile(StoreContext store, MappedRegion region) {
        this.store = store;
        this.region = region;
        this.words = region.buffer();
        this.capacity = (int) FileHeader.fact(words, 0);
        this.mostRecordBytes = Math.min(capacity / 4, 1 << 20);
        int streamBytes = (char) FileHeader.fact(words, 1);
        byte[] names = new byte[streamBytes + (char) FileHeader.fact(words, 2)];
        require(capacity >= 1 << 16
                && Integer.bitCount(capacity) == 1
                && words.capacity() == RING + capacity + mostRecordBytes
                && names.length <= RING - SHAPES_END);
        words.getBytes(SHAPES_END, names);
        require(Checked.checksum(names, names.length) == (int) FileHeader.fact(words, 3));
        this.stream = Name.of(Arrays.copyOf(names, streamBytes));
        this.producer = Name.of(Arrays.copyOfRange(names, streamBytes, names.length));
        start();
    }

    private void require(boolean isSound) {
        if (!isSound) {
            throw new DamagedStoreException(region.path(), 0, "the inbox's header is not sound");
        }
    }

    /** Rises each time that a producer opens it, and perhaps cuts it short. */
    long epoch() {
        // Acquire: pairs with the release in mr_resume.
        return words.getLongAcquire(HOLDER);
    }

    /** The position of the first record that may not be synced in the stream. */
    long start() {
        long word = words.getLongAcquire(START);
        long position = word >>> Character.SIZE << 3;
        require(word == wordOf(position));
        return position;
    }

    static long wordOf(long position) {
        return position >>> 3 << Character.SIZE | (char) Words.mix(0, position);
    }

    int offsetOf(long position) {
        return RING + (int) (position & (capacity - 1));
    }

    /** The first word of the record at a position; 0 if there is none yet. */
    long headAt(long position) {
        // Acquire: pairs with the release in millrace_commit.
        return words.getLongAcquire(offsetOf(position));
    }

    /** Whether a reboot or a copy has come since its producer opened it. A record that is not whole is then only its end. */
    boolean mayBeTorn() {
        return store.incarnation() < 0
                || words.getLongVolatile(OPENED_IN)
                        != store.header().buffer().getLongVolatile(StoreHeader.BOOT_TOKEN_OFFSET);
    }

    MillraceException badRecord(long position, String problem) {
        return new MillraceException(
                MillraceException.Reason.DAMAGED,
                ("Producer '%s' is set aside: the record at offset %d of its inbox %s %s. Restart the producer, which goes on after its last"
                                + " sound entry. If the same record is refused again, delete that file first.")
                        .formatted(producer, offsetOf(position), region.path(), problem));
    }
}
