package dev.millrace.cli.internal.shell;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Turns SIGTERM and SIGINT into an orderly end. The JVM's shutdown waits while the main thread closes things, and then
 * exits with 0, which is what a service manager expects of a stop that it asked for.
 */
public final class StopSignal {
    private final Duration patience;

    private final CompletableFuture<Boolean> stoppedCleanly = new CompletableFuture<>();
    private final CompletableFuture<Boolean> requested = new CompletableFuture<>();
    private final Thread hook = new Thread(this::stop, "millrace-stop");

    /** After {@code patience}, a shutdown goes ahead all the same. */
    public StopSignal(Duration patience) {
        this.patience = patience;
        Runtime.getRuntime().addShutdownHook(hook);
    }

    public CompletableFuture<?> requested() {
        return requested;
    }

    /** Sleeps, unless a stop is asked for. Returns whether one has been. */
    public boolean await(Duration time) {
        return requested
                .copy()
                .completeOnTimeout(false, time.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /** Runs a command, and reports its failure here, because during a shutdown the JVM halts as soon as it is let go. Returns its exit code. */
    public int run(Console console, Callable<Boolean> command) throws Exception {
        boolean clean = false;
        try {
            clean = command.call();
            console.flush();
        } catch (Exception e) {
            if (!requested.isDone()) {
                throw e;
            }
            console.warn(Failure.describe(e));
        } finally {
            finish(clean);
        }
        return clean ? 0 : 1;
    }

    /** Lets the JVM end, with 0 if it is shutting down and {@code clean}. */
    private void finish(boolean clean) {
        if (!requested.isDone()) {
            Runtime.getRuntime().removeShutdownHook(hook);
        }
        stoppedCleanly.complete(clean);
    }

    private void stop() {
        requested.complete(true);
        boolean clean = stoppedCleanly
                .completeOnTimeout(false, patience.toSeconds(), TimeUnit.SECONDS)
                .join();
        Runtime.getRuntime().halt(clean ? 0 : 1);
    }
}
