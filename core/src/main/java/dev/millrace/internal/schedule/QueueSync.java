package dev.millrace.internal.schedule;

import dev.millrace.StoreFullException;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.files.FileSpan;
import dev.millrace.internal.files.Flusher;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.record.NodeCursor;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.stream.Stream;

/** A queue's part in syncing, sealing and recovering its stream, all under the sync lock. Its space comes back here too. */
public final class QueueSync {
    /** A scheduled entry that is in the stream. */
    public record Fired(long ordinal, Label label) {
        public static Fired of(NodeCursor entry) {
            byte[] label = EntryTags.find(entry, EntryTags.LABEL);
            return new Fired(entry.ordinal(), label == null ? Label.NONE : Label.read(new PacketReader(label)));
        }
    }

    private final TimerQueue queue;
    private final StreamLog log;
    private final QueueWords words;
    private final Flusher flusher;

    public QueueSync(TimerQueue queue) {
        this.queue = queue;
        this.log = queue.log;
        this.words = queue.words;
        this.flusher = log.store().flusher();
    }

    /** It needs no lock. */
    public boolean isNeeded() {
        if (words.copiedBelow() != 0) {
            return true;
        } else if (!queue.exists()) {
            return false;
        }
        try (Pages pages = queue.supply.pin()) {
            return Arrays.stream(pages.all).anyMatch(page -> needsFlush(page, page.end())) || wouldFreeSpace();
        }
    }

    /** It needs no lock. */
    public boolean wouldFreeSpace() {
        try (Pages pages = queue.supply.pin()) {
            return Packing.find(pages, 0, log.store().now()) != null;
        }
    }

    private boolean needsFlush(TimerPage page, int end) {
        return page.isEdited()
                || end != page.syncedEnd()
                || (flusher.isPromised() && page.name.last() >= words.durableRanks());
    }

    /** With {@code again}, the last sync failed or died, and nothing that it wrote or noted can be trusted. */
    public void flush(boolean again) {
        if (words.copiedBelow() != 0) {
            words.setCopiedBelow(0);
        }
        if (!(again ? queue.exists() : isNeeded())) {
            return;
        }
        try (Pages pages = queue.supply.load(true)) {
            // Backwards, so that a page with entries is only ever synced after closed ones.
            Map<TimerPage, Integer> ends = new LinkedHashMap<>();
            for (int index = pages.all.length - 1; index >= 0; index--) {
                int end = pages.all[index].end();
                if (again || needsFlush(pages.all[index], end)) {
                    ends.put(pages.all[index], end);
                }
            }
            ends.keySet().forEach(page -> flush(page, again));
            boolean grown = flusher.isPromised() && pages.ranks() > words.durableRanks();
            if (grown || !pages.leftovers.isEmpty()) {
                flusher.flush(log.directory());
            }
            ends.forEach(this::markSynced);
            if (grown || (again && flusher.isPromised())) {
                words.setDurableRanks(pages.ranks());
                flusher.flush(log.control().region());
            }
            delete(pages.leftovers.stream().filter(name -> name.last() < pages.ranks()));
        }
    }

    private void flush(TimerPage page, boolean again) {
        page.setEdited(false);
        if (again) {
            flusher.rewrite(page.region);
        } else {
            flusher.flush(page.region);
        }
        if (flusher.isPromised()) {
            flusher.requireStillNamed(page.region);
        }
    }

    private void markSynced(TimerPage page, int end) {
        if (end != page.syncedEnd()) {
            page.setSyncedEnd(end);
            flusher.flush(page.region, 0, MappedRegion.PAGE_BYTES);
            if (TimerPage.isClosed(end)) {
                page.finishUnpublished();
            }
        }
    }

    private void delete(Stream<PageName> names) {
        names.forEach(name -> log.store().disk().delete(name.in(log.directory())));
    }

    /** After {@link #flush}, and the stream's checkpoint at the ordinal {@code durable}. */
    public void pack(long durable) {
        for (long rank = 0; queue.exists(); ) {
            try (Pages pages = queue.supply.pin()) {
                Packing run = Packing.find(pages, rank, log.store().now());
                if (run == null) {
                    return;
                }
                rank = run.name().last() + 1;
                byte[] packed = run.build(queue, durable);
                if (packed == null || !tryCreate(run.name().in(log.directory()), packed)) {
                    continue;
                }
            }
            // Loading moves the entries, and flushing unlinks the pages that they were in.
            queue.supply.load(true).close();
            flush(false);
        }
    }

    private boolean tryCreate(Path file, byte[] content) {
        Disk disk = log.store().disk();
        try {
            return flusher.isActive() ? disk.createFlushed(file, content) : disk.create(file, content, content.length);
        } catch (StoreFullException untilThereIsRoom) {
            return false;
        }
    }

    /** For a seal: flushes the bounds and hints too, and returns where they are. */
    public List<FileSpan> flushAll() {
        if (!queue.exists()) {
            return List.of();
        }
        try (Pages pages = queue.supply.pin()) {
            Arrays.stream(pages.all).forEach(page -> flusher.flush(page.region));
            return Arrays.stream(pages.all).map(TimerPage::headSpan).toList();
        }
    }

    /** After a reboot, for a stream that was sealed. A page that was made ahead may not have reached the device. */
    public void deleteUnflushed() {
        delete(PageName.list(log.store().disk(), log.directory()).stream()
                .filter(name -> name.first() >= words.durableRanks()));
    }

    /**
     * After a power loss: cuts the queue to its sound prefix, closes its pages, and makes it agree with the stream, which is
     * trusted up to the ordinal {@code durable}. {@code appended} has, by ticket, at least each scheduled entry
     * that the stream has beyond that. Nobody else may be using it, and a crash half-way only makes it start again.
     */
    public void recover(long durable, SortedMap<Long, Fired> appended) {
        try (Pages pages = queue.supply.files.load(PageFiles.Use.UNRECOVERED, List.of(), PageFiles.STRICT)) {
            if (!pages.leftovers.isEmpty()) {
                // A later page must not come back to follow one that is made afresh, and a packed one must stay.
                flusher.flush(log.directory());
                delete(pages.leftovers.stream());
                flusher.flush(log.directory());
            }
            TimerReader reader = new TimerReader();
            // Backwards, so that a page is not closed while those after it still have entries.
            for (int index = pages.all.length - 1; index >= 0; index--) {
                recover(pages.all[index], durable, appended, reader);
            }
            words.reset(pages.ranks(), pages.generation);
        }
        restoreLabels(appended);
        queue.search(new Search(1, true), QueueWords.NEVER).close();
    }

    /**
     * An entry can reach the device before its record does, and a retry must still find its label. A cluster's log has the lost
     * records, whose tickets must stay free.
     */
    private void restoreLabels(SortedMap<Long, Fired> appended) {
        appended.forEach((ticket, fired) -> {
            if (fired.label != Label.NONE && !log.store().isClustered()) {
                queue.addWitness(ticket, Fate.FIRED | fired.ordinal, fired.label.restored());
            }
        });
    }

    private void recover(TimerPage page, long durable, Map<Long, Fired> appended, TimerReader reader) {
        // Through the file, since what never reached the device is a hole now, and the disk may be full.
        log.store()
                .disk()
                .writeZeros(
                        page.region.path(),
                        page.boundsSpan().from(),
                        page.boundsSpan().to());
        long live = 0;
        for (int slot = 0; slot < page.count(); slot++) {
            long fate = page.fate(slot);
            Fired fired = appended.get(page.ticket(slot));
            long sound = Fate.plain(fate);
            if (fired != null) {
                sound = Fate.FIRED | fired.ordinal;
            } else if (Fate.hasOrdinal(fate)) {
                sound = Fate.value(fate) <= durable
                        ? Fate.FIRED | Fate.value(fate)
                        : Fate.WAITING | reader.dueMillis(page, slot);
            }
            if (sound != fate) {
                page.change(slot, fate, sound);
            }
            live += Fate.kind(sound) == Fate.WAITING ? page.recordBytes(slot) : 0;
        }
        page.setLiveBytes(live);
        page.markMoved();
        page.setSyncedEnd(page.end());
        flusher.flush(page.region);
    }
}
