package dev.millrace.internal.schedule;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.internal.append.Timetable;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.DueQueue;
import dev.millrace.internal.log.StreamLog;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Moves entries from the shelves into the stream, earliest first, on the writer's thread.
 *
 * <p>Crash: the writer notes its intent, takes the slot by CAS, appends, and clears the intent. The next writer looks at the
 * intent before it appends anything, and puts back an entry that was taken for an ordinal that the stream has not reached.
 */
public final class DueEntries implements Timetable {
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(5);
    private static final long NONE = SlotCursor.NONE;

    private final Shelves shelves;
    private final StreamLog stream;
    private final List<Source> sources = new ArrayList<>();
    private int[] indexes = {};

    /** For a writer that has yet to append. */
    public DueEntries(Shelves shelves) {
        this.shelves = shelves;
        this.stream = shelves.stream();
        for (int index : shelves.indexes()) {
            try {
                putBackAbandoned(shelves.get(index));
            } catch (DamagedStoreException e) {
                stream.store().options().errorHandler().onError(e);
            }
        }
    }

    private void putBackAbandoned(Shelf shelf) {
        long intent = shelf.words().intent();
        if (intent != 0) {
            try (GroupSteps steps = shelf.group().borrowSteps()) {
                shelf.putBack(steps, intent, stream.lastOrdinal());
            }
        }
    }

    @Override
    public int appendDue(Target writer, int limit) {
        int[] present = shelves.indexes();
        if (present.length == 0) {
            return 0;
        }
        if (present.length != indexes.length) {
            indexes = present;
            sources.clear();
            Arrays.stream(present).mapToObj(Source::new).forEach(sources::add);
        }
        long now = writer.now();
        int moved = 0;
        try {
            for (int i = 0; i < sources.size(); i++) {
                sources.get(i).find(now);
            }
            for (Source next = earliest(); next != null && moved < limit; next = earliest()) {
                int appended = next.append(writer, now);
                if (appended < 0) {
                    break;
                }
                moved += appended;
                next.find(now);
            }
        } finally {
            for (int i = 0; i < sources.size(); i++) {
                sources.get(i).unpin();
            }
        }
        return moved;
    }

    private @Nullable Source earliest() {
        Source best = null;
        for (int i = 0; i < sources.size(); i++) {
            Source source = sources.get(i);
            if (source.found != NONE
                    && (best == null
                            || source.due < best.due
                            || (source.due == best.due && source.ticket < best.ticket))) {
                best = source;
            }
        }
        return best;
    }

    private final class Source {
        private final int index;
        private @Nullable Shelf shelf;
        private @Nullable GroupSteps steps;
        private boolean pinned;
        private long retryAtNs;
        private boolean setAside;
        // Entries of one due time are found in one pass, which goes on from here.
        private long found = NONE;
        private long due;
        private long ticket;

        Source(int index) {
            this.index = index;
        }

        void find(long now) {
            if (setAside && System.nanoTime() - retryAtNs < 0) {
                return;
            }
            setAside = false;
            try {
                if (shelf == null || steps == null) {
                    shelf = shelves.get(index);
                    steps = new GroupSteps(shelf.group().chunks(), null);
                }
                found = search(shelf, steps, now);
            } catch (MillraceException e) {
                fail(e);
            }
        }

        private long search(Shelf from, GroupSteps with, long now) {
            GroupControl control = from.group().control();
            long word = control.dueWord();
            if (GroupControl.dueMillis(word) > now) {
                return NONE;
            }
            if (!pinned && found != NONE && with.search().earliest(DueQueue.DELAYED) < due) {
                // One that is more overdue has been scheduled since the last drain.
                found = NONE;
            }
            pinned = true;
            long at = found == NONE || due > now ? NONE : with.search().next(DueQueue.DELAYED, found, due);
            for (long missed = NONE; at == NONE; missed = due) {
                due = with.search().earliest(DueQueue.DELAYED);
                if (due > now) {
                    control.replaceDue(word, due);
                    return NONE;
                }
                if (due == missed) {
                    // Its scheduler has stopped half-way through indexing it.
                    from.group().repairIndex(Long.MAX_VALUE);
                }
                at = with.search().next(DueQueue.DELAYED, 0, due);
            }
            ticket = with.slots().idSequence();
            return at;
        }

        /** Returns 1, or 0 if the entry is not to be appended now, or -1 if the stream has no room. */
        int append(Target writer, long now) {
            Shelf from = Objects.requireNonNull(shelf);
            GroupSteps with = Objects.requireNonNull(steps);
            long ordinal;
            try {
                if (!Shelf.load(with)) {
                    return 0;
                }
                ordinal = writer.openScheduled(with.node(), now);
            } catch (MillraceException e) {
                fail(e);
                return 0;
            }
            if (ordinal == 0) {
                return -1;
            }
            from.words().setIntent(found);
            if (!with.slots().change(Shelf.appendedAs(with.slots().state(), ordinal))) {
                from.words().setIntent(0);
                return 0;
            }
            // Before the append, so a sync that covers the entry flushes the slot.
            from.words().countEdit();
            boolean appended = false;
            try {
                appended = writer.commitScheduled();
            } finally {
                if (appended) {
                    from.words().setIntent(0);
                } else {
                    from.putBack(with, found, stream.lastOrdinal());
                }
            }
            return appended ? 1 : -1;
        }

        private void fail(MillraceException failure) {
            found = NONE;
            stream.requireNotDeleted();
            if (failure.reason() == MillraceException.Reason.ROLE_HELD
                    || failure.reason() == MillraceException.Reason.IDS_EXHAUSTED) {
                throw failure;
            }
            setAside = true;
            retryAtNs = System.nanoTime() + RETRY_NS;
            stream.store().options().errorHandler().onError(failure);
        }

        void unpin() {
            if (pinned && steps != null) {
                pinned = false;
                steps.close();
            }
        }
    }
}
