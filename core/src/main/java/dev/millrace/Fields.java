package dev.millrace;

import dev.millrace.internal.records.RecordText;
import dev.millrace.internal.text.PrintableText;
import dev.millrace.internal.text.SettledBytes;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An entry's field/value pairs as an immutable value. Order is kept and names may repeat. */
public final class Fields {
    private final byte[][] namesAndValues;

    private Fields(byte[][] namesAndValues) {
        if (namesAndValues.length == 0 || namesAndValues.length % 2 != 0) {
            throw new IllegalArgumentException(
                    "An entry needs one or more name/value pairs, but got %d items. Give a value for each name."
                            .formatted(namesAndValues.length));
        }
        this.namesAndValues = namesAndValues;
    }

    /** Pairs from alternating names and values, in UTF-8. */
    public static Fields of(String... namesAndValues) {
        return new Fields(Arrays.stream(namesAndValues)
                .map(text -> text.getBytes(StandardCharsets.UTF_8))
                .toArray(byte[][]::new));
    }

    /** The pairs that {@link EntryBuilder#putAll(Record)} would add. */
    public static Fields of(Record record) {
        return ofBytes(RecordText.namesAndValuesOf(record));
    }

    /** Pairs from copies of alternating names and values. */
    public static Fields ofBytes(List<byte[]> namesAndValues) {
        if (namesAndValues instanceof SettledBytes settled) {
            return new Fields(settled.items);
        }
        byte[][] copies = new byte[namesAndValues.size()][];
        int index = 0;
        for (byte[] item : namesAndValues) {
            copies[index++] = item.clone();
        }
        return new Fields(copies);
    }

    /** The number of pairs. */
    public int size() {
        return namesAndValues.length / 2;
    }

    /** A copy of the name of the pair at {@code index}. */
    public byte[] name(int index) {
        return namesAndValues[2 * Objects.checkIndex(index, size())].clone();
    }

    /** A copy of the value of the pair at {@code index}. */
    public byte[] value(int index) {
        return namesAndValues[2 * Objects.checkIndex(index, size()) + 1].clone();
    }

    /** The first value named {@code name}, read as UTF-8. */
    public Optional<String> get(String name) {
        byte[] wanted = name.getBytes(StandardCharsets.UTF_8);
        for (int i = 0; i < namesAndValues.length; i += 2) {
            if (Arrays.equals(namesAndValues[i], wanted)) {
                return Optional.of(text(i + 1));
            }
        }
        return Optional.empty();
    }

    /** The pairs in order, read as UTF-8. Of a repeated name, the first value is kept. */
    public Map<String, String> toMap() {
        Map<String, String> map = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            map.putIfAbsent(text(i), text(i + 1));
        }
        return Collections.unmodifiableMap(map);
    }

    private String text(int item) {
        return new String(namesAndValues[item], StandardCharsets.UTF_8);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Fields fields && Arrays.deepEquals(namesAndValues, fields.namesAndValues);
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(namesAndValues);
    }

    /** The pairs, escaped as {@link Name#toString} escapes. */
    @Override
    public String toString() {
        return IntStream.range(0, size())
                .mapToObj(i ->
                        PrintableText.of(namesAndValues[2 * i]) + "=" + PrintableText.of(namesAndValues[2 * i + 1]))
                .collect(Collectors.joining(", ", "{", "}"));
    }
}
