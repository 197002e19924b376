package dev.millrace.cli.internal.admin;

import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Lookup;
import java.util.List;
import java.util.function.Consumer;
import picocli.CommandLine.Parameters;

/** The stream and group that a dead-letter command names, and a walk over that group's dead letters. */
final class DeadLetters {
    private static final int PAGE = 100;

    @Parameters(index = "0", paramLabel = "STREAM", description = "The stream that the entries came from.")
    private Name streamName = Name.of("");

    @Parameters(index = "1", paramLabel = "GROUP", description = "The group that gave up on them.")
    private Name groupName = Name.of("");

    ConsumerGroup group(StreamStore store) {
        return Lookup.group(Lookup.stream(store, streamName), groupName);
    }

    StreamId lastId(StreamStore store) {
        Name letters = group(store)
                .settings()
                .deadLetterStream()
                .orElseThrow(() -> new Failure(
                        "Group '%s' has no dead-letter stream. Set dead-letter-stream with 'millrace config'."
                                .formatted(groupName)));
        return store.findStream(letters).map(MappedStream::lastId).orElse(StreamId.MIN);
    }

    /** Visits those up to {@code last}, so that one which is redriven and fails again meanwhile is not met twice. */
    void forEach(StreamStore store, StreamId last, Consumer<DeadLetter> visitor) {
        ConsumerGroup group = group(store);
        List<DeadLetter> page = group.deadLetters(StreamId.MIN, PAGE);
        while (!page.isEmpty() && page.get(0).id().compareTo(last) <= 0) {
            page.stream().filter(letter -> letter.id().compareTo(last) <= 0).forEach(visitor);
            page = group.deadLetters(page.get(page.size() - 1).id(), PAGE);
        }
    }

    static String absent(ConsumerGroup group, StreamId id) {
        return "Group '%s' has no dead letter %s. List them with 'millrace dead-letters'.".formatted(group.name(), id);
    }
}
