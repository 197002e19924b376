package dev.millrace.cluster.internal.groups;

import dev.millrace.MillraceException;
import dev.millrace.cluster.internal.aeron.Service;
import dev.millrace.cluster.internal.aeron.Stack;
import dev.millrace.cluster.internal.forward.Lease;
import dev.millrace.cluster.internal.forward.Requests;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.replica.Replica;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.ErrorHandler;

/** Has this machine's groups follow the log, and the log follow them. It has a thread of its own. */
public final class Steward implements AutoCloseable {
    private static final long MOVES_NS = TimeUnit.MILLISECONDS.toNanos(500);

    private record Arrival(long identity, Visits.Caller caller) {}

    private final Replica replica;
    private final Machine machine;
    private final Service service;
    private final Requests requests;
    private final Lease lease;
    private final ErrorHandler errors;
    private final Queue<Arrival> arrivals = new ConcurrentLinkedQueue<>();
    private final Map<Long, Visits> streams = new HashMap<>();
    private final Thread thread = Stack.daemon(this::run);
    private Thread finisher = Stack.daemon(this::finishTransaction);
    private volatile boolean closed;

    public Steward(
            Replica replica, Machine machine, Service service, Requests requests, Lease lease, ErrorHandler errors) {
        this.replica = replica;
        this.machine = machine;
        this.service = service;
        this.requests = requests;
        this.lease = lease;
        this.errors = errors;
    }

    public void start() {
        thread.setName("millrace-steward");
        thread.start();
    }

    /** Answers {@link Command#SYNC_GROUPS}, on any thread. */
    public boolean sync(long identity, boolean awaitsMoves, Duration timeout) {
        CompletableFuture<Boolean> done =
                new CompletableFuture<Boolean>().completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS);
        arrivals.add(new Arrival(identity, new Visits.Caller(done, System.nanoTime() + (awaitsMoves ? MOVES_NS : 0))));
        LockSupport.unpark(thread);
        return done.join();
    }

    private void run() {
        Expiry expiry = new Expiry(machine, requests);
        // They may have been deleted while this node was away.
        replica.identitiesWith(Scope.GROUP).forEach(this::visitsOf);
        while (!closed) {
            for (Arrival arrival = arrivals.poll(); arrival != null; arrival = arrivals.poll()) {
                visitsOf(arrival.identity).add(arrival.caller);
            }
            if (lease.hasBegun()) {
                expiry.watch(service.leads(), lease);
                visitAll();
                if (service.leads() && !finisher.isAlive() && machine.hasAbandonedTransaction()) {
                    // Its steps wait for this thread.
                    finisher = Stack.daemon(this::finishTransaction);
                    finisher.start();
                }
            }
            LockSupport.parkNanos(restNs());
        }
    }

    private void finishTransaction() {
        try {
            replica.finishAbandonedTransaction();
        } catch (RuntimeException e) {
            if (!closed) {
                errors.onError(e);
            }
        }
    }

    private long restNs() {
        if (streams.isEmpty() && lease.hasBegun()) {
            return 5 * Visits.BUSY_NS;
        }
        return streams.values().stream().anyMatch(Visits::hasCallers) ? Visits.BUSY_NS / 4 : Visits.BUSY_NS;
    }

    private Visits visitsOf(long identity) {
        return streams.computeIfAbsent(identity, absent -> new Visits(identity, replica, machine, requests));
    }

    private void visitAll() {
        Map<Long, Long> changes = machine.groupChanges();
        changes.keySet().forEach(this::visitsOf);
        streams.forEach((identity, visits) -> {
            try {
                visits.visitIfDue(changes.getOrDefault(identity, 0L), lease);
            } catch (RuntimeException e) {
                if (!(e instanceof MillraceException failure && failure.reason() == MillraceException.Reason.DELETED)) {
                    errors.onError(e);
                }
            }
            if (visits.hasCallers()) {
                CompletableFuture<?> unused = visits.answered().thenRun(() -> LockSupport.unpark(thread));
            }
        });
        streams.values().removeIf(Visits::isOver);
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
