package dev.millrace.support;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for a condition, with a deadline that only a real fault should reach. */
public final class Await {
    public static final Duration DEADLINE = Duration.ofSeconds(Long.getLong("millrace.patience", 90));

    private Await() {}

    public static void until(String what, BooleanSupplier condition) {
        long startNs = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - startNs > DEADLINE.toNanos()) {
                throw new AssertionError("Gave up waiting until " + what);
            }
            LockSupport.parkNanos(1_000_000);
        }
    }
}
