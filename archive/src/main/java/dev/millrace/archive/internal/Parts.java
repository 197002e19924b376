package dev.millrace.archive.internal;

import dev.millrace.DamagedStoreException;
import dev.millrace.StreamId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the files of one stream's archive, to which others may be adding. It lists one day at a time. For one thread. */
public final class Parts {
    private static final Pattern DAY = Pattern.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}");

    private final Path directory;
    // As they were last listed. Days are added at the end, so a walk lists them again only when it gets there.
    private NavigableSet<String> days = new TreeSet<>();
    // The files of the day that was listed last.
    private List<Part> listed = List.of();

    public Parts(Path directory) {
        this.directory = directory;
    }

    public Path directory() {
        return directory;
    }

    public static Stream<String> namesIn(Path directory) {
        String[] names = directory.toFile().list();
        if (names == null && Files.isDirectory(directory)) {
            throw new UncheckedIOException(
                    "Cannot list %s. Check its permissions.".formatted(directory), new IOException());
        }
        return Stream.ofNullable(names).flatMap(Stream::of);
    }

    private NavigableSet<String> listDays() {
        days = namesIn(directory).filter(DAY.asMatchPredicate()).collect(Collectors.toCollection(TreeSet::new));
        return days;
    }

    private List<Part> of(String day) {
        listed = namesIn(directory.resolve(day))
                .flatMap(name -> Part.parse(name).stream())
                .filter(part -> part.day().equals(day))
                .sorted(Comparator.comparingLong(Part::lastOrdinal))
                .toList();
        return listed;
    }

    public List<Part> all() {
        return listDays().stream().flatMap(day -> of(day).stream()).toList();
    }

    /** The first that has an ID above this one. It can miss a file that was put among the others since it last looked. */
    public @Nullable Part firstAfter(StreamId id) {
        Predicate<Part> isAfter = part -> part.lastId().compareTo(id) > 0;
        // Only among those listed can it be sure that none comes before.
        if (listed.stream().anyMatch(isAfter) && !isAfter.test(listed.get(0))) {
            return listed.stream().filter(isAfter).findFirst().orElseThrow();
        }
        String firstDay = Part.directoryOf(id.millis());
        Part found = days.higher(firstDay) == null ? null : first(days.tailSet(firstDay), isAfter);
        return found != null ? found : first(listDays().tailSet(firstDay), isAfter);
    }

    // A loop, since a stream would count all the days first.
    private @Nullable Part first(Set<String> among, Predicate<Part> wanted) {
        for (String day : among) {
            Optional<Part> found = of(day).stream().filter(wanted).findFirst();
            if (found.isPresent()) {
                return found.get();
            }
        }
        return null;
    }

    /** The last that comes before this one. */
    public @Nullable Part lastBefore(Part later) {
        Predicate<Part> isBefore = part -> part.lastOrdinal() < later.firstOrdinal();
        if (!listed.contains(later) || !isBefore.test(listed.get(0))) {
            first(
                    (days.isEmpty() ? listDays() : days)
                            .headSet(later.day(), true)
                            .descendingSet(),
                    isBefore);
        }
        return listed.stream().filter(isBefore).reduce((one, next) -> next).orElse(null);
    }

    public @Nullable Part last() {
        return first(listDays().descendingSet(), any -> true) == null ? null : listed.get(listed.size() - 1);
    }

    /** That of the newest file that can be read. */
    public @Nullable Contents newestContents() {
        for (Part part = last(); part != null; part = lastBefore(part)) {
            try (PartFile file = new PartFile(directory, part)) {
                return file.contents();
            } catch (DamagedStoreException forItsReaderToMeet) {
                // An older one says the same.
            }
        }
        return null;
    }
}
