package dev.millrace.cli.internal.archive;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.archive.Archiver;
import dev.millrace.cli.internal.shell.ErrorLog;
import dev.millrace.internal.text.Units;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;

/** Keeps archiving some streams, on a thread of its own. It waits for one that is not there yet, and tries again after any failure. */
public final class Follower implements AutoCloseable {
    public static final Duration INTERVAL = Duration.ofMinutes(1);

    // Until a stream has its position, retention does not wait for the archive.
    private static final Duration LOOK = Duration.ofSeconds(1);

    private final StreamStore store;
    private final List<Name> names;
    private final Path target;
    private final String label;
    private final Duration interval;
    private final Map<Name, Archiver> archivers = new HashMap<>();
    private final Map<Name, ErrorLog> errors = new HashMap<>();
    private final CountDownLatch stop = new CountDownLatch(1);
    private final Thread thread = new Thread(this::run, "millrace-archiver");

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

    static String describeGap(Name stream, long missed) {
        return "A trim removed %s of '%s' before they were archived. Only retention waits for an archive."
                .formatted(Units.entries(missed), stream);
    }

    private void run() {
        try {
            long dueNs = System.nanoTime();
            do {
                boolean isDue = System.nanoTime() - dueNs >= 0;
                dueNs = isDue ? System.nanoTime() + interval.toNanos() : dueNs;
                names.forEach(name -> visit(name, isDue));
            } while (!stop.await(Math.min(LOOK.toMillis(), interval.toMillis()), TimeUnit.MILLISECONDS));
        } catch (InterruptedException | CancellationException stopped) {
            // The next run goes on from the last whole file.
        } finally {
            CloseHelper.quietCloseAll(archivers.values());
        }
    }

    private void visit(Name name, boolean isDue) {
        try {
            Archiver archiver = archivers.computeIfAbsent(
                    name,
                    absent -> store.findStream(name)
                            .map(stream -> Archiver.open(stream, target, label))
                            .orElse(null));
            if (archiver != null && isDue) {
                long missedBefore = archiver.missed();
                archiver.archive(read -> {
                    if (stop.getCount() == 0) {
                        throw new CancellationException();
                    }
                });
                if (archiver.missed() > missedBefore) {
                    ErrorLog.logger().warn(describeGap(name, archiver.missed() - missedBefore));
                }
            }
        } catch (CancellationException stopped) {
            throw stopped;
        } catch (RuntimeException e) {
            errors.computeIfAbsent(name, absent -> new ErrorLog()).onError(e);
            if (e instanceof MillraceException failure && failure.reason() == MillraceException.Reason.DELETED) {
                CloseHelper.quietClose(archivers.remove(name));
            }
        }
    }

    @Override
    public void close() {
        stop.countDown();
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
