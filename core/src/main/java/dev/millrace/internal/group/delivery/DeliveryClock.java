package dev.millrace.internal.group.delivery;

import dev.millrace.internal.context.StoreContext;
import org.agrona.concurrent.EpochClock;

/**
 * The time for one poll's deliveries. The clock costs as much as a delivery, so while it stands still it is read ever
 * more seldom, and always once the housekeeper has ticked. That keeps a slow handler from making its later entries look idle.
 */
public final class DeliveryClock {
    private static final int LONGEST_STRIDE = 63;
    private static final int SPINNING_POLLS = 32;

    private final StoreContext store;
    private final EpochClock clock;
    private final boolean ticking;
    private boolean starting;
    private int stride;
    private int unread;
    private int ticks;
    private int emptyPolls;
    private boolean spinning;
    private long millis;

    public DeliveryClock(StoreContext store) {
        this.store = store;
        this.clock = store.time().clock();
        this.ticking = !store.options().callerHousekeeping();
    }

    /**
     * Reads the clock before there is an entry, so that one which is awaited does not wait for that too. A consumer that is
     * spinning would then spend most of its time not looking, so it reads it only now and then.
     */
    public void startPoll(boolean lastWasEmpty) {
        forget();
        emptyPolls = lastWasEmpty ? emptyPolls + 1 : 0;
        spinning = emptyPolls > SPINNING_POLLS && emptyPolls % SPINNING_POLLS != 0 && ticks == store.ticks();
        if (!spinning) {
            read();
            emptyPolls = stride == 0 ? 0 : emptyPolls;
        }
    }

    /** For a new entry. A spinning consumer's last reading stands if the entry's ID bears it out. */
    long nowFor(long idMillis) {
        if (spinning && idMillis == millis) {
            spinning = starting = false;
            return millis;
        }
        return now();
    }

    void forget() {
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
        spinning = false;
    }

    /** The time that was read last. */
    public long latest() {
        return millis;
    }
}
