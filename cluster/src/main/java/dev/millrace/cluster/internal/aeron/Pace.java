package dev.millrace.cluster.internal.aeron;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.concurrent.BusySpinIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** How a node's threads wait. They share what they see, so that all are ready while entries flow, and all sleep while none does. */
public final class Pace {
    private static final long ALERT_NS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long ALERT_SLEEP_NS = TimeUnit.MICROSECONDS.toNanos(20);
    private static final long RESTING_SLEEP_NS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final int YIELDS = 4;

    private final boolean spins;
    private final Set<Thread> resting = ConcurrentHashMap.newKeySet();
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
            resting.forEach(LockSupport::unpark);
        }
    }

    private boolean isResting() {
        return System.nanoTime() - busyAtNs > ALERT_NS;
    }

    /** For one thread. */
    @SuppressWarnings("ThreadPriorityCheck")
    public IdleStrategy newIdleStrategy() {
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
                            resting.add(Thread.currentThread());
                            LockSupport.parkNanos(RESTING_SLEEP_NS);
                            resting.remove(Thread.currentThread());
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
