package dev.millrace.internal.schedule;

import dev.millrace.internal.offheap.RefCounted;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.agrona.CloseHelper;

/**
 * A queue's pages as they were at one time, in order of rank, and kept mapped. Only the last that has entries can be open, and
 * any after it. A <em>position</em> is a page's index here and a slot, in one word, so positions rise as tickets do.
 */
final class Pages extends RefCounted {
    static final long NONE = -1;

    final TimerPage[] all;
    /** The other files that were there: those that have been replaced, or that a power loss left unreadable. */
    final List<PageName> leftovers;
    /** The generation up to which packed pages are among these. */
    final long generation;
    /** Whether these are as recovery would leave them, which has yet to run. */
    final boolean unrecovered;

    // Racy on purpose: a lost update only means another look at a closed page.
    private int firstOpen;

    /** Takes over a reference to each. */
    Pages(List<TimerPage> pages, List<PageName> leftovers, long generation, boolean unrecovered) {
        this.all = pages.toArray(TimerPage[]::new);
        this.leftovers = leftovers;
        this.generation = generation;
        this.unrecovered = unrecovered;
    }

    static long positionOf(int page, int slot) {
        return (long) page << Integer.SIZE | slot;
    }

    static int slotOf(long position) {
        return (int) position;
    }

    TimerPage pageOf(long position) {
        return all[(int) (position >>> Integer.SIZE)];
    }

    /** The rank of the next new page. */
    long ranks() {
        return all.length == 0 ? 0 : all[all.length - 1].name.last() + 1;
    }

    long capacity(int from, int to) {
        return Arrays.stream(all, from, to).mapToLong(TimerPage::capacity).sum();
    }

    int firstOpen() {
        int index = firstOpen;
        while (index < all.length && TimerPage.isClosed(all[index].end())) {
            firstOpen = ++index;
        }
        return index;
    }

    void shutBefore(int index) {
        for (int open = firstOpen(); open < index; open++) {
            all[open].shut();
        }
    }

    long lastTicketBefore(int index) {
        long ticket = 0;
        for (int page = index - 1; page >= 0 && ticket == 0; page--) {
            ticket = all[page].lastTicket();
        }
        return ticket;
    }

    /** The position of the entry with this ticket, or NONE. */
    long find(long ticket) {
        long position = floor(ticket);
        return position != NONE && ticket(position) == ticket ? position : NONE;
    }

    /** The position of the last entry whose ticket is not above this, or NONE. */
    private long floor(long ticket) {
        int index = all.length - 1;
        while (index >= 0 && (all[index].count() == 0 || all[index].ticket(0) > ticket)) {
            index--;
        }
        if (index < 0) {
            return NONE;
        }
        int low = 0;
        for (int high = all[index].count() - 1; low < high; ) {
            int middle = (low + high + 1) >>> 1;
            if (all[index].ticket(middle) <= ticket) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return positionOf(index, low);
    }

    /** The position of the first entry whose ticket is above this, or NONE. */
    long firstAbove(long ticket) {
        return next(floor(ticket));
    }

    LongStream positions() {
        return LongStream.iterate(next(NONE), position -> position != NONE, this::next);
    }

    /** The position of the first entry after {@code position}, which may be NONE; NONE if there is none. */
    long next(long position) {
        long next = position + 1;
        for (int index = (int) (next >>> Integer.SIZE); index < all.length; next = positionOf(++index, 0)) {
            if (slotOf(next) < all[index].count()) {
                return next;
            }
        }
        return NONE;
    }

    long fate(long position) {
        return pageOf(position).fate(slotOf(position));
    }

    Label label(long position) {
        return pageOf(position).label(slotOf(position));
    }

    long ticket(long position) {
        return pageOf(position).ticket(slotOf(position));
    }

    @Override
    protected void free() {
        CloseHelper.closeAll(all);
    }
}
