package dev.millrace.gateway.internal.request;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * One row of the command table.
 *
 * @param name in lower case; a subcommand's is {@code parent|child}
 * @param arity the number of words, or minus the least number
 * @param traits COMMAND's flags, and its categories with their {@code @}
 *
 */
public record Command(
        String name, int arity, List<String> traits, boolean writes, Keys keys, Map<String, Command> subcommands) {

    /** Where the keys stand among the words; a negative {@code last} counts from the end. */
    public record Keys(int first, int last) {
        public static final Keys NONE = new Keys(0, 0);
        public static final Keys FIRST = new Keys(1, 1);
        public static final Keys FIRST_TWO = new Keys(1, 2);
        public static final Keys SECOND = new Keys(2, 2);
        public static final Keys ALL = new Keys(1, -1);
    }

    public static Command of(String name, int arity, String traits, Keys keys) {
        List<String> list = List.of(traits.split(" "));
        return new Command(name, arity, list, list.contains("write"), keys, new LinkedHashMap<>());
    }

    public boolean isExec() {
        return name.equals("exec");
    }

    public boolean isFlush() {
        return name.equals("flushall") || name.equals("flushdb");
    }

    /** Whether it changes the store and returns no entries. */
    public boolean isPlainWrite() {
        return writes && !Set.of("xreadgroup", "xclaim", "xautoclaim").contains(name);
    }

    public boolean accepts(int words) {
        return arity < 0 ? words >= -arity : words == arity;
    }

    /** Where its keys stand among these words, whose number it accepts. */
    public IntStream keyIndexes(Args args) {
        if (keys.first != 0) {
            return IntStream.rangeClosed(keys.first, keys.last < 0 ? args.size() - 1 : keys.last);
        }
        int first = traits.contains("movablekeys") ? firstAfterStreams(args) : args.size();
        return IntStream.range(first, first + (args.size() - first) / 2);
    }

    /** It steps over the options as XREAD does, since a group can be named STREAMS. */
    private static int firstAfterStreams(Args args) {
        int index = 1;
        while (args.has(index) && !args.isOption(index, "streams", 1)) {
            index += args.isOption(index, "group", 2) ? 3 : args.isOption(index, "noack", 0) ? 1 : 2;
        }
        return Math.min(index + 1, args.size());
    }
}
