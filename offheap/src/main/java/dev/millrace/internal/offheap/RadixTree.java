package dev.millrace.internal.offheap;

import static dev.millrace.internal.offheap.RadixLayout.CAPACITY_OFFSET;
import static dev.millrace.internal.offheap.RadixLayout.COUNT_OFFSET;
import static dev.millrace.internal.offheap.RadixLayout.DEPTH_OFFSET;
import static dev.millrace.internal.offheap.RadixLayout.KEY_BYTES;
import static dev.millrace.internal.offheap.RadixLayout.KEY_BYTES_OFFSET;
import static dev.millrace.internal.offheap.RadixLayout.KEY_LOW_OFFSET;
import static dev.millrace.internal.offheap.RadixLayout.LEAF_BIT;
import static dev.millrace.internal.offheap.RadixLayout.LEAF_BYTES;
import static dev.millrace.internal.offheap.RadixLayout.LOWEST_OFFSET;
import static dev.millrace.internal.offheap.RadixLayout.NODE_COUNT_OFFSET;
import static dev.millrace.internal.offheap.RadixLayout.ROOT_OFFSET;
import static dev.millrace.internal.offheap.RadixLayout.VALUE_OFFSET;
import static dev.millrace.internal.offheap.RadixLayout.branchBytes;
import static dev.millrace.internal.offheap.RadixLayout.childKeyByte;
import static dev.millrace.internal.offheap.RadixLayout.childOffset;
import static dev.millrace.internal.offheap.RadixLayout.isLeaf;
import static dev.millrace.internal.offheap.RadixLayout.keyByte;
import static dev.millrace.internal.offheap.RadixLayout.offsetOf;
import static dev.millrace.internal.offheap.RadixLayout.sharedBytes;

import java.util.Objects;
import org.agrona.concurrent.AtomicBuffer;

/**
 * A path-compressed radix tree in a buffer, from unsigned 128-bit keys to non-negative values. Keys and values both
 * only rise, so it can be searched by either. Any number of threads and processes may search while one inserts.
 *
 * <p>A search of damaged bytes ends, with a wrong value or an {@link IndexOutOfBoundsException}. The tree checks
 * each offset that it follows, since applications turn Agrona's checks off.
 */
public final class RadixTree {
    public static final int HEADER_BYTES = 12;
    public static final long NONE = -1;

    private static final int FIRST_CAPACITY = 4;
    private static final int GROWTH = 4;
    private static final int MOST_CHILDREN = 256;
    private static final int MOST_BYTES_FOR_ONE = LEAF_BYTES + branchBytes(256);

    // A leaf, a new branch, and a child's share of the larger branches that replace a full one.
    private static final int MOST_BYTES_AMORTISED = LEAF_BYTES + branchBytes(FIRST_CAPACITY) + 32;
    private static final int MOST_BYTES_TO_GROW_SPINE =
            KEY_BYTES * (branchBytes(16) + branchBytes(64) + branchBytes(256));

    private final AtomicBuffer buffer;
    private final int header;

    /** A tree whose header, zero at first, is at {@code headerOffset}. The buffer's capacity is a multiple of 8. */
    public RadixTree(AtomicBuffer buffer, int headerOffset) {
        this.buffer = buffer;
        this.header = headerOffset;
    }

    /** The most space that this many inserts can take. */
    public static long mostBytesFor(long inserts) {
        return Math.min(inserts * MOST_BYTES_FOR_ONE, inserts * MOST_BYTES_AMORTISED + MOST_BYTES_TO_GROW_SPINE);
    }

    /** The tree occupies the buffer from here to the end. */
    public int lowestOffset() {
        int lowest = buffer.getIntVolatile(header + LOWEST_OFFSET);
        return lowest == 0 ? buffer.capacity() : requireNode(lowest, 0);
    }

    public int nodeCount() {
        return buffer.getIntVolatile(header + NODE_COUNT_OFFSET);
    }

    /** Forgets every key. Nobody else may be using the tree. */
    public void clear() {
        buffer.setMemory(header, HEADER_BYTES, (byte) 0);
    }

    /** The value of the highest key that is not above this one, or {@link #NONE}. */
    public long floor(long high, long low) {
        int reference = referenceAt(header + ROOT_OFFSET);
        if (reference == 0 || startsAbove(reference, high, low)) {
            return NONE;
        }
        for (int level = 0; !isLeaf(reference); level++) {
            int index = childCount(reference, level) - 1;
            int depth = buffer.getShort(reference + DEPTH_OFFSET);
            // A key that leaves the shared prefix is above the whole subtree, since it is not below its lowest key.
            if (sharedBytes(buffer, reference, high, low) >= depth) {
                index = lastChildUpTo(reference, index, keyByte(high, low, depth));
                if (startsAbove(child(reference, index), high, low)) {
                    index--;
                }
            }
            reference = child(reference, index);
        }
        return valueOf(reference);
    }

    /** The highest value that is not above this one, or {@link #NONE}. */
    public long floorValue(long value) {
        int reference = referenceAt(header + ROOT_OFFSET);
        if (reference == 0 || valueOf(reference) > value) {
            return NONE;
        }
        for (int level = 0; !isLeaf(reference); level++) {
            int lowest = 0;
            int highest = childCount(reference, level) - 1;
            if (valueOf(child(reference, highest)) <= value) {
                lowest = highest;
            }
            while (lowest < highest) {
                int middle = (lowest + highest + 1) >>> 1;
                if (valueOf(child(reference, middle)) <= value) {
                    lowest = middle;
                } else {
                    highest = middle - 1;
                }
            }
            reference = child(reference, lowest);
        }
        return valueOf(reference);
    }

    /** Adds a key and a value that are each above all before them. The caller has left room: {@link #mostBytesFor}. */
    public void append(long high, long low, long value) {
        int leaf = allocate(LEAF_BYTES);
        buffer.putLong(leaf, high);
        buffer.putLong(leaf + KEY_LOW_OFFSET, low);
        buffer.putLong(leaf + VALUE_OFFSET, value);
        leaf |= LEAF_BIT;

        int link = header + ROOT_OFFSET;
        for (int level = 0; ; level++) {
            int reference = referenceAt(link);
            if (reference == 0) {
                publish(link, leaf);
                return;
            }
            int node = offsetOf(reference);
            int shared = sharedBytes(buffer, node, high, low);
            if (isLeaf(reference) || shared < buffer.getShort(node + DEPTH_OFFSET)) {
                int branch = newBranch(node, shared, FIRST_CAPACITY);
                addChild(
                        branch,
                        keyByte(buffer.getLong(node), buffer.getLong(node + KEY_LOW_OFFSET), shared),
                        reference);
                addChild(branch, keyByte(high, low, shared), leaf);
                publish(link, branch);
                return;
            }
            int count = childCount(node, level);
            int keyByte = keyByte(high, low, buffer.getShort(node + DEPTH_OFFSET));
            if (keyByte == childKeyByte(buffer, node, count - 1)) {
                link = childOffset(buffer, node, count - 1);
            } else if (count < buffer.getShort(node + CAPACITY_OFFSET)) {
                addChild(node, keyByte, leaf);
                return;
            } else {
                int larger = grow(node, Objects.checkIndex(count, MOST_CHILDREN / GROWTH + 1));
                addChild(larger, keyByte, leaf);
                publish(link, larger);
                return;
            }
        }
    }

    // The old branch stays as it is, for those who are searching it.
    private int grow(int branch, int count) {
        int larger = newBranch(branch, buffer.getShort(branch + DEPTH_OFFSET), count * GROWTH);
        for (int i = 0; i < count; i++) {
            addChild(larger, childKeyByte(buffer, branch, i), child(branch, i));
        }
        buffer.putInt(header + NODE_COUNT_OFFSET, nodeCount() - 1);
        return larger;
    }

    private int newBranch(int leftmost, int depth, int capacity) {
        int branch = allocate(branchBytes(capacity));
        buffer.putBytes(branch, buffer, leftmost, LEAF_BYTES);
        buffer.putShort(branch + DEPTH_OFFSET, (short) depth);
        buffer.putShort(branch + CAPACITY_OFFSET, (short) capacity);
        buffer.putInt(branch + COUNT_OFFSET, 0);
        return branch;
    }

    private void addChild(int branch, int keyByte, int reference) {
        int count = buffer.getInt(branch + COUNT_OFFSET);
        buffer.putByte(branch + KEY_BYTES_OFFSET + count, (byte) keyByte);
        buffer.putInt(childOffset(buffer, branch, count), reference);
        // Release: pairs with the acquire in childCount.
        buffer.putIntRelease(branch + COUNT_OFFSET, count + 1);
    }

    private void publish(int link, int reference) {
        // Release: pairs with the acquire in referenceAt.
        buffer.putIntRelease(link, reference);
    }

    private int allocate(int bytes) {
        int offset = requireNode(lowestOffset() - bytes, bytes);
        buffer.putInt(header + LOWEST_OFFSET, offset);
        buffer.putInt(header + NODE_COUNT_OFFSET, nodeCount() + 1);
        return offset;
    }

    private int referenceAt(int link) {
        // Acquire: pairs with the release in publish.
        int reference = buffer.getIntAcquire(link);
        if (reference != 0) {
            requireNode(offsetOf(reference), isLeaf(reference) ? LEAF_BYTES : KEY_BYTES_OFFSET);
        }
        return reference;
    }

    private int child(int branch, int index) {
        Objects.checkIndex(index, MOST_CHILDREN);
        return referenceAt(childOffset(buffer, branch, index));
    }

    private int childCount(int branch, int level) {
        int capacity = buffer.getShort(branch + CAPACITY_OFFSET);
        requireNode(branch, branchBytes(Objects.checkIndex(capacity, MOST_CHILDREN + 1)));
        Objects.checkIndex(level, KEY_BYTES);
        // Acquire: pairs with the release in addChild.
        return 1 + Objects.checkIndex(buffer.getIntAcquire(branch + COUNT_OFFSET) - 1, capacity);
    }

    private int requireNode(int offset, int bytes) {
        if (offset < header + HEADER_BYTES || offset > buffer.capacity() - bytes || offset % Long.BYTES != 0) {
            throw new IndexOutOfBoundsException("No node can be at offset " + offset);
        }
        return offset;
    }

    private int lastChildUpTo(int branch, int lastIndex, int keyByte) {
        int lowest = 0;
        int highest = lastIndex;
        while (lowest < highest) {
            int middle = (lowest + highest + 1) >>> 1;
            if (childKeyByte(buffer, branch, middle) <= keyByte) {
                lowest = middle;
            } else {
                highest = middle - 1;
            }
        }
        return lowest;
    }

    private boolean startsAbove(int reference, long high, long low) {
        long lowestHigh = buffer.getLong(offsetOf(reference));
        return lowestHigh == high
                ? Long.compareUnsigned(buffer.getLong(offsetOf(reference) + KEY_LOW_OFFSET), low) > 0
                : Long.compareUnsigned(lowestHigh, high) > 0;
    }

    private long valueOf(int reference) {
        return buffer.getLong(offsetOf(reference) + VALUE_OFFSET);
    }
}
