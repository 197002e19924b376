package dev.millrace.internal.group.delivery;

import dev.millrace.internal.context.StoreContext;
import org.agrona.concurrent.EpochClock;

/**
 * The time for one poll's deliveries. The clock costs as much as a delivery, so while it stands still it is read ever
 * more seldom, and always once the housekeeper has ticked. That keeps a slow handler from making its later entries look idle.
 */
public final class DeliveryClock {
    private static final int LONGEST_STRIDE = 15;

    private final StoreContext store;
    private final EpochClock clock;
    private final boolean ticking;
    private boolean starting;
    private int stride;
    private int unread;
    private int ticks;
    private long millis;

    public DeliveryClock(StoreContext store) {
        this.store = store;
        this.clock = store.time().clock();
        this.ticking = !store.options().callerHousekeeping();
    }

    /** Starts a poll. */
    public void forget() {
        unread = 0;
        stride = 0;
        starting = true;
    }

    public long now() {
        if (--unread < 0 || ticks != store.ticks()) {
            read();
        }
        return millis;
    }

    private void read() {
        long before = millis;
        ticks = store.ticks();
        millis = clock.time();
        stride = !ticking || millis != before ? 0 : Math.min(4 * stride + 1, LONGEST_STRIDE);
        unread = starting && ticking ? Math.max(stride, 1) : stride;
        starting = false;
    }

    /** The time that was read last. */
    public long latest() {
        return millis;
    }
}
