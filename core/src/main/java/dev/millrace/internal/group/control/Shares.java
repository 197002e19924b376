package dev.millrace.internal.group.control;

import dev.millrace.GroupSettings;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.WatchedWord;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The file {@code shares} of a group in a cluster: which shares this machine delivers, until when, and what the log says of all.
 *
 * <pre>
 * 64    lease       the {@code System.nanoTime()} at which delivery stops
 * 72    leased in   the store's incarnation then, since a reboot starts that clock again
 * 128   {@link Word}s
 * 256   a row of {@link Column}s for each share
 * </pre>
 *
 * <p>Owner: the node. What decides delivery changes only while the group is closed.
 *
 * <p>Crash: only the header and the number are flushed. After a reboot the node sets the group up again from the log.
 */
@SuppressWarnings("EnumOrdinal")
public final class Shares implements Territory {
    public static final String FILE_NAME = "shares";
    public static final int MOST = Long.SIZE;

    public enum Word {
        /** The group's, in the cluster's log; 0 until the node has adopted it. */
        NUMBER,
        /** The incarnation in which the pending list was set up; 0 while that is being changed. */
        ARRANGED_IN,
        /** How many SETIDs it has followed. */
        REWINDS,
        /** A bit for each share whose new entries are delivered here. */
        TAKING,
        /** When a share was last taken away without its last progress; 0 for never. */
        LOST_AT_NS,
        /** 1 if the log has this machine's consumers as active. */
        IS_ACTIVE,
        /** 1 while the shares are being gathered, to be split another way. */
        IS_SPLITTING,
        /** How many redrives and discards there have been. */
        EDITS
    }

    public enum Column {
        /** Its fencing token if its records are in this pending list, and else 0. */
        TOKEN,
        /** Its entries below this ordinal are not for this machine's cursor. */
        FROM,
        // The rest is as the log has it.
        HOME,
        LEAVING,
        LOGGED_TOKEN,
        NEXT,
        FIRST_NEEDED,
        PENDING,
        LAGGING,
        WAITING,
        LOWEST_PENDING,
        HIGHEST_PENDING
    }

    private static final int LEASE = 64;
    private static final int LEASED_IN = 72;
    private static final int WORDS = 128;
    private static final int ROWS = 256;
    private static final int ROW_BYTES = 120;
    private static final int BYTES = 2 * MappedRegion.PAGE_BYTES;

    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final WatchedWord lease;
    private final WatchedWord leasedIn;

    public Shares(Disk disk, Path directory, long group) {
        region = FileHeader.SHARES.mapExisting(disk, directory.resolve(FILE_NAME), group);
        words = region.buffer();
        lease = new WatchedWord(words, LEASE);
        leasedIn = new WatchedWord(words, LEASED_IN);
    }

    /** Nobody may have the group open as a cluster's. */
    public static void create(Disk disk, Path directory, long group, long number) {
        UnsafeBuffer file = FileHeader.SHARES.newHead(BYTES, BYTES, group);
        file.putLong(offsetOf(Word.NUMBER), number);
        disk.replace(directory.resolve(FILE_NAME), file.byteArray(), true);
        disk.flush(directory);
    }

    @Override
    public boolean mayDeliver(StoreContext store) {
        // Acquire: pairs with the volatile stores in lease, which follow any change of shares.
        return leasedIn.get() == store.incarnation() && lease.get() - System.nanoTime() > 0;
    }

    public void lease(long untilNs, long incarnation) {
        words.putLongVolatile(LEASE, untilNs);
        words.putLongVolatile(LEASED_IN, incarnation);
    }

    public long get(Word word) {
        return words.getLongVolatile(offsetOf(word));
    }

    public void set(Word word, long value) {
        put(offsetOf(word), value);
    }

    public long get(int share, Column column) {
        return words.getLongVolatile(offsetOf(share, column));
    }

    public void set(int share, Column column, long value) {
        put(offsetOf(share, column), value);
    }

    // A page that stays clean is not written back.
    private void put(int offset, long value) {
        if (words.getLongVolatile(offset) != value) {
            words.putLongVolatile(offset, value);
        }
    }

    private static int offsetOf(Word word) {
        return WORDS + word.ordinal() * Long.BYTES;
    }

    private static int offsetOf(int share, Column column) {
        return ROWS + share * ROW_BYTES + column.ordinal() * Long.BYTES;
    }

    @Override
    public boolean isTaking(int share) {
        return (get(Word.TAKING) >>> share & 1) != 0;
    }

    @Override
    public boolean isTakingAny() {
        return get(Word.TAKING) != 0;
    }

    @Override
    public long token(int share) {
        return get(share, Column.TOKEN);
    }

    @Override
    public @Nullable Filter narrow(@Nullable Filter filter, GroupSettings settings, long ordinal) {
        long[] from = new long[settings.shares()];
        boolean all = true;
        for (int share = 0; share < from.length; share++) {
            from[share] = isTaking(share) ? get(share, Column.FROM) : Long.MAX_VALUE;
            all &= from[share] <= ordinal;
        }
        return all ? filter : new Filter(filter, settings.orderBy().orElse(null), from);
    }

    /** No entry below this is unsettled, by the log. It is 0 if the node has yet to say. */
    public long firstNeeded(int count) {
        return IntStream.range(0, count)
                .mapToLong(share -> get(share, Column.FIRST_NEEDED))
                .min()
                .orElseThrow();
    }

    public MappedRegion region() {
        return region;
    }

    @Override
    public void close() {
        region.close();
    }
}
