package dev.millrace.internal.text;

import dev.millrace.Doorbell;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** The doorbell of those who implement a public interface themselves. Nobody rings it. */
public final class PollingDoorbell implements Doorbell {
    private final IdleStrategy backoff = new BackoffIdleStrategy();

    @Override
    public void idle(int workCount) {
        backoff.idle(workCount);
    }

    @Override
    public void idle() {
        backoff.idle();
    }

    @Override
    public void reset() {
        backoff.reset();
    }

    @Override
    public void close() {}
}
