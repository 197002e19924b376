package dev.millrace.internal.offheap.record;

import static dev.millrace.internal.offheap.record.RecordLayout.CHECKSUM_OFFSET;
import static dev.millrace.internal.offheap.record.RecordLayout.END_MARK;
import static dev.millrace.internal.offheap.record.RecordLayout.LONG_HEAD_BYTES;
import static dev.millrace.internal.offheap.record.RecordLayout.SHORT_HEAD_BYTES;

import dev.millrace.internal.offheap.MappedRegion;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Checks whole nodes, for one thread. A node's checksum is the CRC32C of all its bytes, and is in the master or end mark that follows it.
 * Until there is one, three <i>marks</i> near the start of the buffer stand in. Each is an offset {@code << 32}, plus the checksum of the node so far.
 *
 * <pre>
 * 104        the writer's, stored just after each commit
 * 112, 120   those of the last two syncs. A power loss can keep a sync's mark and take its records, but then the other holds.
 * </pre>
 */
public final class NodeChecksums {
    public static final int DAMAGED = -1;

    static final int WRITERS_MARK = 104;
    private static final int SYNCED_MARK = 112;
    private static final int OTHER_SYNCED_MARK = 120;

    private final Checksum checksum = new Checksum();

    /**
     * Where the node at {@code master} ends, or {@link #DAMAGED}. Records beyond every mark are taken as sound: they are being committed, or their
     * writer died doing so, and have never left memory.
     */
    public int endOf(UnsafeBuffer nodes, int master) {
        return check(nodes, master, true);
    }

    /** How far some checksum vouches for the node at {@code master}; that offset itself if none does. */
    public int provenEndOf(UnsafeBuffer nodes, int master) {
        return check(nodes, master, false);
    }

    private int check(UnsafeBuffer nodes, int master, boolean trustsFresh) {
        long address = MappedRegion.addressOf(nodes, 0, OTHER_SYNCED_MARK + Long.BYTES);
        int end = walk(address, master, nodes.capacity());
        if (isClosedAt(nodes, master, end) && of(address, master, end) == nodes.getInt(end + CHECKSUM_OFFSET)) {
            return end;
        }
        // Acquire: pairs with the release in NodeWriter.mark. The second walk sees all that the marks cover.
        long writers = nodes.getLongAcquire(WRITERS_MARK);
        long synced = nodes.getLongAcquire(SYNCED_MARK);
        long other = nodes.getLongAcquire(OTHER_SYNCED_MARK);
        end = walk(address, master, nodes.capacity());
        boolean closed = isClosedAt(nodes, master, end);
        if (closed && of(address, master, end) == nodes.getInt(end + CHECKSUM_OFFSET)) {
            return end;
        }
        int proven = prove(address, master, master, end, writers);
        proven = prove(address, master, proven, end, synced);
        proven = prove(address, master, proven, end, other);
        if (!trustsFresh) {
            return proven;
        }
        int claimed = Math.max(offsetOf(writers), Math.max(offsetOf(synced), offsetOf(other)));
        return end > master && (proven == end || (!closed && claimed <= proven)) ? end : DAMAGED;
    }

    /** Steps over the master and the records after it, as far as their lengths make sense. */
    private static int walk(long address, int master, int capacity) {
        int last = capacity - SHORT_HEAD_BYTES;
        if (master < 0 || master > last - LONG_HEAD_BYTES) {
            return master;
        }
        int end = master;
        // Acquire: pairs with the release in NodeWriter.publish.
        int word = UnsafeApi.getIntAcquire(null, address + end);
        if (!RecordLayout.isMaster(word) || RecordLayout.lengthOf(word) < LONG_HEAD_BYTES) {
            return master;
        }
        int first = RecordLayout.strideOf(word);
        if (first <= last - end) {
            end = pastEqualRecords(address, master + first, last);
            word = UnsafeApi.getIntAcquire(null, address + end);
        }
        while (end > master && word > 0 && (word & RecordLayout.MASTER) == 0) {
            int stride = RecordLayout.strideOf(word);
            if (stride < SHORT_HEAD_BYTES || stride > last - end) {
                break;
            }
            end += stride;
            word = UnsafeApi.getIntAcquire(null, address + end);
        }
        return end;
    }

    /** While the words are the same, no load has to wait for the one before. */
    private static int pastEqualRecords(long address, int from, int last) {
        int word = UnsafeApi.getIntAcquire(null, address + from);
        int stride = RecordLayout.strideOf(word);
        int end = from;
        if (word > 0 && (word & RecordLayout.MASTER) == 0 && stride >= SHORT_HEAD_BYTES) {
            while (stride <= last - end && UnsafeApi.getIntAcquire(null, address + end) == word) {
                end += stride;
            }
        }
        return end;
    }

    private static boolean isClosedAt(UnsafeBuffer nodes, int master, int end) {
        int word = end > master ? nodes.getIntAcquire(end) : 0;
        return word == END_MARK || RecordLayout.isMaster(word);
    }

    private int prove(long address, int master, int proven, int end, long mark) {
        int claimed = offsetOf(mark);
        return claimed > proven && claimed <= end && of(address, master, claimed) == (int) mark ? claimed : proven;
    }

    private int of(long address, int from, int to) {
        return checksum.reset().add(address + from, to - from).value();
    }

    private static int offsetOf(long mark) {
        return (int) (mark >>> Integer.SIZE);
    }

    static long markOf(int offset, int checksum) {
        return (long) offset << Integer.SIZE | Integer.toUnsignedLong(checksum);
    }

    private long markOf(UnsafeBuffer nodes, int master, int end) {
        return markOf(end, of(MappedRegion.addressOf(nodes, 0, end), master, end));
    }

    /** Before a flush, for records that have just been checked. Any earlier flush must have succeeded, or been made again. */
    public void markForSync(UnsafeBuffer nodes, int master, int end) {
        long synced = nodes.getLongVolatile(SYNCED_MARK);
        long other = nodes.getLongVolatile(OTHER_SYNCED_MARK);
        // The older goes. So does one beyond the end, which is damaged, and would otherwise stay for ever.
        boolean first = offsetOf(other) <= end && (synced < other || offsetOf(synced) > end);
        nodes.putLongVolatile(first ? SYNCED_MARK : OTHER_SYNCED_MARK, markOf(nodes, master, end));
    }

    /** Stores the writer's mark for records that have just been checked, if it has yet to, or died first. */
    public void helpWriter(UnsafeBuffer nodes, int master, int end) {
        long writers = nodes.getLongVolatile(WRITERS_MARK);
        if (offsetOf(writers) < end) {
            nodes.compareAndSetLong(WRITERS_MARK, writers, markOf(nodes, master, end));
        }
    }

    /** For recovery, which is about to cut the records from {@code end} on. */
    public void cutMarks(UnsafeBuffer nodes, int master, int end) {
        long mark = markOf(nodes, master, end);
        for (int at = WRITERS_MARK; at <= OTHER_SYNCED_MARK; at += Long.BYTES) {
            nodes.putLongVolatile(at, mark);
        }
    }
}
