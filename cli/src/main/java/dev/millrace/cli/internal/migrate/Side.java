package dev.millrace.cli.internal.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Name;
import dev.millrace.cli.internal.shell.Failure;
import java.util.List;
import java.util.stream.Collectors;

/** Redis, or the store. A command's words are names, byte arrays, or anything else as its text. */
interface Side extends AutoCloseable {
    /** Runs them in order. It throws {@link Failure} if any is refused. */
    List<Answer> runAll(List<List<Object>> commands);

    default Answer run(Object... command) {
        return runAll(List.of(List.of(command))).get(0);
    }

    @Override
    void close();

    static byte[] bytesOf(Object word) {
        return word instanceof byte[] bytes
                ? bytes
                : word instanceof Name name ? name.toBytes() : word.toString().getBytes(UTF_8);
    }

    static Failure refusal(String side, List<Object> command, String error) {
        return new Failure("%s refused %s: %s"
                .formatted(
                        side,
                        command.stream()
                                .limit(3)
                                .map(word -> Name.of(bytesOf(word)).toString())
                                .collect(Collectors.joining(" ")),
                        error));
    }
}
