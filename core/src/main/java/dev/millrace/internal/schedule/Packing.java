package dev.millrace.internal.schedule;

import org.agrona.collections.LongArrayList;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A run of closed pages, from index {@code from} up to {@code to}, that is worth replacing by one with only the entries that are
 * still needed. It at least halves their space, so the copying is paid for by what has finished.
 */
record Packing(Pages pages, int from, int to) {
    private static final int SPARSENESS = 4;
    private static final int MOST_BYTES = PageSupply.MOST_PAGE_BYTES / SPARSENESS;
    // A page that is this small, or this share of its queue, joins its sparse neighbours however full it is.
    private static final int SMALL_BYTES = 64 << 10;
    private static final int SMALL_SHARE = 64;

    /** The first such run that starts at or after this rank, by the pages' estimates. */
    static @Nullable Packing find(Pages pages, long rank, long nowMillis) {
        int closed = pages.firstOpen();
        long small = Math.max(SMALL_BYTES, pages.capacity(0, closed) / SMALL_SHARE);
        for (int from = 0, to; from < closed; from = Math.max(to, from + 1)) {
            long live = 0;
            for (to = from; to < closed && pages.all[to].name.first() >= rank; to++) {
                TimerPage page = pages.all[to];
                long bytes = page.neededBytes(nowMillis);
                if ((bytes * SPARSENESS > page.capacity() && page.capacity() > small)
                        || (live + bytes > MOST_BYTES && (to > from || bytes > PageSupply.MOST_PAGE_BYTES))) {
                    break;
                }
                live += bytes;
            }
            Packing run = new Packing(pages, from, to);
            // With the most slots that it could need, so that a run is never found again and again in vain.
            if (run.halves(TimerPage.capacityFor((int) live / TimerPage.LEAST_RECORD_BYTES, (int) live))) {
                return run;
            }
        }
        return null;
    }

    private boolean halves(int packedBytes) {
        return 2L * packedBytes <= pages.capacity(from, to);
    }

    PageName name() {
        return new PageName(pages.all[from].name.first(), pages.all[to - 1].name.last(), pages.generation + 1);
    }

    /** The packed page; null if it is not worth it yet. The stream is safe up to the ordinal {@code durable}. */
    byte @Nullable [] build(TimerQueue queue, long durable) {
        Witnesses witnesses = new Witnesses(pages, from, to, queue.keys);
        LongArrayList kept = new LongArrayList();
        long bytes = 0;
        for (int index = from; index < to; index++) {
            TimerPage page = pages.all[index];
            long live = 0;
            long witnessed = 0;
            if (!TimerPage.isClosed(page.syncedEnd())) {
                return null;
            }
            for (int slot = 0, count = page.count(); slot < count; slot++) {
                long fate = page.fate(slot);
                boolean isWitness = Fate.isFinal(fate, durable) && witnesses.include(Pages.positionOf(index, slot));
                if (isWitness || !Fate.isFinal(fate, durable)) {
                    witnessed += isWitness ? page.recordBytes(slot) : 0;
                    kept.addLong(Pages.positionOf(index, slot));
                    bytes += page.recordBytes(slot);
                    live += Fate.isFinal(fate, Long.MAX_VALUE) ? 0 : page.recordBytes(slot);
                }
            }
            page.noteWitnesses(witnessed, queue.log.store().now());
            if (live > page.liveBytes()) {
                page.setLiveBytes(live);
            }
        }
        int capacity = TimerPage.capacityFor(kept.size(), (int) Math.min(bytes, PageSupply.MOST_PAGE_BYTES));
        if (bytes > PageSupply.MOST_PAGE_BYTES || !halves(capacity)) {
            return null;
        }
        UnsafeBuffer packed = TimerPage.newHead(
                queue.log.serial(), name(), kept.size(), capacity, capacity, pages.lastTicketBefore(to));
        kept.forEachOrderedLong(position -> pages.pageOf(position).copyTo(packed, Pages.slotOf(position)));
        return packed.byteArray();
    }
}
