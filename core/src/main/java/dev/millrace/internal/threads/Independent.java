package dev.millrace.internal.threads;

import java.util.List;
import java.util.function.Consumer;

/** Runs jobs that do not depend on each other, so that one which keeps failing cannot starve the rest. */
public final class Independent {
    private Independent() {}

    /** Visits every item, and then throws the first failure. */
    public static <T> void forEach(Iterable<T> items, Consumer<T> job) {
        RuntimeException first = null;
        for (T item : items) {
            try {
                job.accept(item);
            } catch (RuntimeException e) {
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    public static void run(Runnable... jobs) {
        forEach(List.of(jobs), Runnable::run);
    }
}
