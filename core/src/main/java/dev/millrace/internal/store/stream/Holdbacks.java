package dev.millrace.internal.store.stream;

import dev.millrace.Holdback;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.inspect.GroupReport;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.position.Positions;
import dev.millrace.internal.store.names.Retention;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds who keeps a stream from giving space back, and when its writer must next ask that. */
public record Holdbacks(StreamLog log, Groups groups, Positions positions) {
    private record Need(Holdback.Kind kind, Name holder, long ordinal) {}

    /** Empty if no whole segment is held back. */
    public Optional<Holdback> find() {
        long wanted = Math.max(log.firstLive(), Retention.boundOf(log));
        List<Need> needs = new ArrayList<>();
        // Below the first live entry, only an archive keeps anything.
        boolean spares = log.settings().keepUnacknowledged() && wanted > log.firstLive();
        if (spares) {
            groups.forEach(
                    group -> Optional.ofNullable(group.name()).ifPresent(name -> needs.add(needOf(group, name))));
        }
        positions.forEach(position -> {
            if (position.isArchive()) {
                needs.add(new Need(Holdback.Kind.ARCHIVE, position.name(), position.firstNeeded()));
            } else if (spares) {
                needs.add(new Need(
                        Holdback.Kind.READER, position.name(), Math.max(log.firstLive(), position.firstNeeded())));
            }
        });

        return needs.stream()
                .min(Comparator.comparingLong(Need::ordinal))
                .filter(need -> need.ordinal < wanted)
                .map(need -> new Holdback(
                        need.kind, need.holder, bytesBefore(wanted) - bytesBefore(need.ordinal), freeBytes()))
                .filter(held -> held.bytes() > 0);
    }

    private Need needOf(GroupFiles group, Name name) {
        long ordinal = Math.max(
                log.firstLive(),
                group.isShared()
                        ? group.shares().firstNeeded(group.settings().shares())
                        : GroupReport.firstUnacknowledged(group));
        try (GroupSteps steps = group.borrowSteps()) {
            boolean isHeld = SlotState.isAt(steps.slots().locate(ordinal), SlotState.HELD);
            return new Need(isHeld ? Holdback.Kind.HELD_LETTER : Holdback.Kind.GROUP, name, ordinal);
        }
    }

    /** The log's bytes before the segment that has this ordinal, or else before the first that is stored. */
    private long bytesBefore(long ordinal) {
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekOrdinal(ordinal);
            return cursor.segment().logBytesAt(cursor.segment().recordsOffset());
        }
    }

    private long freeBytes() {
        return Math.max(0, log.store().space().roomForEntries());
    }

    /**
     * What is held back, if that is past the bound. Otherwise the writer is told how far it can go without asking: the
     * housekeeper calls this at each new segment, so a writer only asks for itself when it is close to the bound.
     */
    public @Nullable Holdback check() {
        StreamSettings settings = log.settings();
        long tail = log.tailSegment();
        if (!Retention.isOn(settings) && log.firstLive() == 1) {
            log.setUncheckedBelow(tail + 1);
            return null;
        }

        Holdback held = find().orElse(null);
        boolean isPast = held != null && held.isPastBound();
        // Each byte that is appended can add one to what is held, and takes one from what is free.
        long slack = (held == null ? freeBytes() : held.freeBytes() - held.bytes()) / 2;
        long largest = Math.max(settings.maxSegmentBytes(), settings.maxEntryBytes());
        log.setUncheckedBelow(isPast ? 0 : tail + Math.max(1, slack / largest));
        return isPast ? held : null;
    }
}
