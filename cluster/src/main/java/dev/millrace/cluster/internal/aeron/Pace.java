package dev.millrace.cluster.internal.aeron;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.agrona.concurrent.BusySpinIdleStrategy;
import org.agrona.concurrent.IdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * How a node's threads wait. Each sleeps as soon as it has nothing to do, and one that has done something wakes those that it may have
 * given work. So a commit waits for no timer, and a quiet node wakes only for its heartbeats.
 */
public final class Pace {
    private static final long SLEEP_MILLIS = 50;
    private static final long HURRIED_SLEEP_MILLIS = 2;
    private static final long HURRY_NS = TimeUnit.MILLISECONDS.toNanos(200);
    // A turn of the driver moves a datagram or two, which is worth neither a switch of threads nor a flush.
    private static final int DRIVER_TURNS_PER_WAKE = 64;

    /** Where a thread sleeps, if something outside the node must be able to wake it too. */
    public interface Bed {
        default void sleep(long mostMillis) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(mostMillis));
        }

        /** If it comes just before a sleep, that ends at once. */
        default void wake(Thread sleeper) {
            LockSupport.unpark(sleeper);
        }
    }

    public final Sleeper driver = new Sleeper(DRIVER_TURNS_PER_WAKE);
    public final Sleeper archive = new Sleeper(1);
    public final Sleeper consensus = new Sleeper(1);
    public final Sleeper service = new Sleeper(1);
    public final Sleeper forwarder = new Sleeper(1);
    /** The driver's helper, which has work only while connections are being made. */
    final Sleeper lookups = new Sleeper(1);

    private final boolean spins;
    private volatile long hurriedAtNs = System.nanoTime();

    /** One that {@code spins} never sleeps, and needs five cores. */
    public Pace(boolean spins) {
        this.spins = spins;
        driver.fed = List.of(consensus, archive);
        archive.fed = List.of(consensus, driver);
        consensus.fed = List.of(driver, archive, service);
        service.fed = List.of(forwarder, driver);
        forwarder.fed = List.of(driver);
        lookups.fed = List.of(driver);
    }

    public boolean spins() {
        return spins;
    }

    /** Has every thread poll for a while. In an election or a snapshot they call each other in ways that wake nobody. */
    public void noteTraffic() {
        boolean wasHurried = isHurried();
        hurriedAtNs = System.nanoTime();
        if (!wasHurried) {
            List.of(driver, archive, consensus, service, forwarder, lookups).forEach(Sleeper::wake);
        }
    }

    private boolean isHurried() {
        return System.nanoTime() - hurriedAtNs < HURRY_NS;
    }

    /** One of the node's threads. */
    public final class Sleeper {
        private final int turnsPerWake;
        private List<Sleeper> fed = List.of();
        private volatile boolean rung;
        private final AtomicReference<@Nullable Runnable> waker = new AtomicReference<>();

        private Sleeper(int turnsPerWake) {
            this.turnsPerWake = turnsPerWake;
        }

        /** Call it after giving the thread work. Either this sees it asleep, or it sees this before it sleeps. */
        public void wake() {
            rung = true;
            Runnable once = waker.getAndSet(null);
            if (once != null) {
                once.run();
            }
        }

        public IdleStrategy newIdleStrategy() {
            return newIdleStrategy(new Bed() {});
        }

        public IdleStrategy newIdleStrategy(Bed bed) {
            return spins && !equals(lookups)
                    ? BusySpinIdleStrategy.INSTANCE
                    : new IdleStrategy() {
                        private int untoldTurns;

                        @Override
                        public void idle(int workCount) {
                            if (workCount > 0 ? ++untoldTurns == turnsPerWake : untoldTurns > 0) {
                                untoldTurns = 0;
                                fed.forEach(Sleeper::wake);
                            }
                            if (workCount <= 0) {
                                sleep(bed);
                            }
                        }

                        /** Aeron calls this inside a step that waits for another thread. */
                        @Override
                        public void idle() {
                            noteTraffic();
                            sleep(bed);
                        }

                        @Override
                        public void reset() {}
                    };
        }

        private void sleep(Bed bed) {
            Thread thread = Thread.currentThread();
            waker.set(() -> bed.wake(thread));
            if (!rung) {
                bed.sleep(isHurried() ? HURRIED_SLEEP_MILLIS : SLEEP_MILLIS);
            }
            waker.set(null);
            rung = false;
        }
    }
}
