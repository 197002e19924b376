package dev.millrace.internal.schedule;

import dev.millrace.DamagedStoreException;
import dev.millrace.ScheduledEntry;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.agrona.collections.LongHashSet;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A queue as its files have it, however damaged, for verify and salvage. It changes nothing. */
public final class StoredQueue implements AutoCloseable {
    private final Pages pages;
    private final TimerReader reader = new TimerReader();

    /** Reports missing and unreadable files. {@code log} is null if the stream's control file cannot be trusted. */
    public StoredQueue(
            Disk disk, Path directory, long serial, @Nullable StreamLog log, boolean unrecovered, DamageLog damage) {
        UnsafeBuffer control = log == null
                ? new UnsafeBuffer(new byte[MappedRegion.PAGE_BYTES])
                : log.control().region().buffer();
        pages = new PageFiles(disk, directory, serial, new QueueWords(control))
                .load(unrecovered ? PageFiles.Use.UNRECOVERED : PageFiles.Use.READING, List.of(), damage);
    }

    /** Reports what is wrong with the entries. */
    public void check(DamageLog damage) {
        long[] last = {0};
        scan(damage, (page, slot) -> {
            // Before the fate, since a bound may pass an entry that has been cancelled.
            long bound = 0;
            for (int node = page.leaves + slot / TimerPage.LEAF_SLOTS; node > 0; node /= 2) {
                bound = Math.max(bound, page.bound(node));
            }
            long dueMillis = reader.dueMillis(page, slot);
            if (page.ticket(slot) <= last[0]) {
                throw page.damage(slot, "a scheduled entry is out of order");
            }
            last[0] = page.ticket(slot);
            if (Fate.kind(page.fate(slot)) == Fate.WAITING && bound > dueMillis) {
                damage.report(page.region.path(), page.boundsSpan().from(), "the index hides a scheduled entry");
            }
        });
    }

    /**
     * Adds to an empty queue the entries that are not among those {@code appended} to the stream and were not taken for an
     * ordinal up to {@code appendedUpTo}, and the labels of the others. One whose fate is lost is left out: it may have been
     * cancelled.
     */
    public void copyTo(TimerQueue queue, long appendedUpTo, LongHashSet appended) {
        scan(DamageLog.IGNORED, (page, slot) -> {
            long fate = page.fate(slot);
            ScheduledEntry entry = reader.read(page, slot);
            Label label = page.label(slot);
            if (Fate.kind(fate) != Fate.CANCELLED
                    && !appended.contains(entry.ticket())
                    && !(Fate.hasOrdinal(fate) && Fate.value(fate) <= appendedUpTo)) {
                queue.add(entry.ticket(), entry.due().toEpochMilli(), entry.fields(), label);
            } else if (label != Label.NONE) {
                queue.addWitness(entry.ticket(), Fate.CANCELLED, label);
            }
        });
    }

    private void scan(DamageLog damage, ObjIntConsumer<TimerPage> visitor) {
        for (TimerPage page : pages.all) {
            int synced = pages.unrecovered ? 0 : TimerPage.countOf(page.syncedEnd());
            int count = Math.min(page.slots, Math.max(synced, page.count()));
            for (int slot = 0; slot < count; slot++) {
                try {
                    visitor.accept(page, slot);
                } catch (DamagedStoreException e) {
                    damage.report(e.file(), e.offset(), e.problem());
                }
            }
        }
    }

    @Override
    public void close() {
        pages.close();
    }
}
