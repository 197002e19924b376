package dev.millrace.internal.threads;

import dev.millrace.MillraceException;
import dev.millrace.internal.text.Checks;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** The pace of one bounded wait: it spins, then yields, then sleeps for up to a millisecond at a time. */
public final class Patience {
    /** What a waiting thread does between two looks. */
    public interface Pause {
        void idleAtMost(long leftNs);
    }

    private final long startNs = System.nanoTime();
    private final long timeoutNs;
    private final Pause pause;

    public Patience(Duration timeout) {
        this(timeout, pausing(backoff()));
    }

    Patience(Duration timeout, Pause pause) {
        this.timeoutNs = TimeUnit.MILLISECONDS.toNanos(Checks.millis("The time-out", timeout));
        this.pause = pause;
    }

    public static IdleStrategy backoff() {
        return new BackoffIdleStrategy(200, 20, 10_000, 1_000_000);
    }

    static Pause pausing(IdleStrategy idle) {
        return leftNs -> idle.idle();
    }

    /** Waits a little; false, at once, if the time is up. Throws if the thread is interrupted. */
    public boolean await() {
        long leftNs = timeoutNs - (System.nanoTime() - startNs);
        if (leftNs <= 0) {
            return false;
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new MillraceException(
                    MillraceException.Reason.INTERRUPTED, "Interrupted while waiting. Call again to go on waiting.");
        }
        pause.idleAtMost(leftNs);
        return true;
    }

    /** As {@link #await}, for a wait that an interrupt must not cut short. */
    public boolean awaitUninterruptibly() {
        long leftNs = timeoutNs - (System.nanoTime() - startNs);
        if (leftNs <= 0) {
            return false;
        }
        boolean interrupted = Thread.interrupted();
        pause.idleAtMost(leftNs);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return true;
    }
}
