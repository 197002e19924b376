package dev.millrace.internal.group.control;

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
import org.jspecify.annotations.Nullable;

/** A group's filter, ready to match without allocating. Immutable. */
public final class Filter {
    private static final int BYTE_VALUES = 1 << Byte.SIZE;

    private final @Nullable Field field;
    private final Glob[] unanchored;
    // A desk's list of symbols can be long, and few of them start alike.
    private final Glob[][] byFirstByte;
    private final @Nullable Field key;
    // In a cluster: the first ordinal that is wanted of each share.
    private final long @Nullable [] from;

    Filter(Field field, List<String> patterns) {
        this.field = field;
        this.byFirstByte = new Glob[BYTE_VALUES][];
        this.key = null;
        this.from = null;
        Map<Integer, List<Glob>> globs = patterns.stream()
                .map(pattern -> new Glob(pattern.getBytes(StandardCharsets.UTF_8)))
                .collect(Collectors.groupingBy(Glob::firstByte));
        IntFunction<Glob[]> startingWith =
                first -> globs.getOrDefault(first, List.of()).toArray(Glob[]::new);
        unanchored = startingWith.apply(Glob.ANY_BYTE);
        Arrays.setAll(byFirstByte, startingWith);
    }

    /** Of what {@code patterns} matches, the entries that their share's cursor has yet to come to. */
    public Filter(@Nullable Filter patterns, @Nullable Field key, long[] from) {
        this.field = patterns == null ? null : patterns.field;
        this.unanchored = patterns == null ? new Glob[0] : patterns.unanchored;
        this.byFirstByte = patterns == null ? new Glob[0][] : patterns.byFirstByte;
        this.key = key;
        this.from = from;
    }

    /** Whether a record belongs to a share whose cursor has passed it, wherever the group's is. */
    public boolean hasPassed(int gate, long ordinal) {
        return from != null && ordinal < from[Gates.shareOf(gate, ordinal, from.length)];
    }

    public boolean matches(EntryView entry) {
        return (from == null
                        || entry.ordinal()
                                >= from[
                                        Gates.shareOf(
                                                key == null ? Gates.NONE : Gates.of(entry, key),
                                                entry.ordinal(),
                                                from.length)])
                && (field == null || matches(entry, field));
    }

    private boolean matches(EntryView entry, Field named) {
        int index = entry.indexOf(named);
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
