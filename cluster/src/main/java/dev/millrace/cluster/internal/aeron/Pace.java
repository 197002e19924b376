package dev.millrace.cluster.internal.aeron;

import dev.millrace.internal.bells.Bell;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.agrona.concurrent.BusySpinIdleStrategy;
import org.agrona.concurrent.IdleStrategy;
import org.jspecify.annotations.Nullable;

/** How a node's threads wait. They share what they see, so that all are ready while entries flow, and all sleep while none does. */
public final class Pace {
    private static final long ALERT_NS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long ALERT_SLEEP_NS = TimeUnit.MICROSECONDS.toNanos(20);
    private static final long RESTING_SLEEP_MS = 4;
    private static final int YIELDS = 4;

    private final boolean spins;
    // What wakes each resting thread.
    private final Set<Runnable> resting = ConcurrentHashMap.newKeySet();
    private volatile long busyAtNs = System.nanoTime();

    /** One that {@code spins} never sleeps, and needs five cores. */
    public Pace(boolean spins) {
        this.spins = spins;
    }

    /** For what someone waits for, and not for the members' reports and progress. */
    public void noteTraffic() {
        boolean wasResting = isResting();
        busyAtNs = System.nanoTime();
        if (wasResting) {
            resting.forEach(Runnable::run);
        }
    }

    public boolean isResting() {
        return !spins && System.nanoTime() - busyAtNs > ALERT_NS;
    }

    private void rest(@Nullable Bell bell) {
        Thread thread = Thread.currentThread();
        Runnable waker = bell == null ? () -> LockSupport.unpark(thread) : bell.selector()::wakeup;
        resting.add(waker);
        if (bell == null || !bell.tryDoze(RESTING_SLEEP_MS)) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(RESTING_SLEEP_MS));
        }
        resting.remove(waker);
    }

    /** For one thread. */
    public IdleStrategy newIdleStrategy() {
        return newIdleStrategy(() -> null);
    }

    /** For one thread, which rests on its bell whenever it has one. */
    @SuppressWarnings("ThreadPriorityCheck")
    public IdleStrategy newIdleStrategy(Supplier<@Nullable Bell> bell) {
        return spins
                ? BusySpinIdleStrategy.INSTANCE
                : new IdleStrategy() {
                    private int idleTurns;

                    @Override
                    public void idle(int workCount) {
                        if (workCount > 0) {
                            reset();
                        } else {
                            idle();
                        }
                    }

                    @Override
                    public void idle() {
                        if (isResting()) {
                            rest(bell.get());
                        } else if (idleTurns < YIELDS) {
                            idleTurns++;
                            Thread.yield();
                        } else {
                            LockSupport.parkNanos(ALERT_SLEEP_NS);
                        }
                    }

                    @Override
                    public void reset() {
                        idleTurns = 0;
                    }
                };
    }
}
