package dev.millrace.archive;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryHandler;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.Verification;
import dev.millrace.archive.internal.Continuation;
import dev.millrace.archive.internal.Parts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * A directory that an {@link Archiver} writes. It holds nothing open, may be read while it is being written, and is never changed by reading.
 * Thread-safe.
 */
public final class Archive {
    static final String MARKER = "millrace-archive";

    private final Path directory;

    private Archive(Path directory) {
        this.directory = directory;
    }

    /** Whether an archiver has made this directory. */
    public static boolean isArchive(Path directory) {
        return Files.isRegularFile(directory.resolve(MARKER));
    }

    /**
     * Opens one.
     *
     * @throws MillraceException with {@code NOT_A_STORE} if the directory is something else
     */
    public static Archive open(Path directory) {
        if (!isArchive(directory)) {
            throw new MillraceException(
                    MillraceException.Reason.NOT_A_STORE,
                    "%s is not a Millrace archive: it has no file '%s'. Check the path."
                            .formatted(Name.of(directory.toString()), MARKER));
        }
        return new Archive(directory);
    }

    /** Those that have any file, in order of name. Each has the name that it had when it was last archived. */
    public List<ArchivedStream> streams() {
        return Parts.namesIn(directory)
                .filter(name -> name.matches(".*\\.\\p{XDigit}{16}"))
                .map(name -> new Parts(directory.resolve(name)))
                .filter(parts -> parts.last() != null)
                .map(ArchivedStream::new)
                .sorted(Comparator.comparing(ArchivedStream::name))
                .toList();
    }

    /** The stream of this name, if it has any file. */
    public Optional<ArchivedStream> findStream(Name name) {
        return streams().stream().filter(stream -> stream.name().equals(name)).findAny();
    }

    /** As {@link #findStream(Name)}. */
    public Optional<ArchivedStream> findStream(String name) {
        return findStream(Name.of(name));
    }

    /**
     * A reader that goes from a stream's archived entries on to its live ones, with no gap and no repeat. It starts at the oldest, and works
     * even if nothing has been archived yet. Close it before the store.
     */
    public StreamReader reader(MappedStream live) {
        return new Continuation(directoryOf(live), live);
    }

    /** By its identity, so that it outlasts a rename. */
    Path directoryOf(MappedStream live) {
        String suffix = "." + HexFormat.of().toHexDigits(live.identity());
        String label = live.name().toString().replaceAll("^[^A-Za-z0-9]|[^A-Za-z0-9._-]", "_");
        return directory.resolve(Parts.namesIn(directory)
                .filter(name -> name.endsWith(suffix))
                .findAny()
                .orElse((label.isEmpty() ? "_" : label.substring(0, Math.min(label.length(), 100))) + suffix));
    }

    /** Reads every entry, and names each file that is damaged or missing. It cannot know of one that was the newest. */
    public Verification verify() {
        List<Verification.Problem> problems = new ArrayList<>();
        List<ArchivedStream> streams = streams();
        long[] entries = {0};
        EntryHandler counter = new OverGaps(entry -> entries[0]++);
        for (ArchivedStream stream : streams) {
            try (StreamReader reader = stream.readerAfter(StreamId.MIN)) {
                for (boolean more = true; more; ) {
                    try {
                        more = reader.poll(counter, Integer.MAX_VALUE) > 0;
                    } catch (DamagedStoreException e) {
                        problems.add(new Verification.Problem(e.file(), e.offset(), e.problem(), stream.name(), null));
                    }
                }
            }
        }
        return new Verification(problems, streams.size(), 0, 0, entries[0], 0);
    }
}
