package dev.millrace.cli.internal.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.cli.internal.shell.Failure;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Redis, or the store. A command's words are names, byte arrays, or anything else as its text. */
interface Side {
    int PAGE_BYTES = 4 << 20;

    /** Runs them in order. It throws if any is refused. */
    List<Answer> runAll(List<List<Object>> commands);

    /** As {@link #runAll}, but whatever stops it leaves only the first so many done. */
    List<Answer> change(List<List<Object>> commands);

    /** Up to {@code count} entries, and none after the one that passes {@link #PAGE_BYTES}. */
    List<Answer> entriesAfter(Name key, StreamId after, int count);

    Origin originOf(Name key);

    /** Whether it has XNACK. */
    boolean canRelease();

    default Answer run(Object... command) {
        return runAll(List.of(List.of(command))).get(0);
    }

    /** {@code filter} is SCAN's. A key may be visited twice. */
    default void scan(List<Object> filter, Consumer<Name> visitor) {
        Name cursor = Name.of("0");
        do {
            Answer step = run(Stream.concat(Stream.of("SCAN", cursor, "COUNT", 10_000), filter.stream())
                    .toArray());
            step.get(1).items().forEach(key -> visitor.accept(key.name()));
            cursor = step.get(0).name();
        } while (!cursor.equals(Name.of("0")));
    }

    static byte[] bytesOf(Object word) {
        return word instanceof byte[] bytes
                ? bytes
                : word instanceof Name name ? name.toBytes() : word.toString().getBytes(UTF_8);
    }

    static RuntimeException refusal(String side, List<Object> command, String error) {
        String message = "%s refused %s: %s"
                .formatted(
                        side,
                        command.stream()
                                .limit(3)
                                .map(word -> Name.of(bytesOf(word)).toString())
                                .collect(Collectors.joining(" ")),
                        error);
        return error.matches("(?s)(LOADING|NOGROUP|WRONGTYPE|ERR no such key).*")
                ? new Setback(message, error.startsWith("LOADING"))
                : new Failure(message);
    }
}
