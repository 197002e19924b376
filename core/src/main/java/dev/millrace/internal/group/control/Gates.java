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
import dev.millrace.internal.threads.Words;
import java.nio.ByteOrder;
import java.nio.file.Path;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * An ordered group's file {@code gates}. Each key hashes to a gate from 1 to 65,535, which is a word from offset 64 on.
 *
 * <pre>
 *  63    48 47                                    1    0
 * +-------+----------------------------------------+---------+
 * | epoch | the ordinal that was admitted last, or 0 | settled |    settled: a hint that spares a look at its slot
 * +-------+----------------------------------------+---------+
 * </pre>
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

    private static final int BYTES = FileHeader.BYTES + COUNT * Long.BYTES;
    private static final long SETTLED = 1;

    private final MappedRegion region;
    private final UnsafeBuffer words;

    public Gates(Disk disk, Path directory, long group) {
        region = FileHeader.GATES.mapExisting(disk, directory.resolve(FILE_NAME), group);
        words = region.buffer();
    }

    /** Needs the group's lock. The file is never deleted, so nobody can be left with an old one. */
    public static void createUnlessWhole(StoreContext store, Path directory, long group) {
        Path file = directory.resolve(FILE_NAME);
        try (MappedRegion whole = DamageLog.IGNORED.map(FileHeader.GATES, store.disk(), file, group)) {
            if (whole == null) {
                UnsafeBuffer empty = FileHeader.GATES.newHead(BYTES, BYTES, group);
                store.disk().replace(file, empty.byteArray(), true);
                store.disk().flush(directory);
            }
        }
    }

    /** The hash is part of the format. */
    public static int of(EntryView entry, Field key) {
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
        hash = Words.mix(Words.mix(Words.mix(hash, 0), rest), 0);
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

    /** Whether the entry at the cursor has yet to go through. */
    public static boolean isBehind(long word, long cursor) {
        return CursorWord.epoch(word) == CursorWord.epoch(cursor) && lastOf(word) < CursorWord.ordinal(cursor);
    }

    public long word(int gate) {
        return words.getLongVolatile(offsetOf(gate));
    }

    /** Has the gate name the entry at {@code cursor}, unless it has moved on to a later entry or epoch. */
    public void raise(int gate, long cursor) {
        long raised = wordFor(CursorWord.epoch(cursor), CursorWord.ordinal(cursor));
        long word;
        do {
            word = word(gate);
        } while (isBehind(word, cursor) && !words.compareAndSetLong(offsetOf(gate), word, raised));
    }

    /** The word is as it was before the entry was settled, since a rewind may have admitted it again since */
    public void noteSettled(int gate, long word, long ordinal) {
        if (lastOf(word) == ordinal) {
            words.compareAndSetLong(offsetOf(gate), word, word | SETTLED);
        }
    }

    /** While the group is closed. */
    public void rewrite(int epoch, long[] lastByGate) {
        for (int gate = 0; gate < COUNT; gate++) {
            words.putLongVolatile(offsetOf(gate), wordFor(epoch, lastByGate[gate]));
        }
    }

    private static long wordFor(int epoch, long ordinal) {
        return CursorWord.of(epoch, ordinal << 1);
    }

    private static int offsetOf(int gate) {
        return FileHeader.BYTES + gate * Long.BYTES;
    }

    /** Throws if a gate is of another epoch than the group, or ahead of its cursor. */
    public void check(GroupControl control) {
        int epoch = CursorWord.epoch(control.cursor());
        for (int gate = control.isClosed() ? COUNT : 0; gate < COUNT; gate++) {
            long word = word(gate);
            long cursor = control.cursor();
            if (CursorWord.epoch(cursor) == epoch && !isBehind(word, cursor + 1)) {
                throw damage(gate);
            }
        }
    }

    public DamagedStoreException damage(int gate) {
        return new DamagedStoreException(region.path(), offsetOf(gate), "a gate does not fit its group's cursor");
    }

    public MappedRegion region() {
        return region;
    }

    @Override
    public void close() {
        region.close();
    }
}
