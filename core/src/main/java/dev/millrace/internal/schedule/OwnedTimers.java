package dev.millrace.internal.schedule;

import java.util.Map;
import java.util.stream.Collectors;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One stage's timers in one queue, by the numbers that the stage gave them. It is for whoever alone adds them: the holder of
 * the stage's role, or a cluster's node. For one thread.
 */
public final class OwnedTimers {
    private final Long2LongHashMap tickets = new Long2LongHashMap(0);
    private final Reach reach = new Reach();
    private final Label label = new Label();
    private final long owner;

    /** It looks at every record of the queue. */
    public OwnedTimers(TimerQueue queue, long owner) {
        this.owner = owner;
        try (Pages pages = queue.supply.pin()) {
            pages.positions().forEach(at -> see(pages.label(at), pages.ticket(at), pages.fate(at)));
        }
    }

    /** By owner: the step up to which the queue has had every timer of each stage. */
    public static Map<Long, Long> lastSteps(TimerQueue queue) {
        try (Pages pages = queue.supply.pin()) {
            return Reach.of(pages, pages.positions()).entrySet().stream()
                    .collect(Collectors.toMap(
                            Map.Entry::getKey, stage -> stage.getValue().lastAddedStep()));
        }
    }

    private void see(Label found, long ticket, long fate) {
        if (found.owner() == owner) {
            reach.see(found, fate);
            if (!Fate.isFinal(fate, Long.MAX_VALUE)) {
                tickets.put(found.number(), ticket);
            }
        }
    }

    /** The latest of the stage's steps that has left a mark in the queue, as of this object's making. */
    public long lastStep() {
        return reach.lastStep();
    }

    public boolean hasHad(long number) {
        return reach.hasHad(number);
    }

    /** Adds a {@link Draft}'s record under the next ticket or, unless the queue has had it, under the one that is {@code wanted}. */
    public void add(TimerQueue queue, long number, UnsafeBuffer entry, long dueMillis, long wanted) {
        long ticket = queue.add(entry, label.set(owner, number), Fate.WAITING | dueMillis, wanted, true);
        if (ticket > 0) {
            tickets.put(number, ticket);
            reach.noteAdded(number);
        }
    }

    public void cancel(TimerQueue queue, long number, long step) {
        long ticket = tickets.get(number);
        if (ticket != 0) {
            queue.cancel(ticket, step);
            forget(number);
        }
    }

    /** Once it has fired. */
    public void forget(long number) {
        tickets.remove(number);
    }
}
