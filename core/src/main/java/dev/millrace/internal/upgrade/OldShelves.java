package dev.millrace.internal.upgrade;

import dev.millrace.MappedStream;
import dev.millrace.ScheduledEntry;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.inspect.StoredLog;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.store.handle.StreamHandle;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.CloseHelper;

/** Gives a stream the timers that still wait on its shelves, in order of ticket. It holds one from each shelf at a time. */
final class OldShelves {
    private final Staging staging;
    private final StoreContext readOnly;
    private final Path stream;
    private final long serial;
    private final boolean unrecovered;
    private final DamageLog lost;

    OldShelves(Staging staging, StoreContext readOnly, Path stream, long serial, boolean unrecovered) {
        this.staging = staging;
        this.readOnly = readOnly;
        this.stream = stream;
        this.serial = serial;
        this.unrecovered = unrecovered;
        this.lost = (file, offset, problem, id) -> staging.lost.report(staging.oldPathOf(file), offset, problem, id);
    }

    void copy(Set<Long> serials, MappedStream target) {
        // A shelf's slot and the stream's entry can each have reached the device without the other.
        Set<Long> appended = new HashSet<>();
        long trusted = unrecovered ? findTickets(appended) : target.lastOrdinal();
        List<OldShelf> shelves = new ArrayList<>();
        try {
            PriorityQueue<OldShelf> next = new PriorityQueue<>(
                    Comparator.comparingLong(shelf -> shelf.timer().ticket()));
            Consumer<OldShelf> advance = shelf -> lost.passes(stream, () -> {
                if (shelf.advance(trusted)) {
                    next.add(shelf);
                }
            });
            for (long shelf : serials) {
                lost.passes(stream, () -> shelves.add(open(shelf)));
            }
            shelves.forEach(advance);
            for (OldShelf shelf = next.poll(); shelf != null; shelf = next.poll()) {
                if (!appended.contains(shelf.timer().ticket())) {
                    restore(target, shelf.timer());
                }
                advance.accept(shelf);
            }
            target.sync();
        } finally {
            CloseHelper.closeAll(shelves);
            serials.forEach(shelf -> staging.disk.deleteTree(staging.newPathOf(stream.resolve("t" + shelf))));
        }
    }

    private OldShelf open(long shelf) {
        Path directory = stream.resolve("t" + shelf);
        // Damage counts only where a timer waits, and the shelf meets that.
        OldLog log = new OldLog(staging, directory, unrecovered, DamageLog.IGNORED);
        staging.convertEach(directory, log::convert);
        staging.convertEach(directory.resolve("g" + shelf), log::convert);
        return new OldShelf(readOnly, directory, staging.newPathOf(directory), shelf, unrecovered);
    }

    private void restore(MappedStream target, ScheduledEntry timer) {
        boolean added = ((StreamHandle) target)
                .ref()
                .change(open -> open.schedules().add(timer.ticket(), timer.due().toEpochMilli(), timer.fields()));
        if (!added) {
            lost.report(stream, timer.ticket(), "a scheduled entry's ticket is out of order");
        }
    }

    /** Finds those of the entries beyond the last sync, and returns the ordinal of that sync. */
    private long findTickets(Set<Long> tickets) {
        Disk disk = readOnly.disk();
        long synced = OldShelf.checkpointOf(disk, stream.resolve("stream"), FileHeader.STREAM, 1024, 12)[2];
        new StoredLog(disk, staging.newPathOf(stream), serial, true, lost).scan(true, (node, entry, live) -> {
            if (node.ordinal() > synced) {
                Arrays.stream(EntryTags.varints(node, EntryTags.TICKET)).forEach(tickets::add);
            }
        });
        return synced;
    }
}
