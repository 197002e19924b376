package dev.millrace.internal.append;

import dev.millrace.internal.bells.Bell;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RefCounted;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a thread that drains a stream must know in order to sleep. Each thread remembers the intakes that it has drained,
 * so any doorbell on which it sleeps waits for their lanes too. Each lasts as long as one holder has the writer role.
 */
public final class Intake {
    private static final ThreadLocal<List<Intake>> DRAINED = ThreadLocal.withInitial(ArrayList::new);

    private final Inlet inlet;
    private final StreamLog log;
    private final int ownLanes;
    private final boolean awaitsAppends;

    private @Nullable Thread drainer;
    private volatile boolean refused;
    private volatile boolean closed;

    /** {@code ownLanes} are the holder's, which it does not write while it has the role. */
    Intake(Inlet inlet, int ownLanes) {
        this(inlet, ownLanes, false);
    }

    private Intake(Inlet inlet, int ownLanes, boolean awaitsAppends) {
        this.awaitsAppends = awaitsAppends;
        this.inlet = inlet;
        this.log = inlet.log();
        this.ownLanes = ownLanes;
    }

    /** For a thread that reads a stream which its doorbell does not name: it waits for the stream, and not for its lanes. */
    public static Intake ofAppends(Inlet inlet) {
        return new Intake(inlet, 0, true);
    }

    /** Those that the calling thread drains. */
    public static List<Intake> ofThisThread() {
        List<Intake> drained = DRAINED.get();
        drained.removeIf(intake -> intake.closed);
        return drained;
    }

    /** For one thread at a time. */
    public void joinThisThread() {
        if (drainer != Thread.currentThread()) {
            drainer = Thread.currentThread();
            if (!ofThisThread().contains(this)) {
                DRAINED.get().add(this);
            }
        }
    }

    /** Nobody rings when room comes free. */
    void setRefused(boolean isRefused) {
        if (refused != isRefused) {
            refused = isRefused;
        }
    }

    boolean hasWaiting() {
        return inlet.nextDueMillis() <= log.store().now() || inlet.lanes().hasWaiting();
    }

    /** Whether anyone has ever left an entry here, and so might again. */
    boolean isFed() {
        return inlet.nextDueMillis() != Long.MAX_VALUE
                || !inlet.lanes().serials().isEmpty();
    }

    /** As {@link #listen}, on the housekeeper's thread. */
    long listenAsHousekeeper(long pollMs) {
        StoreContext store = log.store();
        if (!isFed()) {
            return Long.MAX_VALUE;
        }
        return listen(
                store,
                store.options().callerHousekeeping() ? null : store.bells().forHousekeeper(),
                pollMs);
    }

    /**
     * Has the lanes ring a bell of {@code store}. Drain once more after this, and then sleep for no more than the ms that it
     * returns, which is {@code pollMs} if something may come that rings no bell.
     */
    public long listen(StoreContext store, @Nullable Bell bell, long pollMs) {
        RefCounted pin = inlet.owner();
        if (!pin.tryRetainQuietly()) {
            return Long.MAX_VALUE;
        }
        try (pin) {
            Bell own = store.equals(log.store()) ? bell : null;
            if (awaitsAppends) {
                if (own == null || !log.settings().wakeSleepers()) {
                    return pollMs;
                }
                log.control().hints().addSleeper(own.number());
                return Long.MAX_VALUE;
            }
            boolean isDeaf;
            if (own != null) {
                log.control().hints().addDrainer(own.number());
                // A relay always rings, since its caller is waiting anyway.
                isDeaf = inlet.lanes().mayHaveInbox()
                        || (!log.settings().wakeSleepers() && inlet.lanes().producerCount() > ownLanes);
            } else {
                isDeaf = inlet.lanes().serials().size() > ownLanes;
            }
            long untilDueMs = inlet.nextDueMillis() - log.store().now();
            return untilDueMs <= 0 ? pollMs : Math.min(untilDueMs, isDeaf || refused ? pollMs : Long.MAX_VALUE);
        }
    }

    /** Spares the next producer a system call. */
    public void stopListening(StoreContext store, Bell bell) {
        RefCounted pin = inlet.owner();
        if (store.equals(log.store()) && pin.tryRetainQuietly()) {
            try (pin) {
                log.control().hints().removeDrainer(bell.number());
            }
        }
    }

    public void close() {
        closed = true;
    }
}
