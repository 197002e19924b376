package dev.millrace.internal.log.read;

import dev.millrace.EntryHandler;
import dev.millrace.StreamReader;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.position.Position;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Replays a log and follows it. */
public final class LogReader extends OwnedHandle implements StreamReader {
    private final StreamLog log;
    private final LogCursor cursor;
    private final RefCounted pin;
    private final WatchedWord deleted;
    private final WatchedWord trimmedBelow;
    private @Nullable Position position;
    private RoleLock.@Nullable Held role;

    // The first ordinal not yet handled. The cursor is ahead of it if that entry's segment is gone.
    private long next;

    // Set while the last seek's ID lies beyond the end of the log.
    private boolean seeking;
    private long afterMillis;
    private long afterSequence;

    /** {@code pin} keeps the log mapped. */
    public LogReader(StreamLog log, RefCounted pin) {
        super(log.store(), "reader");
        this.pin = pin;
        this.log = log;
        this.deleted = log.control().watchDeleted();
        this.trimmedBelow = log.control().watchTrimmedBelow();
        this.cursor = log.newCursor(true);
        pin.retain();
    }

    /** Goes to a named position, and keeps that up from now on. It takes over the role. */
    public void follow(Position named, RoleLock.Held held) {
        try {
            enter();
        } catch (RuntimeException | Error e) {
            held.close();
            throw e;
        }
        try {
            named.retain();
            position = named;
            role = held;
            next = named.next();
            cursor.seekOrdinal(next);
        } finally {
            leave();
        }
    }

    private void moveTo(long ordinal) {
        next = ordinal;
        if (position != null) {
            position.setNext(ordinal);
        }
    }

    @Override
    public int poll(EntryHandler handler, int limit) {
        enter();
        try {
            if (deleted.peek() != 0) {
                log.requireNotDeleted();
            }
            if (seeking && !find()) {
                return 0;
            }
            int count = 0;
            while (count < limit && !peekClosed()) {
                if (next < trimmedBelow.peek()) {
                    crossGap(handler);
                } else if (!cursor.tryLoad() && !cursor.load()) {
                    break;
                } else if (cursor.ordinal() != next) {
                    // Unless a trim has just come to light, the entries of the unlinked segments were all deleted.
                    moveTo(next < log.trimmedBelow() ? next : cursor.ordinal());
                } else {
                    if (!cursor.isDeleted()) {
                        handler.onEntry(cursor.view());
                        count++;
                    }
                    cursor.advance();
                    moveTo(next + 1);
                }
            }
            return count;
        } finally {
            leave();
        }
    }

    @Override
    public boolean peek(EntryHandler handler) {
        enter();
        try {
            log.requireNotDeleted();
            while (!seeking || find()) {
                if (next < log.trimmedBelow()) {
                    crossGap(handler);
                } else if (!cursor.load()) {
                    break;
                } else if (cursor.ordinal() != next) {
                    moveTo(next < log.trimmedBelow() ? next : cursor.ordinal());
                } else if (cursor.isDeleted()) {
                    cursor.advance();
                    moveTo(next + 1);
                } else {
                    handler.onEntry(cursor.view());
                    return true;
                }
            }
            return false;
        } finally {
            leave();
        }
    }

    @Override
    public void recordError(@Nullable String error) {
        enter();
        try {
            if (position == null) {
                throw new IllegalStateException("Only a named reader has a place for errors.");
            }
            position.setLastError(error);
        } finally {
            leave();
        }
    }

    private void crossGap(EntryHandler handler) {
        long resume = log.trimmedBelow();
        handler.onGap(resume - next);
        cursor.seekOrdinal(resume);
        moveTo(resume);
    }

    @Override
    public void seekAfter(long idMillis, long idSequence) {
        enter();
        try {
            log.requireNotDeleted();
            afterMillis = idMillis;
            afterSequence = idSequence;
            seeking = idMillis != 0 || idSequence != 0;
            if (seeking) {
                next = 0;
                find();
            } else {
                moveTo(log.firstLive());
                cursor.seekOrdinal(next);
            }
        } finally {
            leave();
        }
    }

    /** Looks for the first entry above the ID sought, unless nothing has been appended since the last look. */
    private boolean find() {
        if (next != 0 && !cursor.load()) {
            return false;
        }
        if (next != 0 && cursor.compareTo(afterMillis, afterSequence) > 0) {
            // The place found before is exact, and another search might come too late to find it.
            seeking = false;
            return true;
        }
        moveTo(cursor.firstOrdinalAfter(afterMillis, afterSequence));
        // An entry that arrived after the search need not be above the ID.
        seeking = next == cursor.ordinal() && (!cursor.load() || cursor.compareTo(afterMillis, afterSequence) <= 0);
        return !seeking;
    }

    @Override
    public void seekToEnd() {
        enter();
        try {
            log.requireNotDeleted();
            cursor.seekEnd();
            moveTo(cursor.ordinal());
            seeking = false;
        } finally {
            leave();
        }
    }

    @Override
    protected void free() {
        CloseHelper.closeAll(cursor, role, position, pin);
    }
}
