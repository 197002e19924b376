package dev.millrace.internal.store;

import dev.millrace.MillraceException;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.internal.files.Failures;
import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.agrona.IoUtil;

/** Runs {@link WarmUpTraffic} through a scratch store until the compiler has nothing more to do. */
final class WarmUp {
    /** So that housekeeping that is due every second gets compiled too. */
    private static final Duration RUSHED = Duration.ofMillis(10);

    private static final long LONGEST_NS = TimeUnit.SECONDS.toNanos(15);
    private static final long QUIET_COMPILE_MS = 100;
    // A compilation counts only once it is finished, and a large one takes a good part of this.
    private static final long WINDOW_NS = TimeUnit.MILLISECONDS.toNanos(600);

    interface Opener {
        StreamStore open(Path directory, StoreOptions options, Duration sweepInterval);
    }

    private WarmUp() {}

    /** The scratch store has the same kind of clock as {@code like}, since compiled code depends on that. */
    static void run(StoreOptions like, Opener opener) {
        StoreOptions options = StoreOptions.defaults()
                .withClock(like.clock())
                .withClockGuard(like.clockGuard())
                .withErrorHandler(like.errorHandler());
        Path memory = Path.of("/dev/shm");
        Path parent = Files.isWritable(memory) ? memory : Path.of(System.getProperty("java.io.tmpdir"));
        Path scratch;
        try {
            scratch = Files.createTempDirectory(parent, "millrace-warm-up-");
        } catch (IOException e) {
            throw Failures.ofIo(parent, "create a scratch store in", parent, e);
        }
        try {
            withTraffic(opener, scratch, options.withSyncInterval(RUSHED), WarmUpTraffic::takeEveryBranch);
            withTraffic(opener, scratch, options, WarmUp::keepUpUntilCompiled);
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.INTERRUPTED) {
                throw e;
            }
        } finally {
            IoUtil.delete(scratch.toFile(), true);
        }
    }

    // Opened twice, since a reader's process does other housekeeping than the writer's.
    private static void withTraffic(Opener opener, Path scratch, StoreOptions options, Consumer<WarmUpTraffic> action) {
        try (StreamStore writing = opener.open(scratch, options, options.syncInterval());
                StreamStore reading = opener.open(scratch, options, options.syncInterval())) {
            action.accept(new WarmUpTraffic(writing, reading));
        }
    }

    // The traffic must go on meanwhile, or the JVM takes its methods off the compiler's queue.
    private static void keepUpUntilCompiled(WarmUpTraffic traffic) {
        traffic.keepUpWhile(new BooleanSupplier() {
            private final long startNs = System.nanoTime();
            private long windowNs = startNs;
            private long compiledMs = compileMillis();

            @Override
            public boolean getAsBoolean() {
                long nowNs = System.nanoTime();
                if (nowNs - windowNs < WINDOW_NS) {
                    return true;
                }
                long before = compiledMs;
                compiledMs = compileMillis();
                windowNs = nowNs;
                return compiledMs - before > QUIET_COMPILE_MS && nowNs - startNs < LONGEST_NS;
            }
        });
    }

    private static long compileMillis() {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        return compiler == null ? 0 : compiler.getTotalCompilationTime();
    }
}
