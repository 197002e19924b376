package dev.millrace.torture;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import org.agrona.IoUtil;
import org.agrona.concurrent.UnsafeBuffer;

/** What the processes were told by the store, kept in a mapped file of its own so that it outlives them. */
final class Ledger implements AutoCloseable {
    /** What a source knows of one of its orders. */
    static final class Fate {
        static final byte UNSENT = 0;
        static final byte IN_DOUBT = 1;
        static final byte COMMITTED = 2;
        static final byte REFUSED = 3;

        private Fate() {}
    }

    /** A word of each part. */
    enum Word {
        /** Set by a process before it opens the store. */
        STARTED,
        /** Rounds of work by the present process. */
        ROUNDS,
        /** Set before a signal, so that it lands in the engine and not in a sleep. */
        HURRY,
        /** The last number that a source used, or the last ordinal that a reader or the tick writer reached. */
        REACHED,
        /** Gaps that a reader was told of. */
        GAPS
    }

    /** Counts kept for each order, by ordinal. */
    enum Tally {
        FIRST_DELIVERIES,
        HANDLINGS,
        ACKNOWLEDGEMENTS
    }

    /** What a process makes of {@link Word#HURRY} once it has stopped resting. */
    static final long HURRYING = 2;

    static final int MOST_PER_SOURCE = 1 << 22;
    private static final int PART_BYTES = 64;
    private static final int FATES_OFFSET = 4096;
    private static final int TALLIES_OFFSET = FATES_OFFSET + 5 * MOST_PER_SOURCE;
    private static final int TALLY_BYTES = 3 * Integer.BYTES;
    private static final int FILE_BYTES = TALLIES_OFFSET + (5 * MOST_PER_SOURCE + 1) * TALLY_BYTES;

    private final UnsafeBuffer words;

    /** Maps the file, creating it as a hole if it is absent. */
    Ledger(Path file) {
        try (FileChannel channel =
                FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            words = new UnsafeBuffer(channel.map(FileChannel.MapMode.READ_WRITE, 0, FILE_BYTES));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    long get(Part part, Word word) {
        return words.getLongVolatile(offsetOf(part, word));
    }

    void set(Part part, Word word, long value) {
        words.putLongVolatile(offsetOf(part, word), value);
    }

    /** Whether the part has been told to hurry. If so, this answers that it does. */
    boolean hurries(Part part) {
        return words.compareAndSetLong(offsetOf(part, Word.HURRY), 1, HURRYING) || get(part, Word.HURRY) == HURRYING;
    }

    long increment(Part part, Word word) {
        return words.getAndAddLong(offsetOf(part, word), 1) + 1;
    }

    /** Whether a source has numbers left for another round. */
    boolean hasRoom(Part source) {
        return get(source, Word.REACHED) < MOST_PER_SOURCE - 100;
    }

    /** Takes a source's next number, and notes that it is about to be sent. */
    long nextInDoubt(Part source) {
        long number = increment(source, Word.REACHED);
        setFate(source, number, Fate.IN_DOUBT);
        return number;
    }

    byte fate(Part source, long number) {
        return words.getByteVolatile(offsetOf(source, number));
    }

    void setFate(Part source, long number, byte fate) {
        words.putByteVolatile(offsetOf(source, number), fate);
    }

    int count(Tally tally, long ordinal) {
        return words.getIntVolatile(offsetOf(tally, ordinal));
    }

    void add(Tally tally, long ordinal) {
        words.getAndAddInt(offsetOf(tally, ordinal), 1);
    }

    @SuppressWarnings("EnumOrdinal")
    private static int offsetOf(Part part, Word word) {
        return part.index() * PART_BYTES + word.ordinal() * Long.BYTES;
    }

    private static int offsetOf(Part source, long number) {
        return FATES_OFFSET + source.index() * MOST_PER_SOURCE + (int) Objects.checkIndex(number, MOST_PER_SOURCE);
    }

    @SuppressWarnings("EnumOrdinal")
    private static int offsetOf(Tally tally, long ordinal) {
        return Math.toIntExact(TALLIES_OFFSET + ordinal * TALLY_BYTES + (long) tally.ordinal() * Integer.BYTES);
    }

    @Override
    public void close() {
        ByteBuffer mapping = words.byteBuffer();
        words.wrap(new byte[0]);
        IoUtil.unmap(mapping);
    }
}
