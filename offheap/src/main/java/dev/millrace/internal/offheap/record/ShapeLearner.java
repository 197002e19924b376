package dev.millrace.internal.offheap.record;

import java.util.Arrays;

/**
 * Learns a writer's shapes from its calls, for one thread. They form a tree in which each <i>step</i> adds one field, and any step can end a record.
 * A step's first child has the next index, so the usual call compares one word:
 *
 * <pre>
 * 0 root   1 id   2 price   3 size   4 (unused)   5 reason, whose parent is 1
 * </pre>
 *
 * <p>That word is the ID of the {@link FieldName} last used there {@code << 12}, its type {@code << 6}, and the bits of a long that its width leaves unused. A
 * width grows and stays, and so does text that has stopped being short.
 */
final class ShapeLearner {
    /** In place of a type: all the fields of another record, under its shape's ID. */
    static final int RUN = 9;

    static final int ROOT = 0;

    // Beyond these it forgets everything and learns again, in the arrays that it has.
    private static final int MOST_STEPS = 1 << 14;
    private static final int MOST_TEXT_BYTES = 1 << 20;
    private static final int FIRST_STEPS = 32;

    private static final int PARENT = 0;
    private static final int HASH = 1;
    private static final int TEXT = 2;
    private static final int TEXT_LENGTH = 3;
    private static final int DESCRIBED_BYTES = 4;
    private static final int STRIDE = 5;

    long[] steps = new long[FIRST_STEPS];

    // For a step that has ended a record: a table's epoch << 16, plus its number there.
    long[] numbers = new long[FIRST_STEPS];

    private int[] rows = new int[FIRST_STEPS * STRIDE];
    private int[] children = new int[4 * FIRST_STEPS];
    private byte[] texts = new byte[256];
    private byte[] description = new byte[256];
    private int textBytes;
    private int count = 1;
    private boolean full;

    static long keyOf(long id, int type) {
        return id << FieldType.BITS | type;
    }

    static boolean matches(long step, long key) {
        return step >>> 6 == key;
    }

    /** Call it between records. */
    void forgetIfFull() {
        if (full) {
            forget();
        }
    }

    private void forget() {
        Arrays.fill(steps, 0);
        Arrays.fill(numbers, 0);
        Arrays.fill(children, ROOT);
        texts = texts.length > 4 * MOST_TEXT_BYTES ? new byte[MOST_TEXT_BYTES] : texts;
        textBytes = 0;
        count = 1;
        full = false;
    }

    /** The child that probably has this hash, or the root, which matches nothing. */
    int guess(int parent, int hash) {
        int child = children[slotOf(parent, hash)];
        return rows[child * STRIDE + PARENT] == parent ? child : ROOT;
    }

    private int slotOf(int parent, int hash) {
        return (int) (((hash + ((long) parent << Integer.SIZE)) * 0x9E37_79B9_7F4A_7C15L) >>> 38)
                & (children.length - 1);
    }

    /** The step after {@code parent} for this text, which it adds or widens if need be. */
    int follow(int parent, int type, int unusedBits, long id, int hash, byte[] text, int from, int to) {
        int slot = slotOf(parent, hash);
        int step = children[slot];
        while (step != ROOT && !isFor(step, parent, type, text, from, to)) {
            slot = (slot + 1) & (children.length - 1);
            step = children[slot];
        }
        long kind = (long) type << 6 | unusedBits;
        if (step == ROOT) {
            step = add(parent, hash, text, from, to, type == RUN ? 0 : 1);
        } else if (typeOf(step) == FieldType.TEXT || (typeOf(step) == type && unusedBitsOf(step) <= unusedBits)) {
            kind = steps[step] & 0xFFF;
        } else {
            // Every shape that passes through it has changed.
            Arrays.fill(numbers, step, count, 0);
        }
        steps[step] = (id == FieldName.ANONYMOUS ? steps[step] >>> 12 : id) << 12 | kind;
        return step;
    }

    private boolean isFor(int step, int parent, int type, byte[] text, int from, int to) {
        int row = step * STRIDE;
        return rows[row + PARENT] == parent
                && familyOf(typeOf(step)) == familyOf(type)
                && Arrays.equals(texts, rows[row + TEXT], rows[row + TEXT] + rows[row + TEXT_LENGTH], text, from, to);
    }

    private static int familyOf(int type) {
        return type == FieldType.SHORT_TEXT ? FieldType.TEXT : type;
    }

    private int add(int parent, int hash, byte[] text, int from, int to, int headBytes) {
        // One is left unused, so that this cannot pass for the first child of the step before it.
        int step = parent == count - 1 ? count : count + 1;
        if (step + 1 >= steps.length) {
            grow();
        }
        if (to - from > texts.length - textBytes) {
            texts = Arrays.copyOf(texts, Math.max(2 * texts.length, textBytes + to - from));
        }
        System.arraycopy(text, from, texts, textBytes, to - from);
        int row = step * STRIDE;
        rows[row + PARENT] = parent;
        rows[row + HASH] = hash;
        rows[row + TEXT] = textBytes;
        rows[row + TEXT_LENGTH] = to - from;
        rows[row + DESCRIBED_BYTES] = describedBytes(parent) + headBytes + to - from;
        textBytes += to - from;
        count = step + 1;
        full = count > MOST_STEPS || textBytes > MOST_TEXT_BYTES;
        link(step);
        return step;
    }

    private void grow() {
        steps = Arrays.copyOf(steps, 2 * steps.length);
        numbers = Arrays.copyOf(numbers, steps.length);
        rows = Arrays.copyOf(rows, steps.length * STRIDE);
        children = new int[4 * steps.length];
        for (int step = 1; step < count; step++) {
            if (steps[step] != 0) {
                link(step);
            }
        }
    }

    private void link(int step) {
        int slot = slotOf(rows[step * STRIDE + PARENT], rows[step * STRIDE + HASH]);
        while (children[slot] != ROOT) {
            slot = (slot + 1) & (children.length - 1);
        }
        children[slot] = step;
    }

    int typeOf(int step) {
        return (int) (steps[step] >>> 6) & FieldType.MASK;
    }

    int unusedBitsOf(int step) {
        return (int) steps[step] & 63;
    }

    /** The length of the description of the shape that ends at this step. */
    int describedBytes(int step) {
        return rows[step * STRIDE + DESCRIBED_BYTES];
    }

    /** That description, at the start of an array that the next call reuses. */
    byte[] describe(int last) {
        int end = describedBytes(last);
        description = description.length < end ? new byte[2 * end] : description;
        for (int step = last; step != ROOT; step = rows[step * STRIDE + PARENT]) {
            int length = rows[step * STRIDE + TEXT_LENGTH];
            end -= length;
            System.arraycopy(texts, rows[step * STRIDE + TEXT], description, end, length);
            int type = typeOf(step);
            if (type != RUN) {
                int widthLog = Integer.numberOfTrailingZeros((Long.SIZE - unusedBitsOf(step)) / Byte.SIZE);
                description[--end] = (byte) (FieldType.isFixed(type) ? widthLog << FieldType.BITS | type : type);
            }
        }
        return description;
    }

    /** The number in {@code table} of the shape that ends at this step, or {@link RecordLayout#OWN_SHAPE}. */
    int numberIn(ShapeTable table, int step) {
        long known = numbers[step];
        if (known >>> Character.SIZE == table.epoch()) {
            return (char) known;
        }
        int number = table.numberOf(describe(step), describedBytes(step), known != 0);
        numbers[step] = number == RecordLayout.OWN_SHAPE ? 1 : table.epoch() << Character.SIZE | number;
        return number;
    }
}
