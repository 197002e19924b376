package dev.millrace.internal.group.control;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.record.FieldName;
import dev.millrace.internal.offheap.record.FieldReader;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.text.EncodedField;
import dev.millrace.internal.text.StoredValues;
import dev.millrace.internal.threads.Words;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.agrona.CloseHelper;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * An ordered group's gates. Each key hashes to a gate from 1 to 65,535, which is a word.
 *
 * <pre>
 *  63    48 47                                    1    0
 * +-------+----------------------------------------+---------+
 * | epoch | the ordinal that was admitted last, or 0 | settled |    settled: a hint that spares a look at its slot
 * +-------+----------------------------------------+---------+
 * </pre>
 *
 * <p>Most groups have few keys, so the file {@code gates} has only 256 buckets of four places, and a word for each bucket that names
 * their gates. A gate takes a place in its bucket at its first use, for good. One that finds none is in {@code more-gates}, which
 * is made then and has a place for every gate. So has a {@code gates} of an earlier format.
 *
 * <p>Owner: anyone, by CAS, within an epoch. The holder of the group's lock rewrites them all for a new one.
 *
 * <p>Crash: only a seal flushes them, since recovery starts an epoch.
 */
public final class Gates implements AutoCloseable {
    public static final String FILE_NAME = "gates";
    public static final int COUNT = 1 << 16;

    /** The gate of an entry that has no key. */
    public static final int NONE = 0;

    private static final String MORE_NAME = "more-gates";
    private static final int BUCKETS = 256;
    private static final int PER_BUCKET = Long.SIZE / Character.SIZE;

    // The first place is that of NONE.
    private static final int FEW_PLACES = 1 + BUCKETS * PER_BUCKET;
    private static final int ELSEWHERE = -1;
    private static final long SETTLED = 1;

    private final Disk disk;
    private final long group;
    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final int places;
    private volatile @Nullable Gates more;

    public Gates(Disk disk, Path directory, long group) {
        this(disk, FileHeader.GATES.mapExisting(disk, directory.resolve(FILE_NAME), group), group);
    }

    private Gates(Disk disk, MappedRegion region, long group) {
        this.disk = disk;
        this.group = group;
        this.region = region;
        words = region.buffer();
        places = words.capacity() == offsetOf(COUNT) ? COUNT : FEW_PLACES;
    }

    /** Needs the group's lock. A whole file is never deleted, so nobody can be left with an old one. */
    public static void createUnlessWhole(StoreContext store, Path directory, long group) {
        Disk disk = store.disk();
        if (Files.exists(directory.resolve(MORE_NAME)) && !isWhole(disk, directory.resolve(MORE_NAME), group)) {
            disk.delete(directory.resolve(MORE_NAME));
        }
        if (!isWhole(disk, directory.resolve(FILE_NAME), group)) {
            int bytes = offsetOf(FEW_PLACES + BUCKETS);
            disk.replace(
                    directory.resolve(FILE_NAME),
                    FileHeader.GATES.newHead(bytes, bytes, group).byteArray(),
                    true);
            disk.flush(directory);
        }
    }

    private static boolean isWhole(Disk disk, Path file, long group) {
        try (MappedRegion whole = DamageLog.IGNORED.map(FileHeader.GATES, disk, file, group)) {
            return whole != null;
        }
    }

    /** The hash is part of the format. */
    public static int of(EntryView entry, Field key) {
        long tiny = entry instanceof StoredValues stored ? tinyText(stored.reader(), EncodedField.nameOf(key)) : 0;
        return tiny != 0
                ? gateOf((Long.SIZE - 1 - Long.numberOfLeadingZeros(tiny)) / Byte.SIZE, tiny)
                : ofText(entry, key);
    }

    /** A 1 and then the bytes of a key's text, if there are fewer than eight and they need not be written out; otherwise 0. */
    private static long tinyText(FieldReader fields, FieldName key) {
        if (fields.holds(key, FieldType.SHORT_TEXT)) {
            long packed = fields.valueOf(key);
            int bits = Byte.SIZE * FieldType.lengthOfShortText(packed);
            return bits == Long.SIZE ? 0 : 1L << bits | Long.reverseBytes(packed) >>> -bits;
        }
        long number = fields.holds(key, FieldType.INTEGER) ? fields.valueOf(key) : -1;
        if (number < 0 || number >= 10_000_000) {
            return 0;
        }
        long digits = 0;
        int bits = 0;
        for (int left = (int) number; left != 0 || bits == 0; left /= 10, bits += Byte.SIZE) {
            digits |= (long) ('0' + left % 10) << bits;
        }
        return 1L << bits | digits;
    }

    private static int ofText(EntryView entry, Field key) {
        int index = entry.indexOf(key);
        if (index < 0) {
            return NONE;
        }
        DirectBuffer value = entry.value(index);
        int length = value.capacity();
        long hash = length;
        int at = 0;
        for (; at + Long.BYTES <= length; at += Long.BYTES) {
            hash = Words.mix(hash, value.getLong(at, ByteOrder.LITTLE_ENDIAN));
        }
        long rest = 1;
        for (; at < length; at++) {
            rest = rest << Byte.SIZE | Byte.toUnsignedInt(value.getByte(at));
        }
        return gateOf(hash, rest);
    }

    private static int gateOf(long hashOfWords, long rest) {
        long hash = Words.mix(Words.mix(Words.mix(hashOfWords, 0), rest), 0);
        return 1 + (int) (((hash & 0xFFFF_FFFFL) * (COUNT - 1)) >>> Integer.SIZE);
    }

    /** In a cluster. It is part of the format too. */
    public static int shareOf(int gate, long ordinal, int shares) {
        return gate == NONE ? (int) (ordinal % shares) : gate % shares;
    }

    public static long lastOf(long word) {
        return CursorWord.ordinal(word) >>> 1;
    }

    public static boolean isKnownClear(long word) {
        return (word & SETTLED) != 0 || lastOf(word) == 0;
    }

    /** Whether the entry at the cursor has yet to go through. A word is zero, in any epoch, if its file is newer than that. */
    public static boolean isBehind(long word, long cursor) {
        return word == 0
                || (CursorWord.epoch(word) == CursorWord.epoch(cursor) && lastOf(word) < CursorWord.ordinal(cursor));
    }

    public long word(int gate) {
        int place = placeOf(gate);
        return place == ELSEWHERE ? more().word(gate) : words.getLongVolatile(offsetOf(place));
    }

    /** For one who admits an entry without reading its {@link #word}. A new epoch must find the file that it may then write to. */
    public void makePlaceFor(int gate) {
        if (more == null && placeOf(gate) == ELSEWHERE) {
            more();
        }
    }

    private boolean compareAndSet(int gate, long expected, long word) {
        int place = placeOf(gate);
        return place == ELSEWHERE
                ? more().compareAndSet(gate, expected, word)
                : words.compareAndSetLong(offsetOf(place), expected, word);
    }

    private int placeOf(int gate) {
        if (places == COUNT || gate == NONE) {
            return gate;
        }
        int bucket = gate % BUCKETS;
        long owners = words.getLongVolatile(offsetOf(FEW_PLACES + bucket));
        // An owner never changes, so only a free place needs another look.
        for (int index = 0; index < PER_BUCKET; ) {
            int owner = (char) (owners >>> (index * Character.SIZE));
            if (owner == gate) {
                return 1 + bucket * PER_BUCKET + index;
            } else if (owner == NONE) {
                words.compareAndSetLong(
                        offsetOf(FEW_PLACES + bucket), owners, owners | (long) gate << (index * Character.SIZE));
                owners = words.getLongVolatile(offsetOf(FEW_PLACES + bucket));
            } else {
                index++;
            }
        }
        return ELSEWHERE;
    }

    private Gates more() {
        Gates known = more;
        return known != null ? known : Objects.requireNonNull(mapMore(true));
    }

    private synchronized @Nullable Gates mapMore(boolean creates) {
        Path file = region.path().resolveSibling(MORE_NAME);
        if (more == null && places != COUNT && (creates || Files.exists(file))) {
            if (!Files.exists(file)) {
                disk.create(
                        file,
                        FileHeader.GATES
                                .newHead(FileHeader.BYTES, offsetOf(COUNT), group)
                                .byteArray(),
                        offsetOf(COUNT));
            }
            more = new Gates(disk, FileHeader.GATES.mapExisting(disk, file, group), group);
        }
        return more;
    }

    private List<Gates> tables(boolean createsMore) {
        Gates second = mapMore(createsMore);
        return second == null ? List.of(this) : List.of(this, second);
    }

    /** The files that there are, after making the second if it {@code createsMore}. */
    public List<MappedRegion> regions(boolean createsMore) {
        return tables(createsMore).stream().map(table -> table.region).toList();
    }

    /** Has the gate name the entry at {@code cursor}, unless it has moved on to a later entry or epoch. */
    public void raise(int gate, long cursor) {
        long raised = wordFor(CursorWord.epoch(cursor), CursorWord.ordinal(cursor));
        long word;
        do {
            word = word(gate);
        } while (isBehind(word, cursor) && !compareAndSet(gate, word, raised));
    }

    /** The word is as it was before the entry was settled, since a rewind may have admitted it again since */
    public void noteSettled(int gate, long word, long ordinal) {
        if (lastOf(word) == ordinal) {
            compareAndSet(gate, word, word | SETTLED);
        }
    }

    /** While the group is closed. */
    public void rewrite(int epoch, long[] lastByGate) {
        for (Gates table : tables(false)) {
            for (int place = 0; place < table.places; place++) {
                table.words.putLongVolatile(offsetOf(place), wordFor(epoch, 0));
            }
        }
        for (int gate = 0; gate < COUNT; gate++) {
            if (lastByGate[gate] != 0) {
                raise(gate, CursorWord.of(epoch, lastByGate[gate]));
            }
        }
    }

    private static long wordFor(int epoch, long ordinal) {
        return CursorWord.of(epoch, ordinal << 1);
    }

    private static int offsetOf(int place) {
        return FileHeader.BYTES + place * Long.BYTES;
    }

    /** Throws if a gate is of another epoch than the group, or ahead of its cursor. */
    public void check(GroupControl control) {
        int epoch = CursorWord.epoch(control.cursor());
        for (Gates table : control.isClosed() ? List.<Gates>of() : tables(false)) {
            for (int place = 0; place < table.places; place++) {
                long word = table.words.getLongVolatile(offsetOf(place));
                long cursor = control.cursor();
                if (CursorWord.epoch(cursor) == epoch && !isBehind(word, cursor + 1)) {
                    throw table.damageAt(place);
                }
            }
        }
    }

    public DamagedStoreException damage(int gate) {
        return placeOf(gate) == ELSEWHERE ? more().damage(gate) : damageAt(placeOf(gate));
    }

    private DamagedStoreException damageAt(int place) {
        return new DamagedStoreException(region.path(), offsetOf(place), "a gate does not fit its group's cursor");
    }

    @Override
    public void close() {
        CloseHelper.closeAll(more, region);
    }
}
