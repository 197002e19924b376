package dev.millrace.archive;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.Verification;
import dev.millrace.archive.internal.Chapter;
import dev.millrace.archive.internal.History;
import dev.millrace.internal.store.MappedStore;
import dev.millrace.internal.store.handle.StreamHandle;
import dev.millrace.internal.store.stream.Succession;
import dev.millrace.internal.text.Units;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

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

    /** The names that have any file, in order. */
    public List<ArchivedStream> streams() {
        Set<String> labels = new HashSet<>();
        return Chapter.allIn(directory).stream()
                .filter(chapter -> !chapter.isEmpty() && (chapter.number() == 0 || labels.add(chapter.label())))
                .map(Chapter::name)
                .distinct()
                .sorted()
                .map(name -> new ArchivedStream(directory, name))
                .toList();
    }

    /** The history of this name, if it has any file. */
    public Optional<ArchivedStream> findStream(Name name) {
        return Chapter.of(directory, name).stream().allMatch(Chapter::isEmpty)
                ? Optional.empty()
                : Optional.of(new ArchivedStream(directory, name));
    }

    /** As {@link #findStream(Name)}. */
    public Optional<ArchivedStream> findStream(String name) {
        return findStream(Name.of(name));
    }

    /** As {@link #reader(StreamStore, Name)}, for the name that the stream has now. */
    public StreamReader reader(MappedStream live) {
        return new History(directory, live.name(), new Succession(((StreamHandle) live).streams(), live.name()));
    }

    /**
     * A reader that goes from a name's archived entries on to those in the store, with no gap and no repeat, and follows the name from one stream
     * to the next. It starts at the oldest, and works even if nothing has been archived yet. Close it before the store.
     */
    public StreamReader reader(StreamStore store, Name name) {
        return new History(directory, name, new Succession(((MappedStore) store).streams(), name));
    }

    /** Reads every entry, and names each gap, each file that is damaged or missing, and each archiver that has failed. It cannot know of a file that was the newest. */
    public Verification verify() {
        List<Verification.Problem> problems = new ArrayList<>();
        List<ArchivedStream> streams = streams();
        long entries =
                streams.stream().mapToLong(stream -> verify(stream, problems)).sum();
        for (Chapter chapter : Chapter.allIn(directory)) {
            Optional.ofNullable(chapter.failure())
                    .ifPresent(failure -> problems.add(new Verification.Problem(
                            chapter.fileOf(Chapter.Note.UNFINISHED),
                            0,
                            "its archiver has failed: " + failure,
                            chapter.name(),
                            null)));
        }
        return new Verification(problems, streams.size(), 0, 0, entries, 0);
    }

    private long verify(ArchivedStream stream, List<Verification.Problem> problems) {
        var counter = new EntryHandler() {
            long entries;
            long gap;

            @Override
            public void onEntry(EntryView entry) {
                entries++;
                if (gap > 0) {
                    String problem = "it lacks %s before ID %s".formatted(Units.entries(gap), entry.id());
                    problems.add(new Verification.Problem(directory, 0, problem, stream.name(), null));
                    gap = 0;
                }
            }

            @Override
            public void onGap(long missed) {
                gap += missed;
            }
        };
        try (StreamReader reader = stream.readerAfter(StreamId.MIN)) {
            for (boolean more = true; more; ) {
                try {
                    more = reader.poll(counter, Integer.MAX_VALUE) > 0;
                } catch (DamagedStoreException e) {
                    problems.add(new Verification.Problem(e.file(), e.offset(), e.problem(), stream.name(), null));
                }
            }
        }
        return counter.entries;
    }
}
