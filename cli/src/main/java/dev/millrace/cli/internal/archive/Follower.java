package dev.millrace.cli.internal.archive;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.archive.Archiver;
import dev.millrace.cli.internal.shell.ErrorLog;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;

/** Keeps archiving some streams, on a thread of its own. It follows each name from stream to stream, and tries again after any failure. */
public final class Follower implements AutoCloseable {
    public static final Duration INTERVAL = Duration.ofMinutes(1);

    // What the store keeps for a busy or deleted stream must not wait for the interval.
    private static final Duration LOOK = Duration.ofSeconds(1);

    private static final long LAST_ROUND_NS = TimeUnit.SECONDS.toNanos(10);

    private final StreamStore store;
    private final List<Name> names;
    private final Path target;
    private final String label;
    private final Duration interval;
    private final Map<Name, Archiver> archivers = new HashMap<>();
    private final Map<Name, ErrorLog> errors = new HashMap<>();
    private final Set<Name> failing = new HashSet<>();
    private final CountDownLatch stop = new CountDownLatch(1);
    private final Thread thread = new Thread(this::run, "millrace-archiver");
    private volatile long stopByNs;

    public Follower(StreamStore store, List<Name> names, Path target, String label, Duration interval) {
        this.store = store;
        this.names = names.stream().distinct().toList();
        this.target = target;
        this.label = label;
        this.interval = interval;
    }

    public void start() {
        thread.start();
    }

    private void run() {
        try {
            long dueNs = System.nanoTime();
            do {
                boolean isDue = System.nanoTime() - dueNs >= 0;
                dueNs = isDue ? System.nanoTime() + interval.toNanos() : dueNs;
                names.forEach(name -> visit(name, isDue));
            } while (!stop.await(Math.min(LOOK.toMillis(), interval.toMillis()), TimeUnit.MILLISECONDS));
            // A store on tmpfs may not be there next time.
            names.forEach(name -> visit(name, true));
        } catch (InterruptedException | CancellationException stopped) {
            // The next run goes on from the last whole file.
        } finally {
            CloseHelper.quietCloseAll(archivers.values());
        }
    }

    private void visit(Name name, boolean isDue) {
        try {
            Archiver archiver = archivers.computeIfAbsent(name, absent -> Archiver.open(store, name, target, label));
            String before = archiver.problem();
            // One that keeps failing waits for the interval.
            if (isDue || (!failing.contains(name) && archiver.isBehind())) {
                archiver.archive(read -> {
                    if (stop.getCount() == 0 && System.nanoTime() - stopByNs > 0) {
                        throw new CancellationException();
                    }
                });
                failing.remove(name);
                Optional.ofNullable(archiver.problem())
                        .filter(gap -> !gap.equals(before))
                        .ifPresent(ErrorLog.logger()::warn);
            }
        } catch (CancellationException stopped) {
            throw stopped;
        } catch (RuntimeException | Error e) {
            failing.add(name);
            errors.computeIfAbsent(name, absent -> new ErrorLog()).onError(e);
        }
    }

    @Override
    public void close() {
        stopByNs = System.nanoTime() + LAST_ROUND_NS;
        stop.countDown();
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
