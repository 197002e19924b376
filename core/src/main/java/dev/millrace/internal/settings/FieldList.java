package dev.millrace.internal.settings;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.Field;
import dev.millrace.Name;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** A few fields as one setting. They are typed and stored alike: their names with commas between, and then zeros. */
public final class FieldList {
    public static final ValueType<List<Field>> TEXT = new ValueType<>(
            text -> ValueType.isOff(text) ? List.of() : split(text.toBytes()),
            fields -> fields.isEmpty() ? Name.of(ValueType.OFF) : Name.of(join(fields)));

    private FieldList() {}

    public static Words<List<Field>> words(int mostBytes) {
        return new Words<>(
                mostBytes / Long.BYTES,
                (words, fields) -> words.put(Words.asWords(Arrays.copyOf(join(fields), mostBytes))),
                words -> {
                    byte[] bytes = new byte[mostBytes];
                    Words.asWords(bytes).put(words);
                    int length = (new String(bytes, ISO_8859_1) + '\0').indexOf('\0');
                    return length == 0 ? List.of() : split(Arrays.copyOf(bytes, length));
                });
    }

    public static Words<Optional<Field>> wordsOfOne(int mostBytes) {
        Words<List<Field>> list = words(mostBytes);
        return new Words<>(
                list.count(),
                (words, field) -> list.write().accept(words, field.stream().toList()),
                words -> list.read().apply(words).stream().findFirst());
    }

    public static Check<List<Field>> check(int mostBytes) {
        return (name, fields) -> {
            List<Field> distinct = fields.stream().distinct().toList();
            for (Field field : distinct) {
                if (!new String(field.toBytes(), ISO_8859_1).matches("[^,\\x00]+")) {
                    throw new IllegalArgumentException(
                            "%s cannot take the field '%s'. Give a name that is not empty, and has no comma or zero byte."
                                    .formatted(name, field));
                }
            }
            if (join(distinct).length > mostBytes) {
                throw new IllegalArgumentException(
                        "%s has room for %d bytes of names and commas, but got %d. Give less."
                                .formatted(name, mostBytes, join(distinct).length));
            }
            return distinct;
        };
    }

    public static Check<Field> checkOfOne(int mostBytes) {
        return (name, field) -> check(mostBytes).apply(name, List.of(field)).get(0);
    }

    private static byte[] join(List<Field> fields) {
        return fields.stream()
                .map(field -> new String(field.toBytes(), ISO_8859_1))
                .collect(Collectors.joining(","))
                .getBytes(ISO_8859_1);
    }

    private static List<Field> split(byte[] names) {
        return Arrays.stream(new String(names, ISO_8859_1).split(",", -1))
                .map(name -> Field.of(name.getBytes(ISO_8859_1)))
                .toList();
    }
}
