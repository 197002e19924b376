package dev.millrace.gateway;

import dev.millrace.DerivedClock;
import dev.millrace.StoreOptions;
import dev.millrace.gateway.internal.dispatch.TransactionTime;
import org.agrona.concurrent.EpochClock;
import org.agrona.concurrent.SystemEpochClock;

/**
 * A clock that stands still for a thread while it runs EXEC, as Redis's does. Open a store with one ({@link
 * StoreOptions#withClock}) and all the commands of a transaction see the same time.
 */
public final class TransactionClock implements EpochClock, DerivedClock {
    private final EpochClock source;

    private TransactionClock(EpochClock source) {
        this.source = source;
    }

    /** Follows the system's clock. */
    public static TransactionClock system() {
        return over(SystemEpochClock.INSTANCE);
    }

    /** Follows {@code source}. */
    public static TransactionClock over(EpochClock source) {
        return new TransactionClock(source);
    }

    @Override
    public long time() {
        return TransactionTime.read(source);
    }

    @Override
    public boolean followsSource() {
        return !TransactionTime.standsStill();
    }

    @Override
    public EpochClock source() {
        return source;
    }

    @Override
    public EpochClock withSource(EpochClock other) {
        return over(other);
    }
}
