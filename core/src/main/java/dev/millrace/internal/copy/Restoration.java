package dev.millrace.internal.copy;

import dev.millrace.ConsumerGroup;
import dev.millrace.GroupSettings;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.position.History;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.store.handle.StreamHandle;
import dev.millrace.internal.store.local.LocalGroup;
import java.util.Objects;
import java.util.Set;

/** What salvage needs beyond the public API. Nobody else may be using the copy. */
public final class Restoration {
    private Restoration() {}

    /** Writes ordered settings, and puts the records that there are in line. */
    public static void putInOrder(ConsumerGroup group, GroupSettings settings, Set<StreamId> held) {
        ((LocalGroup) group).putInOrder(settings, held);
    }

    /** Schedules an entry under the ticket that it has, which must be above the last. */
    public static void reschedule(MappedStream stream, ScheduledEntry entry) {
        ((StreamHandle) stream)
                .ref()
                .change(open -> open.schedules().add(entry.ticket(), entry.due().toEpochMilli(), entry.fields()));
    }

    /** Creates a producer that drops the numbers up to {@code lastNumber} as duplicates. */
    public static void startProducer(MappedStream stream, Name name, long numbering, long lastNumber) {
        ((StreamHandle) stream)
                .ref()
                .change(open ->
                        open.producers().restart(name, 0, Numbering.Kind.PRODUCER, numbering, lastNumber, true));
    }

    public static void setHistory(MappedStream input, Name stage, History history, long kept) {
        ((StreamHandle) input).ref().change(open -> {
            try (Position position = Objects.requireNonNull(open.positions().pin(stage))) {
                position.setHistory(history);
                position.setKept(kept);
                position.flush();
                return true;
            }
        });
    }
}
