package dev.millrace.internal.group.inspect;

import dev.millrace.ConsumerInfo;
import dev.millrace.GroupInfo;
import dev.millrace.Name;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.PendingSummary;
import dev.millrace.StreamId;
import dev.millrace.internal.group.Consumers;
import dev.millrace.internal.group.CursorMover;
import dev.millrace.internal.group.Epochs;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.pending.Tally;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.text.Checks;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** XPENDING and XINFO. Nothing here changes the group. */
public final class GroupReport {
    private GroupReport() {}

    public static PendingSummary summary(GroupFiles group, GroupSteps steps) {
        Optional<PendingSummary> summary;
        do {
            summary = group.tally(all -> summaryOf(all, group.consumers().all(), steps.slots()));
        } while (summary.isEmpty());
        return summary.get();
    }

    /** Empty if a slot has been packed away since it was counted. */
    private static Optional<PendingSummary> summaryOf(Tally all, Map<Name, Long> seats, SlotCursor slots) {
        long count = all.count(SlotState::isOpen);
        StreamId lowest = count == 0 ? null : idOf(slots, all.firstOpen());
        StreamId highest = count == 0 ? null : idOf(slots, all.lastOpen());
        long released = all.count(sort -> SlotState.kind(sort) == SlotState.RELEASED);
        return count > 0 && (lowest == null || highest == null)
                ? Optional.empty()
                : Optional.of(new PendingSummary(count, released, lowest, highest, heldBy(seats, all)));
    }

    private static Map<Name, Long> heldBy(Map<Name, Long> seats, Tally all) {
        Map<Name, Long> byConsumer = new LinkedHashMap<>();
        seats.forEach((name, seat) -> {
            long held = all.count(SlotState.of(SlotState.PENDING, 0, seat.intValue(), 0));
            if (held > 0) {
                byConsumer.put(name, held);
            }
        });
        return byConsumer;
    }

    private static @Nullable StreamId idOf(SlotCursor slots, long ordinal) {
        long state = slots.locate(ordinal);
        return state == SlotState.ABSENT || state == SlotState.FREE ? null : slots.id();
    }

    public static List<PendingEntry> pending(GroupFiles group, GroupSteps steps, PendingQuery query) {
        Consumers consumers = group.consumers();
        SlotCursor slots = steps.slots();
        List<PendingEntry> records = new ArrayList<>();
        int consumer = query.consumer().map(consumers::find).orElse(SlotState.ANYONE);
        if (query.consumer().isPresent() && consumer == 0) {
            return records;
        }
        long minIdleMillis = Checks.millis("minIdle", query.minIdle());
        long now = steps.clock().now();
        for (long ordinal = steps.firstRecordFrom(query.first());
                ordinal != SlotCursor.NONE
                        && records.size() < query.count()
                        && slots.id().compareTo(query.last()) <= 0;
                ordinal = slots.nextOpen(ordinal + 1)) {
            long state = slots.state();
            if (!SlotState.isHeld(state, consumer)) {
                continue;
            }
            if (SlotState.kind(state) == SlotState.RELEASED) {
                records.add(new PendingEntry(slots.id(), null, 0, -1, slots.deliveries()));
            } else if (SlotState.idleMillis(state, now) >= minIdleMillis) {
                records.add(new PendingEntry(
                        slots.id(),
                        consumers.nameOf(SlotState.consumer(state)),
                        SlotState.millis(state),
                        SlotState.idleMillis(state, now),
                        slots.deliveries()));
            }
        }
        return records;
    }

    public static GroupInfo info(GroupFiles group, Name name) {

        StreamLog log = group.log();
        CursorMover.Position position = CursorMover.positionOf(group);
        return new GroupInfo(
                name,
                group.consumers().count(),
                group.count(sort -> SlotState.kind(sort) != SlotState.ORDERED),
                position.lastDelivered(),
                Math.max(0, position.nextOrdinal() - 1 + log.control().idMarks().addedOffset()),
                group.countUnread(position.nextOrdinal(), log.lastOrdinal(), false)
                        + (group.control().isOrdered() ? group.count(SlotState::isLagging) : 0),
                group.control().counter(GroupControl.Counter.REDELIVERIES).get(),
                group.control().counter(GroupControl.Counter.TRIMMED_UNREAD).get(),
                group.control().counter(GroupControl.Counter.DEAD_LETTERS).get());
    }

    public static List<ConsumerInfo> consumers(GroupFiles group) {
        Map<Name, Long> seats = group.consumers().all();
        Map<Name, Long> held = group.tally(all -> heldBy(seats, all));
        List<ConsumerInfo> consumers = new ArrayList<>();
        seats.forEach((name, wide) -> {
            int seat = wide.intValue();
            consumers.add(new ConsumerInfo(
                    name,
                    held.getOrDefault(name, 0L),
                    group.consumers().seat(seat).seenAtMillis(),
                    group.consumers().seat(seat).activeAtMillis(),
                    group.consumers().roleOf(seat).holder(),
                    group.consumers().lastErrorOf(seat)));
        });
        return consumers;
    }

    /** The entries up to {@code lastOrdinal} that the group has pending or unread. For the writer it allocates nothing. */
    public static long backlog(GroupFiles group, long lastOrdinal, boolean forWriter) {
        // The cursor first: an entry that is delivered meanwhile then counts twice, and not never.
        long cursor = forWriter ? group.writersCount().cursor() : Epochs.afterTakenSlots(group);
        long unread = group.countUnread(CursorWord.ordinal(cursor), lastOrdinal, forWriter);
        return unread
                + (forWriter
                        ? group.writersCount().count(true).count(SlotState::isOwed)
                        : group.count(SlotState::isOwed));
    }

    /** The first ordinal that the group has pending or unread. */
    public static long firstUnacknowledged(GroupFiles group) {
        long unread = group.firstUnread(CursorMover.positionOf(group).nextOrdinal());
        try (GroupSteps steps = group.borrowSteps()) {
            long pending = steps.slots().next(group.log().firstLive());
            return pending == SlotCursor.NONE ? unread : Math.min(pending, unread);
        }
    }
}
