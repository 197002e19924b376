package dev.millrace.archive.internal;

import dev.millrace.DamagedStoreException;
import dev.millrace.StreamId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the files of one stream's archive, to which others may be adding. It lists one day at a time. For one thread. */
public final class Parts {
    private final Path directory;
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

    private List<String> days() {
        return namesIn(directory)
                .filter(name -> name.matches("[0-9]{4}-[0-9]{2}-[0-9]{2}"))
                .sorted()
                .toList();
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
        return days().stream().flatMap(day -> of(day).stream()).toList();
    }

    /** The first that has an ID above this one. */
    public @Nullable Part firstAfter(StreamId id) {
        Predicate<Part> isAfter = part -> part.lastId().compareTo(id) > 0;
        // Only among those listed can it be sure that none comes before.
        if (listed.stream().anyMatch(isAfter) && !isAfter.test(listed.get(0))) {
            return listed.stream().filter(isAfter).findFirst().orElseThrow();
        }
        String firstDay = Part.directoryOf(id.millis());
        return days().stream()
                .filter(day -> day.compareTo(firstDay) >= 0)
                .flatMap(day -> of(day).stream())
                .filter(isAfter)
                .findFirst()
                .orElse(null);
    }

    /** The last that ends below this ordinal. */
    public @Nullable Part lastBelow(long ordinal) {
        List<String> days = days();
        Part found = null;
        for (int index = days.size() - 1; found == null && index >= 0; index--) {
            found = of(days.get(index)).stream()
                    .filter(part -> part.lastOrdinal() < ordinal)
                    .reduce((earlier, later) -> later)
                    .orElse(null);
        }
        return found;
    }

    public @Nullable Part last() {
        return lastBelow(Long.MAX_VALUE);
    }

    /** That of the newest file that can be read. */
    public @Nullable Contents newestContents() {
        for (Part part = last(); part != null; part = lastBelow(part.lastOrdinal())) {
            try (PartFile file = new PartFile(directory, part)) {
                return file.contents();
            } catch (DamagedStoreException forItsReaderToMeet) {
                // An older one says the same.
            }
        }
        return null;
    }
}
