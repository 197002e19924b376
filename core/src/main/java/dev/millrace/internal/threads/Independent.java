package dev.millrace.internal.threads;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.agrona.LangUtil;

/** Runs jobs that do not depend on each other, so that one which keeps failing cannot starve the rest. */
public final class Independent {
    private static final long ALONE_NS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final int ITEMS_PER_HELPER = 32;
    private static final int MOST_HELPERS = 15;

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

    /**
     * As {@link #forEach}, for jobs that may wait for the disk. If they are many and slow, it starts threads to help, since a
     * device serves many flushes at once. Those have ended when it returns.
     */
    public static <T> void sideBySide(Collection<T> items, Consumer<T> job) {
        Queue<T> left = new ConcurrentLinkedQueue<>(items);
        Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
        work(left, job, failures, ALONE_NS);
        List<CompletableFuture<Void>> helpers = new ArrayList<>();
        try {
            for (int count = Math.min(MOST_HELPERS, left.size() / ITEMS_PER_HELPER); count > 0; count--) {
                helpers.add(CompletableFuture.runAsync(
                        () -> work(left, job, failures, Long.MAX_VALUE),
                        task -> new Thread(task, "millrace-helper").start()));
            }
        } finally {
            work(left, job, failures, Long.MAX_VALUE);
            helpers.forEach(CompletableFuture::join);
        }
        if (!failures.isEmpty()) {
            LangUtil.rethrowUnchecked(failures.remove());
        }
    }

    private static <T> void work(Queue<T> left, Consumer<T> job, Queue<Throwable> failures, long mostNs) {
        long startNs = System.nanoTime();
        for (T item; System.nanoTime() - startNs < mostNs && (item = left.poll()) != null; ) {
            try {
                job.accept(item);
            } catch (RuntimeException | Error e) {
                failures.add(e);
            }
        }
    }

    public static void run(Runnable... jobs) {
        forEach(List.of(jobs), Runnable::run);
    }
}
