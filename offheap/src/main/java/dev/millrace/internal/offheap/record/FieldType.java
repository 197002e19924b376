package dev.millrace.internal.offheap.record;

/** How a shape stores a value. Each fits six bits. Those of a fixed width are signed integers of 1, 2, 4 or 8 bytes. */
public final class FieldType {
    public static final int INTEGER = 1;
    public static final int DOUBLE = 2;

    /** Nanoseconds since 1970. */
    public static final int TIME = 3;

    public static final int BOOLEAN = 4;

    /** ASCII without a zero, padded with zeros. */
    public static final int SHORT_TEXT = 5;

    public static final int TEXT = 6;
    public static final int BYTES = 7;

    /** Text that is in the shape, and takes no room in a record. */
    public static final int CONSTANT = 8;

    /** Plus the scale. */
    public static final int DECIMAL = 32;

    public static final int HIGHEST_SCALE = 18;
    static final int BITS = 6;
    static final int MASK = (1 << BITS) - 1;

    private FieldType() {}

    public static boolean isFixed(int type) {
        return type < TEXT || type >= DECIMAL;
    }

    public static boolean isVariable(int type) {
        return type == TEXT || type == BYTES;
    }

    static boolean isKnown(int type) {
        return (type >= INTEGER && type <= CONSTANT) || (type >= DECIMAL && type <= DECIMAL + HIGHEST_SCALE);
    }

    /** The length of a {@link #SHORT_TEXT}. */
    public static int lengthOfShortText(long packed) {
        return (Long.SIZE + 7 - Long.numberOfLeadingZeros(packed)) >>> 3;
    }
}
