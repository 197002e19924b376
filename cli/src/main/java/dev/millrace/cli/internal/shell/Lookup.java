package dev.millrace.cli.internal.shell;

import dev.millrace.ClusterStatus;
import dev.millrace.ConsumerGroup;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.archive.Archive;
import dev.millrace.archive.ArchivedStream;
import dev.millrace.internal.text.Spelling;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** Finds what the user named, or fails with the name that they may have meant. */
public final class Lookup {
    private static final int NAMES_LISTED = 5;

    private Lookup() {}

    public static MappedStream stream(StreamStore store, Name name) {
        return store.findStream(name)
                .orElseThrow(() -> new Failure("There is no stream '%s' in %s. %s"
                        .formatted(name, store.directory(), hint(name, store.streamNames()))));
    }

    public static ConsumerGroup group(MappedStream stream, Name name) {
        List<Name> names = stream.groups().stream().map(ConsumerGroup::name).toList();
        return stream.findGroup(name)
                .orElseThrow(() -> new Failure(
                        "Stream '%s' has no group '%s'. %s".formatted(stream.name(), name, hint(name, names))));
    }

    private static String hint(Name typed, List<Name> names) {
        List<String> texts = names.stream().map(Name::toString).toList();
        if (texts.isEmpty()) {
            return "It has none yet.";
        }
        String some = texts.stream().limit(NAMES_LISTED).collect(Collectors.joining("', '", "'", "'"));
        return Spelling.closest(typed.toString(), texts)
                .map("Did you mean '%s'?"::formatted)
                .orElse("It has " + some + (texts.size() > NAMES_LISTED ? " and more: see 'millrace ls'." : "."));
    }

    public static ClusterStatus cluster(StreamStore store) {
        return store.cluster()
                .orElseThrow(
                        () -> new Failure("%s is not part of a cluster. Check --dir, or start 'millrace node' there."
                                .formatted(store.directory())));
    }

    public static ArchivedStream archived(Path directory, Name name) {
        List<ArchivedStream> streams = Archive.open(directory).streams();
        return streams.stream()
                .filter(stream -> stream.name().equals(name))
                .findAny()
                .orElseThrow(() -> new Failure("There is no stream '%s' in %s. %s"
                        .formatted(
                                name,
                                directory,
                                hint(
                                        name,
                                        streams.stream()
                                                .map(ArchivedStream::name)
                                                .toList()))));
    }
}
