package dev.millrace.internal.group.consumer;

import dev.millrace.GroupSettings;
import dev.millrace.internal.group.Consumers;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.RoleLock;
import java.util.List;

/** Releases the entries of dead and stuck consumers, as the group's settings ask. For the housekeeper's thread. */
public final class GroupSupervisor {
    // Searching a long pending list may take at most a tenth of the housekeeper's time.
    private static final int REST_PER_SEARCH = 10;
    private static final int REPAIRS_PER_ROUND = 1 << 16;
    private static final long FAR_AHEAD_MS = 60_000;
    private static final long BUSY_MS = 1000;

    private record Watched(int seat, Role role) {}

    private final GroupFiles group;
    private List<Watched> consumers = List.of();
    private long consumersVersion = -1;
    private long restUntilNs = System.nanoTime();

    public GroupSupervisor(GroupFiles group) {
        this.group = group;
    }

    /** Returns whether a policy needs it called again soon. */
    public boolean supervise(boolean mayRest) {
        GroupSettings settings = group.settings();
        boolean countsBacklog = group.log().settings().maxBacklog() > 0;
        if (countsBacklog || group.chunks().isInUse()) {
            group.chunks().keepUp();
        }
        boolean anyBusy = settings.takeoverOnDeath() && relieveTheDead();
        long startNs = System.nanoTime();
        if (!settings.idleTimeout().isZero() && (startNs - restUntilNs >= 0 || !mayRest)) {
            releaseIdle(settings.idleTimeout().toMillis());
            restUntilNs = startNs + REST_PER_SEARCH * (System.nanoTime() - startNs);
        }
        return countsBacklog || anyBusy || !settings.idleTimeout().isZero();
    }

    /** Returns whether an attached consumer has lately been given entries. Idle ones are worth no extra rounds. */
    private boolean relieveTheDead() {
        boolean anyBusy = false;
        Consumers table = group.consumers();
        long version = table.version();
        if (version != consumersVersion) {
            consumers = table.all().values().stream()
                    .map(seat -> new Watched(seat.intValue(), table.roleOf(seat.intValue())))
                    .toList();
            consumersVersion = version;
        }
        for (Watched consumer : consumers) {
            anyBusy |= consumer.role.isClaimed()
                    && Math.abs(group.now() - table.seat(consumer.seat).activeAtMillis()) < BUSY_MS;
            // Holding its role keeps a restarted consumer from being handed the same entries meanwhile.
            RoleLock.Held role = consumer.role.isAbandoned() ? table.tryBorrowRole(consumer.seat) : null;
            if (role != null) {
                try (role;
                        GroupSteps steps = group.borrowSteps()) {
                    steps.clearConsumer(consumer.seat, false);
                }
                if (group.control().isOrdered()) {
                    // It may have died between settling an entry and waking the next.
                    announceForgottenReleases(group, Long.MAX_VALUE);
                }
            }
        }
        return anyBusy;
    }

    private void releaseIdle(long timeoutMillis) {
        try (GroupSteps steps = group.borrowSteps()) {
            SlotCursor slots = steps.slots();
            long now = group.now();
            for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ordinal = slots.next(ordinal + 1)) {
                if (SlotState.kind(slots.state()) == SlotState.PENDING
                        && SlotState.idleMillis(slots.state(), now) >= timeoutMillis) {
                    // If it has just changed, it is no longer idle or will be seen next time.
                    steps.tryRelease(now, 0);
                } else if (SlotState.kind(slots.state()) == SlotState.PENDING
                        && SlotState.millis(slots.state()) > now + FAR_AHEAD_MS
                        && group.store().time().isGuarded()) {
                    // The clock has gone back for good, and the time-out must not wait for it to catch up.
                    slots.change(SlotState.changed(
                            slots.state(), SlotState.PENDING, SlotState.consumer(slots.state()), now));
                }
            }
        }
    }

    /** Makes up for a consumer that died between releasing an entry and saying so. */
    public static void repairSome(GroupFiles group) {
        announceForgottenReleases(group, REPAIRS_PER_ROUND);
        group.shortenLines();
        group.recountSome();
    }

    private static void announceForgottenReleases(GroupFiles group, long most) {
        long due = group.repairIndex(most);
        if (due < GroupControl.dueMillis(group.control().dueWord())) {
            group.chunks().announceDue(due);
        }
    }

    /** So that a trim of entries that were never for the group is no gap, even if no consumer is running. */
    public static void passUnmatched(GroupFiles group) {
        if (group.control().filter() != null && group.chunks().territory().isTakingAny()) {
            try (GroupSteps steps = group.borrowSteps()) {
                steps.deliverer().passUnmatched();
            }
        }
    }
}
