package dev.millrace.cli.internal.serve;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Turns SIGTERM and SIGINT into an orderly end. The JVM's shutdown waits while the main thread closes things, and then
 * exits with 0, which is what a service manager expects of a stop that it asked for.
 */
final class StopSignal {
    private static final long PATIENCE_SECONDS = 30;

    private final CompletableFuture<Boolean> stoppedCleanly = new CompletableFuture<>();
    private final CompletableFuture<Boolean> requested = new CompletableFuture<>();
    private final Thread hook = new Thread(this::stop, "millrace-stop");

    StopSignal() {
        Runtime.getRuntime().addShutdownHook(hook);
    }

    CompletableFuture<?> requested() {
        return requested;
    }

    /** Lets the JVM end, with 0 if it is shutting down and {@code clean}. */
    void finish(boolean clean) {
        if (!requested.isDone()) {
            Runtime.getRuntime().removeShutdownHook(hook);
        }
        stoppedCleanly.complete(clean);
    }

    private void stop() {
        requested.complete(true);
        boolean clean = stoppedCleanly
                .completeOnTimeout(false, PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join();
        Runtime.getRuntime().halt(clean ? 0 : 1);
    }
}
