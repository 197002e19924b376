package dev.millrace.gateway.internal.dispatch;

import dev.millrace.Name;
import dev.millrace.gateway.internal.request.Request;
import java.util.Comparator;
import java.util.Set;

/** A blocked read. Times are nanoseconds since its {@link Waiters} began. */
public final class Waiter {
    public static final long NEVER = Long.MAX_VALUE;
    static final Comparator<Waiter> BY_DEADLINE =
            Comparator.<Waiter>comparingLong(waiter -> waiter.deadlineNs).thenComparingLong(waiter -> waiter.client.id);

    public final Client client;
    public final Request request;
    final BlockingRead read;
    public final Set<Name> keys;
    public final long deadlineNs;

    Waiter(Client client, Request request, BlockingRead read, Set<Name> keys, long deadlineNs) {
        this.client = client;
        this.request = request;
        this.read = read;
        this.keys = keys;
        this.deadlineNs = deadlineNs;
    }
}
