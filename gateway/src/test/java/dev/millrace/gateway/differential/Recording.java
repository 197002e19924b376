package dev.millrace.gateway.differential;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.stream.Collectors;

/** Redis's replies in a file: on each line a command, a tab and the reply, with {@code |} for its line ends. */
final class Recording {
    private final Queue<String> lines = new ArrayDeque<>();

    static Reference playBack(List<String> recorded) {
        Queue<String> rest = new ArrayDeque<>(recorded);
        return command -> {
            String[] line = rest.remove().split("\t", 2);
            assertThat(show(command))
                    .as("The recording is stale. Record it again, with -Ddifferential.record=true.")
                    .isEqualTo(line[0]);
            String reply =
                    Wire.split('"' + line[1].replace("|", "\\r\\n") + '"').get(0);
            return Resp.read(new ByteArrayInputStream(reply.getBytes(ISO_8859_1)));
        };
    }

    Reference recordFrom(Reference redis) {
        return command -> {
            Resp reply = redis.call(command);
            lines.add(show(command) + "\t" + escape(reply.encode()).replace("\\x0d\\x0a", "|"));
            return reply;
        };
    }

    void save(Path file) throws IOException {
        Files.write(file, lines, UTF_8);
    }

    /** The command as redis-cli would take it. */
    static String show(List<String> command) {
        return command.stream()
                .map(word -> word.matches("[\\w*>$+~=(-]+") ? word : '"' + escape(word) + '"')
                .collect(Collectors.joining(" "));
    }

    private static String escape(String text) {
        return text.chars()
                .mapToObj(unit -> unit < ' ' || unit > '~' || "\"\\|".indexOf(unit) >= 0
                        ? "\\x%02x".formatted(unit)
                        : Character.toString(unit))
                .collect(Collectors.joining());
    }
}
