package dev.millrace.internal.group;

import dev.millrace.ConsumerGroup;
import dev.millrace.ConsumerInfo;
import dev.millrace.GroupInfo;
import dev.millrace.Name;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.PendingSummary;
import dev.millrace.StreamId;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.text.Checks;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** XPENDING and XINFO. Nothing here changes the group. */
public final class GroupReport {
    private GroupReport() {}

    public static PendingSummary summary(GroupCursor steps) {
        SlotCursor slots = steps.slots();
        long[] held = new long[ConsumerGroup.MAX_CONSUMERS + 1];
        long count = 0;
        long released = 0;
        StreamId lowest = null;
        long highestMillis = 0;
        long highestSequence = 0;
        for (long ordinal = slots.nextOpen(0); ordinal != SlotCursor.NONE; ordinal = slots.nextOpen(ordinal + 1)) {
            lowest = count++ == 0 ? slots.id() : lowest;
            highestMillis = slots.idMillis();
            highestSequence = slots.idSequence();
            if (SlotState.kind(slots.state()) == SlotState.PENDING) {
                held[SlotState.consumer(slots.state())]++;
            } else {
                released++;
            }
        }
        Map<Name, Long> byConsumer = new LinkedHashMap<>();
        steps.group().consumers().all().forEach((name, seat) -> {
            if (held[seat.intValue()] > 0) {
                byConsumer.put(name, held[seat.intValue()]);
            }
        });
        return new PendingSummary(
                count, released, lowest, count == 0 ? null : new StreamId(highestMillis, highestSequence), byConsumer);
    }

    public static List<PendingEntry> pending(GroupCursor steps, PendingQuery query) {
        Consumers consumers = steps.group().consumers();
        SlotCursor slots = steps.slots();
        List<PendingEntry> records = new ArrayList<>();
        int consumer = query.consumer().map(consumers::find).orElse(GroupCursor.ANYONE);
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
            if (!GroupCursor.isHeld(state, consumer)) {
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

    public static GroupInfo info(GroupCursor steps, Name name) {
        GroupFiles group = steps.group();
        StreamLog log = group.log();
        CursorMover.Position position = CursorMover.positionOf(group);
        return new GroupInfo(
                name,
                group.consumers().all().size(),
                steps.slots().countRecords(),
                position.lastDelivered(),
                Math.max(0, position.nextOrdinal() - 1 + log.control().idMarks().addedOffset()),
                LiveEntries.count(log, position.nextOrdinal(), log.lastOrdinal()),
                group.control().counter(GroupControl.Counter.REDELIVERIES).get(),
                group.control().counter(GroupControl.Counter.TRIMMED_UNREAD).get(),
                group.control().counter(GroupControl.Counter.DEAD_LETTERS).get());
    }

    public static List<ConsumerInfo> consumers(GroupCursor steps) {
        GroupFiles group = steps.group();
        Map<Name, Long> held = summary(steps).byConsumer();
        List<ConsumerInfo> consumers = new ArrayList<>();
        group.consumers().all().forEach((name, wide) -> {
            int seat = wide.intValue();
            consumers.add(new ConsumerInfo(
                    name,
                    held.getOrDefault(name, 0L),
                    group.control().consumerTime(seat, GroupControl.SEEN),
                    group.control().consumerTime(seat, GroupControl.ACTIVE),
                    group.consumers().roleOf(seat).holder(),
                    Notes.read(group, Notes.errorFile(group, seat))));
        });
        return consumers;
    }

    /** The entries up to {@code lastOrdinal} that the group has pending or unread. Allocates nothing. */
    public static long backlog(GroupFiles group, long lastOrdinal) {
        try (GroupCursor steps = group.borrowCursor()) {
            // The cursor first: an entry that is delivered meanwhile then counts twice, and not never.
            long unread = LiveEntries.count(
                    group.log(), CursorWord.ordinal(group.control().cursor()), lastOrdinal);
            return unread + steps.slots().countHeldBy(GroupCursor.ANYONE);
        }
    }

    /** The first ordinal that the group has pending or unread. */
    public static long firstUnacknowledged(GroupFiles group) {
        long unread = CursorMover.positionOf(group).nextOrdinal();
        try (GroupCursor steps = group.borrowCursor()) {
            long pending = steps.slots().next(group.log().firstLive());
            return pending == SlotCursor.NONE ? unread : Math.min(pending, unread);
        }
    }
}
