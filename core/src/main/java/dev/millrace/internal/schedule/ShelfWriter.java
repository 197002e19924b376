package dev.millrace.internal.schedule;

import dev.millrace.EntryBuilder;
import dev.millrace.MillraceException;
import dev.millrace.StoreFullException;
import dev.millrace.StreamScheduler;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.write.Appender;
import dev.millrace.internal.log.write.LogTail;
import dev.millrace.internal.log.write.OpenEntry;
import dev.millrace.internal.offheap.RoleLock;
import java.time.Instant;
import org.agrona.CloseHelper;

/** The holder of a shelf's writer role. */
public final class ShelfWriter implements StreamScheduler, Appender.Rules {
    private static final long LATEST_MILLIS = LATEST.toEpochMilli();

    private final Shelf shelf;
    private final StoreContext store;
    private final Appender appender;
    private final OpenEntry entry;
    private final LogTail tail;
    private final SlotCursor slots;
    private final EntryTags.Builder tags = new EntryTags.Builder();
    private final AutoCloseable pin;
    private long ticket;
    private long dueMillis;
    private long readyRank = -1;

    private ShelfWriter(StreamLog stream, Shelf shelf, RoleLock.Held role, AutoCloseable pin) {
        this.shelf = shelf;
        this.store = stream.store();
        this.slots = new SlotCursor(shelf.group().chunks());
        this.appender = new Appender(shelf.log(), stream, role, "scheduler", this);
        this.entry = new OpenEntry(appender);
        this.tail = appender.tail();
        this.pin = pin;
    }

    /** Takes over {@code role} and {@code pin}, which keeps the stream mapped, even if this throws. */
    public static ShelfWriter open(StreamLog stream, Shelf shelf, RoleLock.Held role, AutoCloseable pin) {
        ShelfWriter writer;
        try {
            shelf.fileAll();
            writer = new ShelfWriter(stream, shelf, role, pin);
        } catch (RuntimeException | Error e) {
            CloseHelper.closeAll(role, pin);
            throw e;
        }
        stream.store().handles().add(writer.appender);
        return writer;
    }

    /** Rounds up, so that nothing is early. */
    public static long millisOf(Instant due) {
        return due.isBefore(Instant.EPOCH)
                ? 0
                : due.isAfter(LATEST) ? Long.MAX_VALUE : due.plusNanos(999_999).toEpochMilli();
    }

    public static void checkDue(long dueMillis) {
        if (dueMillis > LATEST_MILLIS) {
            throw new IllegalArgumentException(
                    "The due time is after the year 4000. Give it in milliseconds since 1970.");
        }
    }

    @Override
    public EntryBuilder begin(long due) {
        return begin(due, 0);
    }

    /** With a {@code wanted} ticket, of this shelf and above its last, the entry gets that. */
    public EntryBuilder begin(long due, long wanted) {
        appender.enter();
        try {
            entry.prepare();
            checkDue(due);
            if (hasSlot(tail.nextOrdinal())) {
                dueMillis = Math.max(0, due);
                ticket = wanted != 0 ? wanted : Tickets.after(tail.lastSequence(), store.now(), shelf.index());
                entry.open(0, ticket);
                entry.putTags(tags.clear().add(EntryTags.DUE, dueMillis));
            } else {
                entry.openRefused(EntryBuilder.FULL);
            }
            return entry;
        } finally {
            appender.pause();
        }
    }

    /** Before the commit, after which a full disk must not stop it. */
    private boolean hasSlot(long ordinal) {
        if (shelf.nextToFile() != ordinal) {
            shelf.fileAll();
        }
        long rank = PendingChunk.rankOf(ordinal);
        if (rank != readyRank) {
            try {
                while (slots.locate(ordinal) == SlotState.ABSENT) {
                    shelf.group().chunks().create(rank);
                }
            } catch (StoreFullException full) {
                return false;
            }
            readyRank = rank;
            shelf.group().chunks().wantReady(rank + 1);
        }
        return true;
    }

    @Override
    public void chooseId() {
        appender.setId(0, ticket);
    }

    @Override
    public boolean admits(long ordinal) {
        return true;
    }

    @Override
    public long resultOf(long ordinal) {
        shelf.file(slots, ordinal, ticket, dueMillis);
        return ticket;
    }

    @Override
    public MillraceException backPressure() {
        throw new IllegalStateException("A shelf admits every entry.");
    }

    @Override
    public void closed() {
        entry.discard();
        slots.unpin();
        CloseHelper.close(pin);
    }

    @Override
    public void close() {
        appender.close();
    }

    /** As {@link #close}, for a caller that holds the lock under which all calls are made. */
    public void closeAsOwner() {
        appender.closeAsOwner();
    }
}
