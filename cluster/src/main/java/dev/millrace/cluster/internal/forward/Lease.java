package dev.millrace.cluster.internal.forward;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** For how long this machine may deliver its shares. Each report renews it, once applied, from when that was sent. Thread-safe. */
public final class Lease {
    public static final long LENGTH_NS = TimeUnit.SECONDS.toNanos(2);

    private final AtomicBoolean draining;
    private volatile boolean renewed;
    private volatile long renewedAtNs;

    /** It is for one stay in the cluster: an earlier renewal may be newer than the state that is being replayed. */
    public Lease(AtomicBoolean draining) {
        this.draining = draining;
    }

    /** Whether this member wants to be rid of its shares. */
    public boolean isDraining() {
        return draining.get();
    }

    void renew(long sentAtNs) {
        renewedAtNs = sentAtNs;
        renewed = true;
    }

    /** Whether the node has caught up. */
    public boolean hasBegun() {
        return renewed;
    }

    public long renewedAtNs() {
        return renewedAtNs;
    }
}
