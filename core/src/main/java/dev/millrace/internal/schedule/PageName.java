package dev.millrace.internal.schedule;

import dev.millrace.internal.offheap.Disk;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A page's file, {@code <first>-<last>-<generation>.timers}. A new page has one rank and generation 0. A packed page takes the
 * place of every page of an earlier generation from rank {@code first} to {@code last}.
 */
record PageName(long first, long last, long generation) {
    private static final Pattern FORM = Pattern.compile("([0-9]{1,18})-([0-9]{1,18})-([0-9]{1,18})\\.timers");

    /** Each comes before those that it replaces. */
    static List<PageName> list(Disk disk, Path directory) {
        return disk.list(directory).stream()
                .map(FORM::matcher)
                .filter(Matcher::matches)
                .map(name -> new PageName(
                        Long.parseLong(name.group(1)), Long.parseLong(name.group(2)), Long.parseLong(name.group(3))))
                .sorted(Comparator.comparingLong(PageName::first).thenComparingLong(name -> -name.generation))
                .toList();
    }

    Path in(Path directory) {
        return directory.resolve(first + "-" + last + "-" + generation + ".timers");
    }
}
