package dev.millrace.internal.group.pending;

import dev.millrace.internal.group.slot.Bounds;
import dev.millrace.internal.group.slot.DueQueue;
import dev.millrace.internal.group.slot.SlotLayout;
import java.util.Arrays;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The end of a chunk: for each {@link DueQueue}, a tree of {@link Bounds} over the slots.
 *
 * <pre>
 * +------+-------------+--------------------------+
 * | root | 16 branches | a leaf for each 64 slots |    a branch covers 32 leaves; zero means "nothing here"
 * +------+-------------+--------------------------+
 * </pre>
 *
 * <p>Taking a record changes no bound. The next search finds the bound too low, and raises it.
 */
final class DueIndex {
    static final int NONE = -1;

    private static final int LEAF_SLOTS = 64;
    private static final int BRANCH_LEAVES = 32;
    private static final int FIRST_BRANCH = 1;
    private static final int FIRST_LEAF = 17;

    private final UnsafeBuffer buffer;
    private final int slotCount;
    private final int leaves;
    private final Bounds[] trees = new Bounds[DueQueue.COUNT];

    DueIndex(UnsafeBuffer chunk, int slotCount) {
        this.buffer = chunk;
        this.slotCount = slotCount;
        this.leaves = leavesFor(slotCount);
        Arrays.setAll(
                trees,
                queue -> new Bounds(
                        chunk,
                        SlotLayout.offsetOf(slotCount) + queue * bytesFor(slotCount) / DueQueue.COUNT,
                        DueQueue.NEVER));
    }

    static int bytesFor(int slotCount) {
        return DueQueue.COUNT * (FIRST_LEAF + leavesFor(slotCount)) * Long.BYTES;
    }

    private static int leavesFor(int slotCount) {
        return (slotCount + LEAF_SLOTS - 1) / LEAF_SLOTS;
    }

    /** After the slot has been given this state. */
    void add(int slot, long state) {
        DueQueue queue = DueQueue.of(state);
        if (queue != null) {
            add(queue, slot, queue.keyOf(state));
        }
    }

    void add(DueQueue queue, int slot, long key) {
        Bounds tree = trees[queue.place()];
        tree.lower(FIRST_LEAF + slot / LEAF_SLOTS, key);
        tree.lower(FIRST_BRANCH + slot / LEAF_SLOTS / BRANCH_LEAVES, key);
        tree.lower(0, key);
    }

    boolean hides(DueQueue queue, int slot, long key) {
        Bounds tree = trees[queue.place()];
        return tree.key(FIRST_LEAF + slot / LEAF_SLOTS) > key
                || tree.key(FIRST_BRANCH + slot / LEAF_SLOTS / BRANCH_LEAVES) > key
                || tree.key(0) > key;
    }

    /** The lowest key if that is at most {@code upTo}; otherwise some lower bound above {@code upTo}. */
    long earliest(DueQueue queue, long upTo) {
        while (true) {
            long bound = trees[queue.place()].key(0);
            long found = bound > upTo ? bound : refine(queue, 0);
            if (found <= bound) {
                return found;
            }
        }
    }

    /** Returns the lowest key beneath a node, or a higher bound than it had, to which it raises the node. */
    private long refine(DueQueue queue, int node) {
        Bounds tree = trees[queue.place()];
        while (true) {
            long word = tree.word(node);
            long bound = tree.keyOf(word);
            long lowest;
            if (node >= FIRST_LEAF) {
                lowest = lowestInLeaf(queue, node - FIRST_LEAF);
            } else {
                int firstLeaf = (node - FIRST_BRANCH) * BRANCH_LEAVES;
                int from = node == 0 ? FIRST_BRANCH : FIRST_LEAF + firstLeaf;
                int to = from
                        + (node == 0
                                ? (leaves + BRANCH_LEAVES - 1) / BRANCH_LEAVES
                                : Math.min(BRANCH_LEAVES, leaves - firstLeaf));
                lowest = tree.lowest(from, to);
                if (lowest <= bound && lowest != DueQueue.NEVER) {
                    int child = tree.find(from, to, lowest);
                    if (child < 0 || refine(queue, child) > lowest) {
                        continue;
                    }
                }
            }
            if (lowest > bound) {
                tree.replace(node, word, lowest);
            }
            return lowest;
        }
    }

    private long lowestInLeaf(DueQueue queue, int leaf) {
        long lowest = DueQueue.NEVER;
        for (int slot = leaf * LEAF_SLOTS; slot < Math.min((leaf + 1) * LEAF_SLOTS, slotCount); slot++) {
            lowest = Math.min(lowest, keyOf(queue, slot));
        }
        return lowest;
    }

    /** The first slot from {@code from} on whose key is at most {@code upTo}, or {@link #NONE}. */
    int next(DueQueue queue, int from, long upTo) {
        Bounds tree = trees[queue.place()];
        for (int slot = tree.key(0) > upTo ? slotCount : from; slot < slotCount; ) {
            int leaf = slot / LEAF_SLOTS;
            if (tree.key(FIRST_BRANCH + leaf / BRANCH_LEAVES) > upTo) {
                slot = (leaf / BRANCH_LEAVES + 1) * BRANCH_LEAVES * LEAF_SLOTS;
            } else if (tree.key(FIRST_LEAF + leaf) > upTo) {
                slot = (leaf + 1) * LEAF_SLOTS;
            } else {
                for (int end = Math.min((leaf + 1) * LEAF_SLOTS, slotCount); slot < end; slot++) {
                    if (keyOf(queue, slot) <= upTo) {
                        return slot;
                    }
                }
            }
        }
        return NONE;
    }

    private long keyOf(DueQueue queue, int slot) {
        return queue.keyOf(buffer.getLongVolatile(SlotLayout.offsetOf(slot)));
    }
}
