package dev.millrace.internal.platform;

import dev.millrace.MillraceException;
import dev.millrace.internal.text.Checks;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** The pace of one bounded wait: it spins, then yields, then sleeps for up to a millisecond at a time. */
public final class Patience {
    private final long startNs = System.nanoTime();
    private final long timeoutNs;
    private final IdleStrategy backoff = new BackoffIdleStrategy(200, 20, 10_000, 1_000_000);

    public Patience(Duration timeout) {
        timeoutNs = TimeUnit.MILLISECONDS.toNanos(Checks.millis("The time-out", timeout));
    }

    /** Waits a little; false, at once, if the time is up. Throws if the thread is interrupted. */
    public boolean await() {
        if (System.nanoTime() - startNs >= timeoutNs) {
            return false;
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new MillraceException(
                    MillraceException.Reason.INTERRUPTED, "Interrupted while waiting. Call again to go on waiting.");
        }
        backoff.idle();
        return true;
    }

    /** As {@link #await}, for a wait that an interrupt must not cut short. */
    public boolean awaitUninterruptibly() {
        if (System.nanoTime() - startNs >= timeoutNs) {
            return false;
        }
        boolean interrupted = Thread.interrupted();
        backoff.idle();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return true;
    }
}
