package dev.millrace.internal.schedule;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordChecksum;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Finds a queue's pages among its stream's files.
 *
 * <p>The pages cover the ranks from 0 with no gap, and a rank is never left uncovered. So a missing file is noticed, and a page
 * that a slow process makes after its rank has been packed is just another that has been replaced.
 */
record PageFiles(Disk disk, Path directory, long serial, QueueWords words) {
    enum Use {
        WRITING,
        READING,
        /** After a power loss, or in a copy. */
        UNRECOVERED
    }

    /** Throws at damage. */
    static final DamageLog STRICT = (file, offset, problem, lastGoodId) -> {
        throw new DamagedStoreException(file, offset, problem);
    };

    /** The present pages, sharing the mappings of those that are {@code known}. */
    Pages load(Use use, List<TimerPage> known, DamageLog damage) {
        while (true) {
            long ranks = words.ranks();
            long generation = words.generation();
            List<PageName> names = PageName.list(disk, directory);
            List<Runnable> reports = new ArrayList<>();
            DamageLog later = (file, offset, problem, id) -> reports.add(() -> damage.report(file, offset, problem));
            long needed = use == Use.UNRECOVERED ? words.durableRanks() : ranks;
            try (Pages found = map(names, known, needed, use, later)) {
                TimerPage moving = Arrays.stream(found.all)
                        .filter(page -> use != Use.UNRECOVERED && page.isMoving())
                        .findAny()
                        .orElse(null);
                List<PageName> earlier = names.stream()
                        .filter(name -> moving == null || !name.equals(moving.name))
                        .toList();
                try (Pages originals = moving == null ? null : map(earlier, known, needed, use, later)) {
                    // A listing is not atomic, but files go only after one of these words has changed.
                    if (words.ranks() == ranks && words.generation() == generation) {
                        reports.forEach(Runnable::run);
                        return choose(use, found, moving, originals, generation);
                    }
                }
            }
        }
    }

    private Pages choose(Use use, Pages found, @Nullable TimerPage moving, @Nullable Pages originals, long generation) {
        // Until a move is finished, nobody changes the copies.
        Pages chosen = use == Use.READING && originals != null ? originals : found;
        if (use == Use.WRITING) {
            if (moving != null && originals != null) {
                finishMove(originals, moving);
            }
            words.raiseGeneration(found.generation);
        } else if (use == Use.UNRECOVERED) {
            showSoundPrefix(found);
        }
        Arrays.stream(chosen.all).forEach(TimerPage::retain);
        return new Pages(
                List.of(chosen.all), found.leftovers, Math.max(generation, chosen.generation), use == Use.UNRECOVERED);
    }

    /** The pages below the rank {@code needed} must be there. Any that follow were made ahead, or were never synced. */
    private Pages map(List<PageName> names, List<TimerPage> known, long needed, Use use, DamageLog damage) {
        Map<PageName, TimerPage> mapped = known.stream().collect(Collectors.toMap(page -> page.name, page -> page));
        List<TimerPage> pages = new ArrayList<>();
        List<PageName> leftovers = new ArrayList<>();
        long rank = 0;
        long generation = 0;
        try {
            for (PageName name : names) {
                if (name.first() > rank && rank < needed) {
                    reportMissing(rank, damage);
                    rank = name.first();
                }
                boolean required = rank < needed || use == Use.WRITING;
                TimerPage page = name.first() == rank ? map(name, mapped, required ? damage : DamageLog.IGNORED) : null;
                if (page == null) {
                    leftovers.add(name);
                } else {
                    pages.add(page);
                    generation = Math.max(generation, name.generation());
                }
                rank = name.first() == rank && (page != null || required) ? name.last() + 1 : rank;
            }
        } catch (RuntimeException | Error e) {
            CloseHelper.closeAll(pages);
            throw e;
        }
        if (rank < needed) {
            reportMissing(rank, damage);
        }
        return new Pages(pages, leftovers, generation, false);
    }

    private @Nullable TimerPage map(PageName name, Map<PageName, TimerPage> mapped, DamageLog damage) {
        TimerPage page = mapped.get(name);
        if (page != null) {
            page.retain();
            return page;
        }
        try {
            MappedRegion region =
                    FileHeader.TIMERS.mapExisting(disk, name.in(directory), serial, name.last(), name.generation());
            return new TimerPage(name, region);
        } catch (DamagedStoreException e) {
            damage.report(e.file(), e.offset(), e.problem());
            return null;
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.NEWER_FORMAT) {
                throw e;
            }
            damage.report(name.in(directory), Long.BYTES, "its format is not that of its store");
            return null;
        }
    }

    private void reportMissing(long rank, DamageLog damage) {
        damage.report(new PageName(rank, rank, 0).in(directory), 0, "a file of scheduled entries is missing");
    }

    /** Freezes each original, and gives its copy its last fate. Any number of processes may, and all come to the same. */
    private static void finishMove(Pages originals, TimerPage packed) {
        long position = originals.find(packed.ticket(0));
        for (int slot = 0; slot < packed.slots; slot++) {
            while (position != Pages.NONE && originals.ticket(position) != packed.ticket(slot)) {
                position = originals.next(position);
            }
            if (position == Pages.NONE) {
                throw packed.damage(slot, "a scheduled entry is not in the file that it is being moved from");
            }
            long last = originals.fate(position);
            while ((last & Fate.FROZEN) == 0) {
                originals.pageOf(position).change(Pages.slotOf(position), last, last | Fate.FROZEN);
                last = originals.fate(position);
            }
            long copied = packed.fate(slot);
            if ((copied & Fate.COPIED) != 0
                    && packed.change(slot, copied, Fate.plain(last))
                    && Fate.isFinal(last, Long.MAX_VALUE)) {
                packed.addFinished(packed.recordBytes(slot));
            }
        }
        // Whoever changed a copy may have died before it said so.
        packed.setEdited(true);
        packed.markMoved();
    }

    /** Ends the queue at its first entry that did not reach the device. */
    private void showSoundPrefix(Pages pages) {
        NodeCursor cursor = new NodeCursor();
        RecordChecksum checksum = new RecordChecksum();
        boolean ended = false;
        for (int index = 0; index < pages.all.length; index++) {
            TimerPage page = pages.all[index];
            int synced = !ended && page.name.last() < words.durableRanks() ? page.syncedEnd() : 0;
            int count = TimerPage.countOf(synced);
            try {
                for (; !ended && !page.isClosedAt(count); count++) {
                    page.load(count, cursor, checksum);
                    // A record is sound before it has its final ticket, and that may be how it reached the device.
                    if (page.ticket(count) <= (count > 0 ? page.ticket(count - 1) : pages.lastTicketBefore(index))) {
                        ended = true;
                        break;
                    }
                }
            } catch (DamagedStoreException neverWritten) {
                ended = true;
            }
            page.showOnly(count);
        }
    }
}
