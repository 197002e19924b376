package dev.millrace.internal.schedule;

import dev.millrace.EntryBuilder;
import dev.millrace.Fields;
import dev.millrace.ScheduledEntry;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The scheduled entries of one stream, in order of ticket. Any thread of any process may add and cancel, and none waits for
 * another process.
 */
public final class TimerQueue implements AutoCloseable {
    final StreamLog log;
    final QueueWords words;
    final PageSupply supply;
    final TimerKeys keys;

    public TimerQueue(StreamLog log) {
        this.log = log;
        this.words = new QueueWords(log.control().region().buffer());
        this.supply = new PageSupply(log, words);
        this.keys = new TimerKeys(log);
    }

    /** The length of a {@link Draft}'s record. */
    public static int lengthOf(UnsafeBuffer entry) {
        return TimerPage.lengthOf(entry);
    }

    /** Whether anything was ever scheduled. */
    public boolean exists() {
        return words.ranks() != 0;
    }

    /** One load. Nothing is due before this, which is {@link QueueWords#NEVER} if nothing waits. Only a search raises it. */
    public long notBeforeMillis() {
        return words.notBeforeMillis();
    }

    /** 0 if there was none. */
    public long lastTicket() {
        try (Pages pages = supply.pin()) {
            return pages.lastTicketBefore(pages.all.length);
        }
    }

    /** Returns its ticket, or that of the earlier entry that had the label's key. */
    public long add(long dueMillis, Fields fields, Label label) {
        return add(
                0,
                Fate.WAITING | Math.max(0, dueMillis),
                fields,
                label,
                log.settings().maxEntryBytes());
    }

    /** Adds an entry under this ticket, of whatever size. False, with nothing done, unless the ticket is above the last. */
    public boolean add(long ticket, long dueMillis, Fields fields, Label label) {
        return add(ticket, Fate.WAITING | Math.max(0, dueMillis), fields, label, Integer.MAX_VALUE) == ticket;
    }

    /** Adds a record that keeps the label of a finished entry, unless the queue has had its ticket. */
    void addWitness(long ticket, long fate, Label label) {
        add(ticket, fate, Fields.of("", ""), label, Integer.MAX_VALUE);
    }

    private long add(long ticket, long fate, Fields fields, Label label, int maxEntryBytes) {
        Draft draft = new Draft(log) {
            @Override
            protected long submit(UnsafeBuffer entry, long due, boolean throwsIfFull) {
                return add(entry, label, fate, ticket, throwsIfFull);
            }
        };
        return draft.begin(Fate.kind(fate) == Fate.WAITING ? Fate.value(fate) : 0, maxEntryBytes)
                .putAll(fields)
                .commit();
    }

    /** Returns its ticket, which is the next if {@code wanted} is 0; or that of its key's earlier entry; or FULL; or DUPLICATE. */
    long add(UnsafeBuffer entry, Label label, long fate, long wanted, boolean throwsIfFull) {
        while (true) {
            try (Pages pages = supply.pin()) {
                // First, so that a repeat needs no room.
                long repeat = repeatOf(pages, label, wanted);
                if (repeat != 0) {
                    return repeat;
                }
                for (int index = pages.firstOpen(); index < pages.all.length; index++) {
                    int offset = pages.all[index].write(entry, label, fate);
                    long ticket = offset == 0 ? 0 : publish(pages, index, offset, entry, label, wanted);
                    if (ticket != 0) {
                        words.announce(Fate.kind(fate) == Fate.WAITING ? Fate.value(fate) : QueueWords.NEVER);
                        supply.lookAhead(pages, index);
                        return ticket;
                    }
                }
                if (pages.all.length > 0) {
                    log.control().counter(LogControl.Counter.HOT_THREAD_STALLS).increment();
                }
                int recordBytes = TimerPage.recordBytesFor(entry, label);
                if (!supply.tryExtend(pages, recordBytes)) {
                    log.control().counter(LogControl.Counter.REFUSED_FULL).increment();
                    if (throwsIfFull) {
                        throw log.store().space().full(TimerPage.capacityFor(1, recordBytes));
                    }
                    return EntryBuilder.FULL;
                }
            }
        }
    }

    /** What {@link #add} answers to a repeat; 0 if this is none. */
    private long repeatOf(Pages pages, Label label, long wanted) {
        if (wanted == 0) {
            return keys.find(pages, label);
        }
        return wanted <= pages.lastTicketBefore(pages.all.length) ? EntryBuilder.DUPLICATE : 0;
    }

    /** Returns 0 if the page was closed first. */
    private long publish(Pages pages, int index, int offset, UnsafeBuffer entry, Label label, long wanted) {
        TimerPage page = pages.all[index];
        pages.shutBefore(index);
        words.raiseRanks(page.name.last() + 1);
        long now = log.store().now();
        for (int end = page.end(); !TimerPage.isClosed(end); end = page.end()) {
            int slot = TimerPage.countOf(end);
            long last = slot == 0 ? pages.lastTicketBefore(index) : page.ticket(slot - 1);
            long ticket = wanted == 0 ? Tickets.after(last, now) : wanted;
            long repeat = repeatOf(pages, label, wanted);
            if (repeat != 0) {
                return repeat;
            }
            if (page.tryPublish(slot, offset, entry, ticket)) {
                return ticket;
            }
        }
        return 0;
    }

    /** Returns whether it was in time. */
    public boolean cancel(long ticket) {
        return cancel(ticket, 0);
    }

    /** For a stage. Its step is noted, since a power loss could keep the cancel and take the step. */
    boolean cancel(long ticket, long step) {
        return change(ticket, Fate.WAITING, Fate.CANCELLED | step);
    }

    /**
     * For the stream's writer, just before it appends the entry under this ordinal, with its ticket as a tag. False if the entry
     * does not wait. It marks the page, so a sync that covers the append flushes the fate.
     */
    public boolean take(long ticket, long ordinal) {
        words.setIntent(ticket);
        boolean taken = change(ticket, Fate.WAITING, Fate.TAKEN | ordinal);
        if (!taken) {
            words.setIntent(0);
        }
        return taken;
    }

    /**
     * For the stream's writer after a {@link #take}, and for the next writer before it appends anything. The entry is fired if
     * the stream has reached its ordinal, and otherwise waits again.
     */
    public void finishTaking(long lastOrdinal) {
        long ticket = words.intent();
        if (ticket == 0) {
            return;
        }
        try (Pages pages = supply.pin()) {
            long position = pages.find(ticket);
            if (position != Pages.NONE) {
                TimerPage page = pages.pageOf(position);
                long ordinal = Fate.value(pages.fate(position));
                long fate = ordinal <= lastOrdinal
                        ? Fate.FIRED | ordinal
                        : Fate.WAITING | new TimerReader().dueMillis(page, Pages.slotOf(position));
                if (!change(ticket, Fate.TAKEN, fate)) {
                    // The last writer may have died between changing the fate and marking the page.
                    page.setEdited(true);
                }
            }
        }
        words.setIntent(0);
    }

    /** Gives an entry this fate. False if its present one is not of the kind {@code from}. */
    private boolean change(long ticket, long from, long to) {
        while (true) {
            try (Pages pages = supply.pin()) {
                long position = pages.find(ticket);
                long fate = position == Pages.NONE ? 0 : pages.fate(position);
                if (fate != Fate.plain(fate)) {
                    followMove(pages, position);
                } else if (Fate.kind(fate) != from) {
                    if (fate == to) {
                        // Whoever gave it that fate may have died before it said so.
                        pages.pageOf(position).setEdited(true);
                    }
                    return false;
                } else {
                    TimerPage page = pages.pageOf(position);
                    if (Fate.isFinal(to, Long.MAX_VALUE)) {
                        // First, since packing corrects an estimate that is too hopeful, and never looks at one that is
                        // not.
                        page.addFinished(page.recordBytes(Pages.slotOf(position)));
                    }
                    if (page.change(Pages.slotOf(position), fate, to)) {
                        return true;
                    }
                }
            }
        }
    }

    /** Finishes the move that has frozen this entry, rather than wait for whoever began it. */
    private void followMove(Pages pages, long position) {
        try (Pages after = supply.load(true)) {
            if (after.generation == pages.generation) {
                throw pages.pageOf(position).damage(Pages.slotOf(position), "a scheduled entry has moved to no file");
            }
        }
    }

    /** Runs a search, and returns the pages that its positions are in, for the caller to close. */
    Pages search(Search search, long dueByMillis) {
        // Before the pages: an entry that the search can miss is announced after this.
        long seen = words.dueWord();
        Pages pages = supply.pin();
        try {
            long notBefore = search.run(pages, dueByMillis);
            if (!log.store().isReadOnly()) {
                words.correct(seen, notBefore);
            }
            return pages;
        } catch (RuntimeException | Error e) {
            pages.close();
            throw e;
        }
    }

    /** The first {@code count} that wait, in the order in which they will be appended. */
    public List<ScheduledEntry> first(int count) {
        List<ScheduledEntry> entries = new ArrayList<>();
        visitFirst(count, QueueWords.NEVER, (entry, label) -> entries.add(entry));
        return entries;
    }

    /** Shows the {@link #first} of those that are due by this time, one at a time, until {@code visitor} returns false. */
    public void visitFirst(int count, long dueByMillis, BiPredicate<ScheduledEntry, Label> visitor) {
        if (count == 0) {
            return;
        }
        Search search = new Search(count, !log.store().isReadOnly());
        TimerReader reader = new TimerReader();
        try (Pages pages = search(search, dueByMillis)) {
            for (long position : search.positions()) {
                if (!visitor.test(reader.read(pages.pageOf(position), Pages.slotOf(position)), pages.label(position))) {
                    return;
                }
            }
        }
    }

    /** Shows each entry that waits, in order of ticket. */
    public void forEach(Consumer<ScheduledEntry> visitor) {
        TimerReader reader = new TimerReader();
        try (Pages pages = supply.pin()) {
            waiting(pages).forEach(at -> visitor.accept(reader.read(pages.pageOf(at), Pages.slotOf(at))));
        }
    }

    public long count() {
        try (Pages pages = supply.pin()) {
            return waiting(pages).count();
        }
    }

    private static LongStream waiting(Pages pages) {
        return pages.positions().filter(position -> Fate.kind(pages.fate(position)) == Fate.WAITING);
    }

    /**
     * For the syncer, every second. It unmaps the pages that have gone, and makes up for an adder that died before it had
     * announced its entry.
     */
    public void keepUp() {
        if (exists()) {
            search(new Search(1, !log.store().isReadOnly()), QueueWords.NEVER).close();
            if (!log.store().isReadOnly()) {
                supply.shrinkIfQuiet();
            }
        }
    }

    /**
     * For a backup that holds the sync lock, before it copies a stage's journal. Until the result is closed, no timer is appended
     * that a stage sets from now on, since the copy would have it without its step. If the backup dies, the next sync ends that.
     */
    public AutoCloseable holdNewStageTimers() {
        words.setCopiedBelow(lastTicket() + 1);
        return () -> words.setCopiedBelow(0);
    }

    /** The files that a copy needs, in order. The caller holds the stream's sync lock. */
    public List<Path> files() {
        try (Pages pages = supply.load(exists())) {
            return Arrays.stream(pages.all).map(page -> page.region.path()).toList();
        }
    }

    @Override
    public void close() {
        supply.close();
    }
}
