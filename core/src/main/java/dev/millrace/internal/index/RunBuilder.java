package dev.millrace.internal.index;

import dev.millrace.DamagedStoreException;
import dev.millrace.Field;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import java.util.Arrays;
import java.util.List;

/** Writes runs, from the log or from other runs. Its buffers are reused. For one thread. */
final class RunBuilder {
    static final int MOST_FRESH_ENTRIES = 1 << 16;

    private static final int DIGIT_BITS = 11;
    private static final int DIGITS = 1 << DIGIT_BITS;

    final byte[] scratch = new byte[NewFile.PIECE_BYTES];

    private final StreamLog log;
    private final Key probe = new Key();
    private final int[] places = new int[DIGITS + 1];
    private long[] postings = {};
    private long[] spare = {};

    RunBuilder(StreamLog log) {
        this.log = log;
    }

    /** It takes deleted entries too, since a power loss can undo a deletion. */
    void build(Field field, Run.Range range) {
        if (postings.length < range.span()) {
            postings = new long[(int) Math.min(MOST_FRESH_ENTRIES, 2 * range.span())];
            spare = new long[postings.length];
        }
        int count = 0;
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekOrdinal(range.first());
            for (; cursor.load() && cursor.ordinal() < range.end(); cursor.advance()) {
                if (probe.load(cursor.view(), field)) {
                    postings[count++] = range.postingOf(probe.hash(), cursor.ordinal());
                }
            }
        }
        sortByHash(count);
        try (NewFile file = newFile(range)) {
            Run.Writer run = new Run.Writer(range, file);
            for (int i = 0; i < count; i++) {
                run.add(postings[i]);
            }
            run.publish(log);
        }
    }

    /** A radix sort, which keeps each hash's ordinals in order, and takes a quarter of the time that {@code Arrays.sort} does. */
    private void sortByHash(int count) {
        for (int shift = Integer.numberOfTrailingZeros(Run.MOST_ENTRIES); shift < Long.SIZE; shift += DIGIT_BITS) {
            long[] unsorted = postings;
            Arrays.fill(places, 0);
            for (int i = 0; i < count; i++) {
                places[digitOf(unsorted[i], shift) + 1]++;
            }
            for (int digit = 1; digit < DIGITS; digit++) {
                places[digit] += places[digit - 1];
            }
            for (int i = 0; i < count; i++) {
                spare[places[digitOf(unsorted[i], shift)]++] = unsorted[i];
            }
            postings = spare;
            spare = unsorted;
        }
    }

    private static int digitOf(long posting, int shift) {
        return (int) ((posting ^ Long.MIN_VALUE) >>> shift) & (DIGITS - 1);
    }

    /** Writes one run from neighbours, without the postings below its range. It throws {@link DamagedStoreException}. */
    void merge(List<Run> neighbours, Run.Range range) {
        Run[] inputs = neighbours.toArray(Run[]::new);
        int[] taken = new int[inputs.length];
        long[] heads = new long[inputs.length];
        int left = inputs.length;
        for (int i = left - 1; i >= 0; i--) {
            left = advance(inputs, taken, heads, i, left, range);
        }
        try (NewFile file = newFile(range)) {
            Run.Writer run = new Run.Writer(range, file);
            while (left > 0) {
                int least = 0;
                for (int i = 1; i < left; i++) {
                    least = heads[i] < heads[least] ? i : least;
                }
                run.add(heads[least]);
                left = advance(inputs, taken, heads, least, left, range);
            }
            run.publish(log);
        }
    }

    /** Loads an input's next posting, or puts the last input in its place. Returns how many inputs are left. */
    private static int advance(Run[] inputs, int[] taken, long[] heads, int input, int left, Run.Range range) {
        Run run = inputs[input];
        while (taken[input] < run.postings()) {
            long posting = run.getInOrder(taken[input]++);
            long ordinal = run.range().ordinalOf(posting);
            if (ordinal >= range.first()) {
                heads[input] = range.postingOf(posting, ordinal);
                return left;
            }
        }
        inputs[input] = inputs[left - 1];
        taken[input] = taken[left - 1];
        heads[input] = heads[left - 1];
        return left - 1;
    }

    private NewFile newFile(Run.Range range) {
        return new NewFile(log.store().disk(), Runs.directoryOf(log).resolve(range.fileName()), scratch);
    }
}
