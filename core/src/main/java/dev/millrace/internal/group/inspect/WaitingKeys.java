package dev.millrace.internal.group.inspect;

import dev.millrace.Field;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.WaitingKey;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.text.ByteArrays;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Finds the keys of an ordered group that have waited longest. */
public final class WaitingKeys {
    private static final int MOST_KEY_BYTES = 1024;

    private WaitingKeys() {}

    public static List<WaitingKey> find(GroupFiles group, GroupSteps steps, int count) {
        Field field = group.settings().orderBy().orElse(null);
        if (field == null) {
            return new ArrayList<>();
        }
        SlotCursor slots = steps.slots();
        long[] headByGate = new long[Gates.COUNT];
        BitSet listedGates = new BitSet();
        Map<Name, Line> lines = new LinkedHashMap<>();
        for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ordinal = slots.next(ordinal + 1)) {
            int gate = slots.gate();
            if (!SlotState.isWaiting(slots.state())) {
                headByGate[gate] = ordinal;
            } else if (headByGate[gate] != 0 && (lines.size() < count || listedGates.get(gate))) {
                Name key = keyOf(steps, field);
                if (key != null && (lines.size() < count || lines.containsKey(key))) {
                    lines.computeIfAbsent(key, unused -> new Line(slots.id(), headByGate[gate])).entries++;
                    listedGates.set(gate);
                }
            }
        }
        List<WaitingKey> keys = new ArrayList<>();
        lines.forEach((key, line) -> {
            long state = slots.locate(line.head);
            if (SlotState.isRecord(state)) {
                keys.add(new WaitingKey(
                        key,
                        line.entries,
                        line.oldest,
                        slots.id(),
                        keyOf(steps, field),
                        causeOf(state, steps.clock().now()),
                        SlotState.kind(state) == SlotState.PENDING
                                ? group.consumers().nameOf(SlotState.consumer(state))
                                : null));
            }
        });
        return keys;
    }

    private static @Nullable Name keyOf(GroupSteps steps, Field field) {
        if (!steps.loadEntry() || steps.view().indexOf(field) < 0) {
            return null;
        }
        DirectBuffer value = steps.view().value(field);
        return Name.of(ByteArrays.copyOf(value, 0, Math.min(value.capacity(), MOST_KEY_BYTES)));
    }

    private static WaitingKey.Cause causeOf(long state, long now) {
        return switch (SlotState.kind(state)) {
            case SlotState.PENDING -> WaitingKey.Cause.PENDING;
            case SlotState.RELEASED ->
                SlotState.isDue(state, now) ? WaitingKey.Cause.NOT_TAKEN : WaitingKey.Cause.BACKING_OFF;
            case SlotState.DEAD -> WaitingKey.Cause.DEAD_LETTER;
            default ->
                SlotState.isAt(state, SlotState.HELD) ? WaitingKey.Cause.DEAD_LETTER : WaitingKey.Cause.NOT_TAKEN;
        };
    }

    private static final class Line {
        final StreamId oldest;
        final long head;
        long entries;

        Line(StreamId oldest, long head) {
            this.oldest = oldest;
            this.head = head;
        }
    }
}
