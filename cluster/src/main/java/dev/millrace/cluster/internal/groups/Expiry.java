package dev.millrace.cluster.internal.groups;

import dev.millrace.cluster.internal.forward.Lease;
import dev.millrace.cluster.internal.forward.Requests;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.node.Command;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The leader's watch for leases that have run out, by its own monotonic clock. For one thread. */
final class Expiry {
    // For clocks that run at different rates.
    private static final long MARGIN_NS = TimeUnit.MILLISECONDS.toNanos(500);
    // After an election nobody has renewed, and those that are alive need a moment to.
    private static final long GRACE_NS = TimeUnit.SECONDS.toNanos(1);

    private final Machine machine;
    private final Requests requests;
    private final long[] renewals;
    private final long[] seenAtNs;
    private long leadsSinceNs = System.nanoTime();
    private CompletableFuture<?> sent = CompletableFuture.completedFuture(null);

    Expiry(Machine machine, Requests requests) {
        this.machine = machine;
        this.requests = requests;
        this.renewals = new long[machine.memberCount()];
        this.seenAtNs = new long[renewals.length];
    }

    void watch(boolean leads, Lease own) {
        leadsSinceNs = leads && System.nanoTime() - own.renewedAtNs() < GRACE_NS ? leadsSinceNs : System.nanoTime();
        for (int member = 0; member < renewals.length; member++) {
            long renewal = machine.member(member).renewal();
            // After the renewal has been read, which was then sent before this.
            long nowNs = System.nanoTime();
            if (renewal != renewals[member]) {
                renewals[member] = renewal;
                seenAtNs[member] = nowNs;
            } else if (renewal != 0
                    && sent.isDone()
                    && nowNs - seenAtNs[member] > Lease.LENGTH_NS + MARGIN_NS
                    && nowNs - leadsSinceNs > GRACE_NS) {
                sent = requests.submit(Command.EXPIRE_MEMBER.begin().put(member).put(renewal));
            }
        }
    }
}
