package dev.millrace.internal.files;

import dev.millrace.internal.offheap.Disk;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Directories of files named {@code <rank><suffix>}. */
public final class RankedFiles {
    private RankedFiles() {}

    /** The ranks that are there, in order. */
    public static long[] list(Disk disk, Path directory, String suffix) {
        return disk.list(directory).stream()
                .filter(name -> name.endsWith(suffix))
                .map(name -> name.substring(0, name.length() - suffix.length()))
                .filter(digits -> !digits.isEmpty()
                        && digits.length() < 19
                        && digits.chars().allMatch(c -> c >= '0' && c <= '9'))
                .mapToLong(Long::parseLong)
                .sorted()
                .toArray();
    }

    /** As {@link #list}, while one of the files may be replaced. On btrfs, a listing can then miss its name. */
    public static long[] listWhileRenaming(Disk disk, Path directory, String suffix) {
        return LongStream.concat(
                        Arrays.stream(list(disk, directory, suffix)), Arrays.stream(list(disk, directory, suffix)))
                .sorted()
                .distinct()
                .toArray();
    }

    /** Deletes the unfinished files of processes that died. One that is alive merely starts its file again. */
    public static void deleteTemporary(Disk disk, Path directory) {
        temporary(disk, directory).forEach(disk::delete);
    }

    /** As {@link #deleteTemporary}, for those that were there at the previous call too. Returns those that are new. */
    public static Set<Path> deleteTemporary(Disk disk, Path directory, Set<Path> seenBefore) {
        return temporary(disk, directory)
                .filter(file -> !seenBefore.contains(file) || !disk.delete(file))
                .collect(Collectors.toSet());
    }

    private static Stream<Path> temporary(Disk disk, Path directory) {
        return disk.list(directory).stream()
                .filter(name -> name.startsWith(Disk.TEMPORARY_PREFIX))
                .map(directory::resolve);
    }
}
