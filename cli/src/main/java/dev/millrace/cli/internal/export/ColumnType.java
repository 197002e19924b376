package dev.millrace.cli.internal.export;

import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BOOLEAN;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.DOUBLE;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT64;

import dev.millrace.cli.internal.export.Row.Cell;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.internal.text.StoredValues.Kind;
import java.nio.ByteBuffer;
import java.util.stream.LongStream;
import org.agrona.AsciiEncoding;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;

/**
 * The Parquet type that holds every value of a column exactly. Numbers take the finest of their scales, and any other mixture becomes text.
 *
 * @param wholeDigits the most that a number has before its point
 * @param isBinary whether some text is not UTF-8
 */
record ColumnType(Kind kind, int scale, int wholeDigits, boolean isMixed, boolean isBinary) {
    private static final int NARROW_DIGITS = 18;
    // Enough for any long at any scale.
    private static final int WIDE_DIGITS = 38;
    private static final int WIDE_BYTES = 16;
    private static final long[] TENS =
            LongStream.iterate(1, power -> 10 * power).limit(NARROW_DIGITS + 1).toArray();

    static ColumnType of(Kind kind) {
        return new ColumnType(kind, 0, 0, false, false);
    }

    /** This type, or the next that holds this value too. */
    ColumnType widenedFor(Row row, Cell cell) {
        int digits = cell.kind() == Kind.NUMBER ? wholeDigitsOf(row.bitsOf(cell), cell) : 0;
        boolean binary = isBinary || (cell.kind() == Kind.TEXT && !isUtf8(row.textOf(cell)));
        boolean mixed = isMixed || cell.kind() != kind;
        return cell.scale() <= scale && digits <= wholeDigits && mixed == isMixed && binary == isBinary
                ? this
                : new ColumnType(
                        mixed ? Kind.TEXT : kind,
                        Math.max(scale, cell.scale()),
                        Math.max(wholeDigits, digits),
                        mixed,
                        binary);
    }

    private static int wholeDigitsOf(long unscaled, Cell cell) {
        return AsciiEncoding.digitCount(Math.abs(Math.max(unscaled, -Long.MAX_VALUE))) - cell.scale();
    }

    private static boolean isUtf8(byte[] text) {
        for (byte unit : text) {
            if (unit < 0) {
                return SafeText.decode(text).isPresent();
            }
        }
        return true;
    }

    private boolean isWide() {
        return scale > 0 && wholeDigits + scale > NARROW_DIGITS;
    }

    Type named(String name) {
        var type = switch (kind) {
            case NUMBER ->
                isWide()
                        ? Types.optional(FIXED_LEN_BYTE_ARRAY)
                                .length(WIDE_BYTES)
                                .as(decimal(WIDE_DIGITS))
                        : Types.optional(INT64).as(scale == 0 ? null : decimal(NARROW_DIGITS));
            case DOUBLE -> Types.optional(DOUBLE);
            // With no zone, since DuckDB cuts a time that has one to microseconds.
            case TIME -> Types.optional(INT64).as(LogicalTypeAnnotation.timestampType(false, TimeUnit.NANOS));
            case BOOLEAN -> Types.optional(BOOLEAN);
            case TEXT -> Types.optional(BINARY).as(isBinary ? null : LogicalTypeAnnotation.stringType());
        };
        return type.named(name);
    }

    private LogicalTypeAnnotation decimal(int digits) {
        return LogicalTypeAnnotation.decimalType(scale, digits);
    }

    /** Writes a value that it has been widened for, and returns about how many bytes that has. */
    int write(Row row, Cell cell, ColumnWriter column) {
        if (kind == Kind.TEXT) {
            byte[] text = row.textOf(cell);
            Columns.requireSurveyed(isBinary || isUtf8(text));
            return write(text, column);
        }
        Columns.requireSurveyed(cell.kind() == kind && cell.scale() <= scale);
        long bits = row.bitsOf(cell);
        Columns.requireSurveyed(scale == 0 || wholeDigitsOf(bits, cell) <= wholeDigits);
        long factor = TENS[scale - cell.scale()];
        if (isWide()) {
            ByteBuffer product = ByteBuffer.allocate(WIDE_BYTES).putLong(Math.multiplyHigh(bits, factor));
            return write(product.putLong(bits * factor).array(), column);
        }
        switch (kind) {
            case DOUBLE -> column.write(Double.longBitsToDouble(bits), 0, 1);
            case BOOLEAN -> column.write(bits != 0, 0, 1);
            default -> column.write(bits * factor, 0, 1);
        }
        return Long.BYTES;
    }

    static int write(byte[] bytes, ColumnWriter column) {
        column.write(Binary.fromConstantByteArray(bytes), 0, 1);
        return bytes.length;
    }
}
