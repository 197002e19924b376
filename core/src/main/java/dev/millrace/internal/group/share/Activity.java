package dev.millrace.internal.group.share;

import dev.millrace.RoleHolder;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Seat;
import java.util.BitSet;

/** Tells which of a group's consumers on this machine are at work, and so should have shares. */
record Activity(GroupFiles group, long nowMillis) {
    /** How long a handler may take. */
    static final long BUSY_MILLIS = 30_000;

    private static final long IDLE_MILLIS = 2_000;

    boolean isAnyActive(BitSet holders) {
        return group.consumers().all().values().stream()
                .map(Long::intValue)
                .anyMatch(seat -> isActive(seat, holders.get(seat)));
    }

    boolean isActive(int seat, boolean holdsEntries) {
        Seat record = group.consumers().seat(seat);
        // Either way round, so that a clock that steps back keeps nobody active.
        long unseenMillis = Math.abs(nowMillis - record.seenAtMillis());
        if (unseenMillis >= BUSY_MILLIS) {
            return false;
        }
        RoleHolder holder = group.consumers().roleOf(seat).holder();
        return holder != null
                ? holder.alive()
                : unseenMillis < IDLE_MILLIS || (holdsEntries && record.attachments() == 0);
    }
}
