package dev.millrace.cli.internal.migrate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Name;
import java.util.List;
import java.util.Optional;

/**
 * A value beside each copy, which says where it came from and what it may hold. It is written before each batch of
 * changes, with the digest at every step of it, so that a batch that was cut short is told from a client's work.
 */
record Mark(Origin origin, List<String> states) {
    static final String PREFIX = "millrace:migrate:";

    static byte[] keyOf(Name stream) {
        return (PREFIX + new String(stream.toBytes(), ISO_8859_1)).getBytes(ISO_8859_1);
    }

    static Optional<Name> streamOf(Name key) {
        return Optional.of(new String(key.toBytes(), ISO_8859_1))
                .filter(text -> text.startsWith(PREFIX))
                .map(text -> Name.of(text.substring(PREFIX.length()).getBytes(ISO_8859_1)));
    }

    static Optional<Mark> of(StreamAt copy) {
        return Optional.ofNullable(
                        (Name) copy.side().run("GET", keyOf(copy.key())).value())
                .map(value -> new String(value.toBytes(), UTF_8).split("\n", 3))
                .filter(lines -> lines.length == 3)
                .map(lines -> new Mark(new Origin(lines[2], lines[1]), List.of(lines[0].split(" "))));
    }

    static String stateOf(Digest digest) {
        return Long.toHexString(digest.whole());
    }

    List<Object> command(Name stream) {
        return List.of(
                "SET", keyOf(stream), String.join("\n", String.join(" ", states), origin.life(), origin.place()));
    }
}
