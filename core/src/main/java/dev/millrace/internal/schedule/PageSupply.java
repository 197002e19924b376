package dev.millrace.internal.schedule;

import dev.millrace.DamagedStoreException;
import dev.millrace.StoreFullException;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.threads.ChoreQueue;
import java.util.Arrays;
import java.util.List;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Keeps this process's view of a queue's pages current, and makes new ones. Thread-safe. */
final class PageSupply implements AutoCloseable {
    static final int MOST_PAGE_BYTES = 8 << 20;

    private static final int BYTES_PER_SLOT = 64;
    // A page is sized to last this long, or to be this share of its queue, so that pages stay few.
    private static final long LASTS_MS = 2000;
    private static final int SHARE = 16;
    private static final int MOST_GROWTH = 4;
    private static final long QUIET_MS = 10_000;

    final PageFiles files;
    private final StreamLog log;
    private final StoreContext store;
    private final QueueWords words;
    private final ChoreQueue.Chore preparing;
    private volatile Pages current = new Pages(List.of(), List.of(), 0, false);
    private boolean closed;

    PageSupply(StreamLog log, QueueWords words) {
        this.log = log;
        this.store = log.store();
        this.words = words;
        this.files = new PageFiles(store.disk(), log.directory(), log.serial(), words);
        this.preparing = store.promptChores().chore(log, this::prepare);
    }

    /** All the pages that have entries, with a reference that the caller must close. */
    Pages pin() {
        Pages pages = pinIfCurrent();
        return pages != null ? pages : load(false);
    }

    private @Nullable Pages pinIfCurrent() {
        Pages pages = current;
        boolean isCurrent = words.ranks() <= pages.ranks()
                && words.generation() <= pages.generation
                && !(pages.unrecovered && log.isRecovered());
        return isCurrent && pages.tryRetain() ? pages : null;
    }

    /** As {@link #pin}. With {@code afresh} it lists the files, and so finds those that nobody has announced yet. */
    synchronized Pages load(boolean afresh) {
        if (closed) {
            throw Failures.deleted(log.description());
        }
        Pages pages = afresh ? null : pinIfCurrent();
        if (pages != null) {
            return pages;
        }
        PageFiles.Use use = !store.isReadOnly()
                ? PageFiles.Use.WRITING
                : log.isRecovered() ? PageFiles.Use.READING : PageFiles.Use.UNRECOVERED;
        Pages old = current;
        try {
            boolean shares = !old.unrecovered && use != PageFiles.Use.UNRECOVERED;
            pages = files.load(use, shares ? List.of(old.all) : List.of(), PageFiles.STRICT);
        } catch (DamagedStoreException e) {
            log.requireNotDeleted();
            throw e;
        }
        pages.retain();
        current = pages;
        old.close();
        return pages;
    }

    /** For an adder, which has just used this page: has the housekeeper make the next in good time. */
    void lookAhead(Pages pages, int index) {
        if (index == pages.all.length - 1 && isHalfFull(pages.all[index])) {
            preparing.request();
        }
    }

    private static boolean isHalfFull(TimerPage page) {
        return page.usedBytes() > page.capacity() / 2;
    }

    private synchronized boolean prepare() {
        if (!closed) {
            try (Pages pages = pin()) {
                if (isHalfFull(pages.all[pages.all.length - 1]) && tryExtend(pages, 0)) {
                    store.space().touchForWriting(current.all[current.all.length - 1].region);
                }
            }
        }
        return false;
    }

    /** Sees to it that there is a page after these, if it can with room for such a record. False if the disk is full. */
    synchronized boolean tryExtend(Pages pages, int recordBytes) {
        if (current.ranks() > pages.ranks()) {
            return true;
        }
        // Recovery may use the space that is kept from entries.
        long room = log.isRecovered() ? store.space().roomForEntries() : Long.MAX_VALUE;
        int usual = BitUtil.align((int) Math.max(1, Math.min(wantedBytes(pages), room / 2)), MappedRegion.PAGE_BYTES);
        // With room to spare, or smaller entries could keep filling the page while a large one is being written.
        int capacity = recordBytes <= usual / 2
                ? usual
                : BitUtil.align(usual + recordBytes + recordBytes / 4, MappedRegion.PAGE_BYTES);
        if (room < capacity) {
            return false;
        }
        PageName name = new PageName(pages.ranks(), pages.ranks(), 0);
        int slots = Math.min(capacity, MOST_PAGE_BYTES) / BYTES_PER_SLOT;
        try {
            UnsafeBuffer head = TimerPage.newHead(log.serial(), name, slots, 0, capacity, 0);
            store.disk().create(name.in(log.directory()), head.byteArray(), capacity);
        } catch (StoreFullException full) {
            return false;
        }
        log.requireNotDeleted();
        try (Pages loaded = load(true)) {
            if (loaded.ranks() <= name.last()) {
                throw Failures.missing(name.in(log.directory()));
            }
        }
        log.upkeep().requestTidying();
        return true;
    }

    private int wantedBytes(Pages pages) {
        TimerPage newest = newest(pages);
        long byRate = newest == null || newest.name.generation() > 0
                ? 0
                : newest.usedBytes() * LASTS_MS / Math.max(ageMillis(newest), LASTS_MS / MOST_GROWTH);
        long wanted = Math.max(byRate, pages.capacity(0, pages.firstOpen()) / SHARE);
        long most = Math.min(MOST_PAGE_BYTES, store.space().largestUsefulSegment());
        return BitUtil.align((int) Math.max(1, Math.min(wanted, most)), MappedRegion.PAGE_BYTES);
    }

    private static @Nullable TimerPage newest(Pages pages) {
        return Arrays.stream(pages.all)
                .filter(page -> page.count() > 0)
                .reduce((earlier, later) -> later)
                .orElse(null);
    }

    private long ageMillis(TimerPage page) {
        return Math.abs(store.now() - Tickets.millisOf(page.ticket(0)));
    }

    /** Closes the pages that a burst has left open, so that they can be packed. */
    void shrinkIfQuiet() {
        try (Pages pages = pin()) {
            TimerPage newest = newest(pages);
            if ((newest == null || ageMillis(newest) > QUIET_MS)
                    && pages.capacity(pages.firstOpen(), pages.all.length) > (long) MOST_GROWTH * wantedBytes(pages)) {
                // On a full disk they are closed all the same, which is what frees space.
                tryExtend(pages, 0);
                pages.shutBefore(pages.all.length);
            }
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            current.close();
        }
    }
}
