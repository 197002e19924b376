package dev.millrace.gateway.internal.command;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One row of the command table.
 *
 * @param name in lower case; a subcommand's is {@code parent|child}
 * @param arity the number of words, or minus the least number
 * @param traits COMMAND's flags, and its categories with their {@code @}
 * @param handler null if a subcommand must be named
 */
public record Command(
        String name,
        int arity,
        List<String> traits,
        boolean writes,
        Keys keys,
        @Nullable Consumer<Call> handler,
        Map<String, Command> subcommands) {

    /** Where the keys stand among the words; a negative {@code last} counts from the end. */
    record Keys(int first, int last) {
        static final Keys NONE = new Keys(0, 0);
        static final Keys FIRST = new Keys(1, 1);
        static final Keys FIRST_TWO = new Keys(1, 2);
        static final Keys SECOND = new Keys(2, 2);
        static final Keys ALL = new Keys(1, -1);
    }

    static Command of(String name, int arity, String traits, Keys keys, Consumer<Call> handler) {
        List<String> list = List.of(traits.split(" "));
        return new Command(name, arity, list, list.contains("write"), keys, handler, new LinkedHashMap<>());
    }

    static Command container(String name) {
        return new Command(name, -2, List.of("@slow"), false, Keys.NONE, null, new LinkedHashMap<>());
    }

    /** Whether it changes the store and returns no entries. */
    boolean isPlainWrite() {
        return writes && !Set.of("xreadgroup", "xclaim", "xautoclaim").contains(name);
    }

    boolean accepts(int words) {
        return arity < 0 ? words >= -arity : words == arity;
    }

    /** Where its keys stand among these words, whose number it accepts. */
    IntStream keyIndexes(Args args) {
        if (keys.first != 0) {
            return IntStream.rangeClosed(keys.first, keys.last < 0 ? args.size() - 1 : keys.last);
        }
        int first = traits.contains("movablekeys") ? firstAfterStreams(args) : args.size();
        return IntStream.range(first, first + (args.size() - first) / 2);
    }

    /** It steps over the options as {@link ReadRequest} does, since a group can be named STREAMS. */
    private static int firstAfterStreams(Args args) {
        int index = 1;
        while (args.has(index) && !args.isOption(index, "streams", 1)) {
            index += args.isOption(index, "group", 2) ? 3 : args.isOption(index, "noack", 0) ? 1 : 2;
        }
        return Math.min(index + 1, args.size());
    }
}
