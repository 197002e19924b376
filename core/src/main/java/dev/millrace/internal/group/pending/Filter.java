package dev.millrace.internal.group.pending;

import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.internal.text.Glob;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.agrona.DirectBuffer;

/** A group's filter, ready to match without allocating. Immutable. */
public final class Filter {
    private static final int BYTE_VALUES = 1 << Byte.SIZE;

    private final Field field;
    private final Glob[] unanchored;
    // A desk's list of symbols can be long, and few of them start alike.
    private final Glob[][] byFirstByte = new Glob[BYTE_VALUES][];

    Filter(Field field, List<String> patterns) {
        this.field = field;
        Map<Integer, List<Glob>> globs = patterns.stream()
                .map(pattern -> new Glob(pattern.getBytes(StandardCharsets.UTF_8)))
                .collect(Collectors.groupingBy(Glob::firstByte));
        IntFunction<Glob[]> startingWith =
                first -> globs.getOrDefault(first, List.of()).toArray(Glob[]::new);
        unanchored = startingWith.apply(Glob.ANY_BYTE);
        Arrays.setAll(byFirstByte, startingWith);
    }

    public boolean matches(EntryView entry) {
        int index = entry.indexOf(field);
        if (index < 0) {
            return false;
        }
        DirectBuffer value = entry.value(index);
        return (value.capacity() > 0 && matchesAny(byFirstByte[Byte.toUnsignedInt(value.getByte(0))], value))
                || matchesAny(unanchored, value);
    }

    private static boolean matchesAny(Glob[] globs, DirectBuffer value) {
        for (Glob glob : globs) {
            if (glob.matches(value)) {
                return true;
            }
        }
        return false;
    }
}
