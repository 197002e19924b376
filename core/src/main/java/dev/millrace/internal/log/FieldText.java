package dev.millrace.internal.log;

import dev.millrace.internal.offheap.record.FieldReader;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.text.ByteArrays;
import dev.millrace.internal.text.ValueText;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A window on one value at a time, as the text that it stands for. */
final class FieldText {
    private static final byte[] NOTHING = {};
    private static final int LONGEST = 32;

    private final UnsafeBuffer window = new UnsafeBuffer(NOTHING);
    private final UnsafeBuffer made = new UnsafeBuffer(new byte[LONGEST]);
    private @Nullable ShortStrings strings;

    DirectBuffer of(FieldReader fields, int index) {
        int type = fields.shape().type(index);
        if (FieldType.isFixed(type)) {
            window.wrap(made, 0, write(type, fields.fixed(index)));
        } else {
            fields.show(index, window);
        }
        return window;
    }

    byte[] copyOf(FieldReader fields, int index) {
        int type = fields.shape().type(index);
        if (FieldType.isFixed(type)) {
            return Arrays.copyOf(made.byteArray(), write(type, fields.fixed(index)));
        }
        fields.show(index, window);
        return ByteArrays.copyOf(window);
    }

    String stringOf(FieldReader fields, int index) {
        return fields.shape().type(index) == FieldType.CONSTANT
                ? fields.shape().constant(index)
                : new String(copyOf(fields, index), StandardCharsets.UTF_8);
    }

    String stringOf(long shortText) {
        if (strings == null) {
            strings = new ShortStrings();
        }
        return strings.of(shortText);
    }

    private int write(int type, long value) {
        return switch (type) {
            case FieldType.INTEGER -> made.putLongAscii(0, value);
            case FieldType.SHORT_TEXT -> {
                made.putLong(0, value);
                yield FieldType.lengthOfShortText(value);
            }
            case FieldType.BOOLEAN -> write(value == 0 ? "false" : "true");
            case FieldType.DOUBLE -> write(ValueText.of(Double.longBitsToDouble(value)));
            case FieldType.TIME -> write(ValueText.time(value));
            default -> writeDecimal(value, type - FieldType.DECIMAL);
        };
    }

    private int writeDecimal(long unscaled, int scale) {
        int length = made.putLongAscii(0, unscaled);
        if (unscaled < 0 || scale == 0 || length <= scale) {
            return write(ValueText.decimal(unscaled, scale));
        }
        // Prices need only a point.
        byte[] digits = made.byteArray();
        System.arraycopy(digits, length - scale, digits, length - scale + 1, scale);
        digits[length - scale] = '.';
        return length + 1;
    }

    private int write(CharSequence text) {
        return made.putStringWithoutLengthAscii(0, text);
    }

    /** Makes a buffer that a handler kept fail a bounds check. */
    void invalidate() {
        window.wrap(NOTHING);
    }
}
