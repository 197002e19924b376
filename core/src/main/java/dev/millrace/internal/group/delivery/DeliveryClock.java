package dev.millrace.internal.group.delivery;

import dev.millrace.internal.platform.StoreContext;
import org.agrona.concurrent.EpochClock;

/**
 * The time for one poll's deliveries. The clock costs as much as a delivery, so it is read once for each poll, and again
 * only when the housekeeper has ticked, which keeps a slow handler from making its later entries look idle.
 */
public final class DeliveryClock {
    private final StoreContext store;
    private final EpochClock clock;
    private final boolean ticking;
    private boolean known;
    private int ticks;
    private long millis;

    public DeliveryClock(StoreContext store) {
        this.store = store;
        this.clock = store.time().clock();
        this.ticking = !store.options().callerHousekeeping();
    }

    /** Starts a poll. */
    public void forget() {
        known = false;
    }

    public long now() {
        if (!known || ticks != store.ticks()) {
            known = ticking;
            ticks = store.ticks();
            millis = clock.time();
        }
        return millis;
    }

    /** The time that was read last. */
    public long latest() {
        return millis;
    }
}
