package dev.millrace.internal.offheap.record;

import java.util.Arrays;

/**
 * Learns a writer's shapes from its calls, for one thread. They form a tree in which each <i>step</i> adds one field, and any step can end a record.
 * A step's first child has the next index, so the usual call compares one word:
 *
 * <pre>
 * 2 root   3 id   4 price   5 size   6 (unused)   7 reason, whose parent is 3
 * </pre>
 *
 * <p>That <i>key</i> is the ID of the {@link FieldName} last used there {@code << 6}, plus its type. A second word has, 16 bits each, where the value ends,
 * counting from the last value of no fixed width, and the bits of a long that its width leaves unused. A width grows and stays, and so does text
 * that has stopped being short.
 */
final class ShapeLearner {
    /** In place of a type: all the fields of another record, under its shape's ID. */
    static final int RUN = 9;

    /** No step. Neither it nor the one after it matches any key. */
    static final int NONE = 0;

    static final int ROOT = 2;
    static final int EPOCH_SHIFT = 36;

    /** A step whose value ends further than this has no key. */
    static final int FURTHEST_KEYED_END = 1536;

    // Beyond these it forgets everything and learns again, in the arrays that it has.
    private static final int MOST_STEPS = 1 << 14;
    private static final int MOST_TEXT_BYTES = 1 << 20;
    private static final int FIRST_STEPS = 32;

    private static final int PARENT = 0;
    private static final int HASH = 1;
    private static final int TEXT = 2;
    private static final int TEXT_LENGTH = 3;
    private static final int DESCRIBED_BYTES = 4;
    private static final int TYPE = 5;
    private static final int WIDTH = 6;
    private static final int END = 7;
    private static final int STRIDE = 8;

    long[] steps = new long[2 * FIRST_STEPS];

    // For a step that has ended a record: a table's epoch << 36, its described bytes << 16, and its number there.
    long[] numbers = new long[FIRST_STEPS];

    private int[] rows = new int[FIRST_STEPS * STRIDE];
    private int[] children = new int[4 * FIRST_STEPS];
    private byte[] texts = new byte[256];
    private byte[] description = new byte[256];
    private int textBytes;
    private int count = ROOT + 1;

    static long keyOf(long id, int type) {
        return id << FieldType.BITS | type;
    }

    boolean isFull() {
        return count > MOST_STEPS || textBytes > MOST_TEXT_BYTES;
    }

    /** Call it between records. */
    void forget() {
        Arrays.fill(steps, 0);
        Arrays.fill(numbers, 0);
        Arrays.fill(children, NONE);
        Arrays.fill(rows, 0);
        texts = texts.length > 4 * MOST_TEXT_BYTES ? new byte[MOST_TEXT_BYTES] : texts;
        textBytes = 0;
        count = ROOT + 1;
    }

    /** The child that probably has this hash, or {@link #NONE}. */
    int guess(int parent, int hash) {
        int child = children[slotOf(parent, hash)];
        return rows[child * STRIDE + PARENT] == parent ? child : NONE;
    }

    private int slotOf(int parent, int hash) {
        return (int) (((hash + ((long) parent << Integer.SIZE)) * 0x9E37_79B9_7F4A_7C15L) >>> 38)
                & (children.length - 1);
    }

    /** The step after {@code parent} for this text, which it adds or widens if need be. A type that is not fixed has no width. */
    int follow(int parent, int type, int width, long id, int hash, byte[] text, int from, int to) {
        int slot = slotOf(parent, hash);
        int step = children[slot];
        while (step != NONE && !isFor(step, parent, type, text, from, to)) {
            slot = (slot + 1) & (children.length - 1);
            step = children[slot];
        }
        if (step == NONE) {
            step = add(parent, hash, text, from, to, type == RUN ? 0 : 1);
            reshape(step, type, width);
        } else if (typeOf(step) != FieldType.TEXT && (typeOf(step) != type || widthOf(step) < width)) {
            reshape(step, type, width);
        }
        if (id != FieldName.ANONYMOUS && endOf(step) <= FURTHEST_KEYED_END) {
            steps[2 * step] = keyOf(id, typeOf(step));
        }
        return step;
    }

    /** Every shape that passes through the step changes with it. They are all among the later steps. */
    private void reshape(int changed, int type, int width) {
        rows[changed * STRIDE + TYPE] = type;
        rows[changed * STRIDE + WIDTH] = width;
        steps[2 * changed] = 0;
        for (int step = changed; step < count; step++) {
            int start = endOf(rows[step * STRIDE + PARENT]);
            int end = typeOf(step) == RUN || FieldType.isVariable(typeOf(step)) ? 0 : start + widthOf(step);
            rows[step * STRIDE + END] = end;
            numbers[step] = 0;
            steps[2 * step] = end > FURTHEST_KEYED_END ? 0 : steps[2 * step];
            steps[2 * step + 1] = (long) (Long.SIZE - Byte.SIZE * widthOf(step)) << Character.SIZE | (char) end;
        }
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
        if (step + 1 >= numbers.length) {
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

        link(step);
        return step;
    }

    private void grow() {
        steps = Arrays.copyOf(steps, 2 * steps.length);
        numbers = Arrays.copyOf(numbers, 2 * numbers.length);
        rows = Arrays.copyOf(rows, numbers.length * STRIDE);
        children = new int[4 * numbers.length];
        for (int step = ROOT + 1; step < count; step++) {
            if (typeOf(step) != 0) {
                link(step);
            }
        }
    }

    private void link(int step) {
        int slot = slotOf(rows[step * STRIDE + PARENT], rows[step * STRIDE + HASH]);
        while (children[slot] != NONE) {
            slot = (slot + 1) & (children.length - 1);
        }
        children[slot] = step;
    }

    int typeOf(int step) {
        return rows[step * STRIDE + TYPE];
    }

    private int widthOf(int step) {
        return rows[step * STRIDE + WIDTH];
    }

    /** Where the step's value ends, counting from the end of the last that has no fixed width. */
    int endOf(int step) {
        return rows[step * STRIDE + END];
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
                int widthLog = Integer.numberOfTrailingZeros(widthOf(step));
                description[--end] = (byte) (FieldType.isFixed(type) ? widthLog << FieldType.BITS | type : type);
            }
        }
        return description;
    }

    /** The number in {@code table} of the shape that ends at this step, or {@link RecordLayout#OWN_SHAPE}. */
    int numberIn(ShapeTable table, int step) {
        long known = numbers[step];
        if (known >>> EPOCH_SHIFT == table.epoch()) {
            return (char) known;
        }
        int number = table.numberOf(describe(step), describedBytes(step), known != 0);
        numbers[step] = number == RecordLayout.OWN_SHAPE
                ? 1
                : table.epoch() << EPOCH_SHIFT | (long) describedBytes(step) << Character.SIZE | number;
        return number;
    }
}
