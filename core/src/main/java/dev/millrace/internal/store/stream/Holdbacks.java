package dev.millrace.internal.store.stream;

import dev.millrace.Holdback;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.inspect.GroupReport;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.index.KeptEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.position.Positions;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.store.names.Tenures;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds who keeps a stream from giving space back, and when its writer must next ask that. */
public record Holdbacks(StoreParts store, StreamLog log, Groups groups, Positions positions) {
    /** False for a stream from which nothing is removed. It allocates nothing. */
    @SuppressWarnings("ForEachIterable") // An iterator could be an allocation.
    static boolean isPossible(StreamLog log, Positions positions) {
        boolean isArchived = false;
        List<Position> all = positions.all();
        for (int i = 0; i < all.size(); i++) {
            isArchived |= all.get(i).isArchive();
        }
        return isArchived || log.settings().keepLatest().isPresent() || Retention.isOn(log.settings());
    }

    /** Empty if no whole segment is held back. */
    public Optional<Holdback> find() {
        long firstLive = log.firstLive();
        long wanted = Math.max(firstLive, Retention.boundOf(log));
        long free = freeBytes();
        List<Holdback> found = new ArrayList<>();
        // Below the first live entry, only an archive keeps anything.
        boolean spares = log.settings().keepUnacknowledged() && wanted > firstLive;
        if (spares) {
            groups.forEach(group -> Optional.ofNullable(group.name()).ifPresent(name -> {
                long needed = Math.max(firstLive, firstNeededBy(group));
                found.add(new Holdback(kindOf(group, needed), name, bytesBetween(needed, wanted), free));
            }));
        }
        positions.forEach(position -> {
            if (position.isArchive()) {
                long bytes = bytesBetween(position.firstNeeded(), wanted) + bytesOfDeletedStreams(position.name());
                found.add(new Holdback(Holdback.Kind.ARCHIVE, position.name(), bytes, free));
            } else if (spares) {
                long bytes = bytesBetween(Math.max(firstLive, position.firstNeeded()), wanted);
                found.add(new Holdback(Holdback.Kind.READER, position.name(), bytes, free));
            }
        });
        if (KeptEntries.isFull(log)) {
            long bytes = bytesBetween(KeptEntries.floorOf(log), wanted);
            log.settings()
                    .keepLatest()
                    .ifPresent(field ->
                            found.add(new Holdback(Holdback.Kind.KEPT_KEYS, Name.of(field.toBytes()), bytes, free)));
        }
        return found.stream().filter(held -> held.bytes() > 0).max(Comparator.comparingLong(Holdback::bytes));
    }

    private static long firstNeededBy(GroupFiles group) {
        return group.isShared()
                ? group.shares().firstNeeded(group.settings().shares())
                : GroupReport.firstUnacknowledged(group);
    }

    private static Holdback.Kind kindOf(GroupFiles group, long needed) {
        try (GroupSteps steps = group.borrowSteps()) {
            return SlotState.isAt(steps.slots().locate(needed), SlotState.HELD)
                    ? Holdback.Kind.HELD_LETTER
                    : Holdback.Kind.GROUP;
        }
    }

    /** Those that had this stream's name, if they wait for this archive. */
    private long bytesOfDeletedStreams(Name archive) {
        Name name = store.catalogue().nameOf(Scope.STREAMS, log.serial());
        Tenures tenures = store.directories().tenures();
        return name != null
                        && tenures.recorded(name)
                                .anyMatch(tenure -> tenure.reader().equals(archive))
                ? tenures.keptBytes(name)
                : 0;
    }

    private long bytesBetween(long needed, long wanted) {
        return needed < wanted ? bytesBefore(wanted) - bytesBefore(needed) : 0;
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
    @Nullable
    Holdback check() {
        StreamSettings settings = log.settings();
        long tail = log.tailSegment();

        Holdback held = find().orElse(null);
        boolean isPast = held != null && held.isPastBound();
        // Each byte that is appended can add one to what is held, and takes one from what is free.
        long slack = (held == null ? freeBytes() : held.freeBytes() - held.bytes()) / 2;
        long largest = Math.max(settings.maxSegmentBytes(), settings.maxEntryBytes());
        log.setUncheckedBelow(isPast ? 0 : tail + Math.max(1, slack / largest));
        return isPast ? held : null;
    }
}
