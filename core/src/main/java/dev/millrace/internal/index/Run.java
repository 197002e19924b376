package dev.millrace.internal.index;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.threads.Words;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The index of one field for a range of ordinals: a <i>posting</i> for each entry that has the field, deleted or not, in
 * rising order. So a key's entries lie side by side, oldest first.
 *
 * <pre>
 * file      | header | block | block | ...       facts: the stream's identity, field, first, end, and
 *                                                the incarnation that wrote it &lt;&lt; 32 | its number of postings
 * block     | 63 postings | check |
 * posting   | upper 42 bits of the key's hash | 22 bits: the ordinal less the first |
 * </pre>
 *
 * <p>It never changes, and is never flushed. Each block is checked as it is used, and throws {@link DamagedStoreException}.
 */
record Run(Range range, MappedRegion region, int postings) {
    static final long NONE = 0;
    static final int MOST_ENTRIES = 1 << 22;

    /** Pads the last block. No posting is higher. */
    private static final long PADDING = Long.MAX_VALUE;

    private static final long PLACE_MASK = MOST_ENTRIES - 1;
    private static final int BLOCK_POSTINGS = 63;
    private static final int BLOCK_BYTES = (BLOCK_POSTINGS + 1) * Long.BYTES;

    /** A field's hash, and the ordinals from {@code first} up to but not including {@code end}. */
    record Range(long field, long first, long end) {
        private static final Pattern NAME = Pattern.compile("(\\p{XDigit}{1,16})-(\\d{1,18})-(\\d{1,18})\\.run");

        static @Nullable Range parse(String fileName) {
            Matcher parts = NAME.matcher(fileName);
            return parts.matches()
                    ? new Range(
                            Long.parseUnsignedLong(parts.group(1), 16),
                            Long.parseLong(parts.group(2)),
                            Long.parseLong(parts.group(3)))
                    : null;
        }

        String fileName() {
            return Long.toHexString(field) + "-" + first + "-" + end + ".run";
        }

        long span() {
            return end - first;
        }

        long postingOf(long hash, long ordinal) {
            return (hash & ~PLACE_MASK) | (ordinal - first);
        }

        long ordinalOf(long posting) {
            return first + (posting & PLACE_MASK);
        }

        private long seedOf(int block) {
            return Words.mix(Words.mix(Words.mix(field, first), end), block);
        }
    }

    /** Null if there is no such file. */
    static @Nullable Run map(StreamLog log, Path directory, Range range) {
        MappedRegion region = FileHeader.RUN.map(
                log.store().disk(),
                directory.resolve(range.fileName()),
                log.control().identity(),
                range.field,
                range.first,
                range.end);
        return region == null ? null : new Run(range, region, (int) FileHeader.fact(region.buffer(), 4));
    }

    /** The first ordinal from this one on whose key may have this hash, or {@link #NONE}. */
    long atOrAfter(long hash, long ordinal) {
        return ordinalAt(countBelow(range.postingOf(hash, ordinal), false), hash);
    }

    /** The last such ordinal up to this one, or {@link #NONE}. */
    long atOrBefore(long hash, long ordinal) {
        return ordinalAt(countBelow(range.postingOf(hash, ordinal), true) - 1, hash);
    }

    private long ordinalAt(int index, long hash) {
        return index >= 0 && index < postings && ((get(index) ^ hash) & ~PLACE_MASK) == 0
                ? range.ordinalOf(get(index))
                : NONE;
    }

    /** It checks only the postings on either side of where it ends: if those are sound, they prove the place between them. */
    private int countBelow(long posting, boolean orEqual) {
        int low = 0;
        int high = postings;
        while (low < high) {
            int middle = (low + high) >>> 1;
            long found = get(middle);
            if (found < posting || (orEqual && found == posting)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        if (low < postings) {
            check(low / BLOCK_POSTINGS);
        }
        if (low > 0 && (low == postings || low % BLOCK_POSTINGS == 0)) {
            check((low - 1) / BLOCK_POSTINGS);
        }
        return low;
    }

    /** For a pass from index 0 upwards. */
    long getInOrder(int index) {
        if (index % BLOCK_POSTINGS == 0) {
            check(index / BLOCK_POSTINGS);
        }
        return get(index);
    }

    private long get(int index) {
        return region.buffer().getLong(FileHeader.BYTES + (index + index / BLOCK_POSTINGS) * Long.BYTES);
    }

    /** Whether it was written since the last reboot, so that no power loss can have torn it. */
    boolean isOf(long incarnation) {
        return (int) (FileHeader.fact(region.buffer(), 4) >>> Integer.SIZE) == (int) incarnation;
    }

    void checkAll() {
        for (int index = 0; index < postings; index += BLOCK_POSTINGS) {
            check(index / BLOCK_POSTINGS);
        }
    }

    private void check(int block) {
        UnsafeBuffer words = region.buffer();
        int start = FileHeader.BYTES + block * BLOCK_BYTES;
        long check = range.seedOf(block);
        for (int i = 0; i < BLOCK_POSTINGS; i++) {
            check = Words.mix(check, words.getLong(start + i * Long.BYTES));
        }
        if (check != words.getLong(start + BLOCK_BYTES - Long.BYTES)) {
            throw new DamagedStoreException(region.path(), start, "a block of the index fails its check");
        }
    }

    /** Takes postings in rising order. */
    static final class Writer {
        private final Range range;
        private final NewFile file;
        private int postings;
        private int inBlock;
        private long check;

        Writer(Range range, NewFile file) {
            this.range = range;
            this.file = file;
        }

        void add(long posting) {
            check = Words.mix(inBlock == 0 ? range.seedOf(postings / BLOCK_POSTINGS) : check, posting);
            file.putLong(posting);
            postings++;
            if (++inBlock == BLOCK_POSTINGS) {
                file.putLong(check);
                inBlock = 0;
            }
        }

        void publish(StreamLog log) {
            int unpadded = postings;
            while (inBlock > 0) {
                add(PADDING);
            }
            file.finish(
                    FileHeader.RUN,
                    log.control().identity(),
                    range.field,
                    range.first,
                    range.end,
                    log.store().incarnation() << Integer.SIZE | unpadded);
            file.publish();
        }
    }
}
