package dev.millrace.cli.internal.admin;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.cli.internal.shell.Bound;
import dev.millrace.internal.text.Units;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a reader or stage is to go on. */
final class Place {
    @Option(
            names = "--after",
            paramLabel = "ID|TIME",
            converter = Bound.Converter.class,
            description = "After this ID, or this ISO time with its zone.")
    private @Nullable Bound after;

    @Option(names = "--oldest", description = "At the oldest entry that is left.")
    boolean oldest;

    @Option(names = "--end", description = "After the newest entry.")
    private boolean end;

    StreamId in(MappedStream stream) {
        return after != null ? after.highest() : end ? stream.lastId() : StreamId.MIN;
    }

    static String describe(MappedStream stream, Name reader) {
        return stream.readers().stream()
                .filter(each -> each.name().equals(reader))
                .map(each -> "'%s' goes on after %s, with %s to read."
                        .formatted(reader, each.lastId(), Units.entries(each.lag())))
                .collect(Collectors.joining());
    }
}
