package dev.millrace.gateway.internal.dispatch;

import java.util.function.Supplier;
import org.agrona.concurrent.EpochClock;
import org.jspecify.annotations.Nullable;

/** The time as one transaction sees it, on whichever thread: always the first reading. */
public final class TransactionTime {
    private static final ThreadLocal<@Nullable TransactionTime> CURRENT = new ThreadLocal<>();

    private boolean taken;
    private long millis;

    TransactionTime() {}

    public static boolean standsStill() {
        return CURRENT.get() != null;
    }

    public static long read(EpochClock source) {
        TransactionTime time = CURRENT.get();
        if (time == null) {
            return source.time();
        }
        if (!time.taken) {
            time.millis = source.time();
            time.taken = true;
        }
        return time.millis;
    }

    <T> T standStill(Supplier<T> work) {
        CURRENT.set(this);
        try {
            return work.get();
        } finally {
            CURRENT.remove();
        }
    }
}
