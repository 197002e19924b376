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

    boolean holds(Row row, Cell cell) {
        if (cell.kind() != kind) {
            return isMixed;
        }
        return kind == Kind.NUMBER
                ? cell.scale() <= scale && wholeDigitsOf(row, cell) <= wholeDigits
                : isBinary || !isBinary(row, cell);
    }

    ColumnType widenedFor(Row row, Cell cell) {
        return new ColumnType(
                cell.kind() == kind ? kind : Kind.TEXT,
                Math.max(scale, cell.scale()),
                cell.kind() == Kind.NUMBER ? Math.max(wholeDigits, wholeDigitsOf(row, cell)) : wholeDigits,
                isMixed || cell.kind() != kind,
                isBinary || isBinary(row, cell));
    }

    private static int wholeDigitsOf(Row row, Cell cell) {
        return AsciiEncoding.digitCount(Math.abs(Math.max(row.bitsOf(cell), -Long.MAX_VALUE))) - cell.scale();
    }

    private static boolean isBinary(Row row, Cell cell) {
        return cell.kind() == Kind.TEXT && SafeText.decode(row.textOf(cell)).isEmpty();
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

    /** Writes a value that it {@link #holds}, and returns about how many bytes that has. */
    int write(Row row, Cell cell, ColumnWriter column) {
        if (kind == Kind.TEXT) {
            return write(row.textOf(cell), column);
        }
        long bits = row.bitsOf(cell);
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
