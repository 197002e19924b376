package dev.millrace.internal.store.stream;

import dev.millrace.EntryView;
import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.position.Position;
import java.util.BitSet;
import java.util.Objects;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Reads a log as an archive sees it: with the entries that were trimmed or deleted after its position was made. For one thread. */
public final class KeptReader implements AutoCloseable {
    private final StreamLog log;
    private final @Nullable OpenStream stream;
    private final @Nullable Position position;
    private final LogCursor cursor;
    private final long keptFrom;
    private final BitSet erased;
    private RoleLock.@Nullable Held role;
    private long next;
    private long gap;
    private boolean hasPassedAny;
    // Of the last entry that was passed, or the ID that was sought.
    private long millis;
    private long sequence;

    /** It takes over a reference to the position, and to the stream or, if that is deleted, its log. With no position it reads what is live. */
    KeptReader(StreamLog log, @Nullable OpenStream stream, @Nullable Position position) {
        this.log = log;
        this.stream = stream;
        this.position = position;
        this.keptFrom = position == null ? Long.MAX_VALUE : position.history().start();
        this.erased = position == null ? new BitSet() : position.erased();
        this.cursor = log.newCursor(true);
    }

    public StreamLog log() {
        return log;
    }

    public long identity() {
        return log.control().identity();
    }

    /** Takes the role of its position, and returns that. */
    public Position hold() {
        Position held = Objects.requireNonNull(position);
        role = role != null ? role : held.role().take(() -> {}, "Stop that archiver, or give this one a label.");
        return held;
    }

    /** The ordinal after the last entry that belongs to the name. */
    public long end() {
        return Math.min(log.lastOrdinal() + 1, position == null ? Long.MAX_VALUE : position.end());
    }

    /** The first ordinal that it has not passed. */
    public long next() {
        return next;
    }

    public StreamId passedId() {
        return new StreamId(millis, sequence);
    }

    /** Since it was last moved. */
    public boolean hasPassedAny() {
        return hasPassedAny;
    }

    public long bytesAhead() {
        return log.end().logBytes() - cursor.segment().logBytesAt(cursor.node().offset());
    }

    public void seek(long ordinal) {
        cursor.seekOrdinal(ordinal);
        next = ordinal;
        gap = 0;
        hasPassedAny = false;
        millis = 0;
        sequence = 0;
    }

    /** From {@link StreamId#MIN} it starts at the oldest entry that is left, and finds no gap. */
    public void seekAfter(StreamId id) {
        try (Segment first = log.segments().pinFrom(log.firstSegment())) {
            seek(
                    id.equals(StreamId.MIN)
                            ? Math.max(first.firstOrdinal(), Math.min(keptFrom, log.firstLive()))
                            : log.ordinalAfter(id));
        }
        millis = id.millis();
        sequence = id.sequence();
    }

    /** Loads the next entry; false if there is none yet. Look at {@link #gap} afterwards. */
    public boolean load() {
        log.store().requireOpen();
        while (true) {
            boolean found = cursor.load();
            long ordinal = cursor.ordinal();
            long end = position == null ? Long.MAX_VALUE : position.end();
            if (ordinal > next) {
                gap += Math.max(0, Math.min(ordinal, end) - next);
                next = ordinal;
            }
            if (!found || ordinal >= end) {
                return false;
            }
            if (cursor.compareTo(millis, sequence) > 0) {
                boolean isLost = cursor.isDeleted() && EntryTags.has(cursor.node(), EntryTags.LOST);
                if (!isLost && (ordinal >= keptFrom ? !isErased(ordinal - keptFrom) : cursor.isLive())) {
                    return true;
                }
                gap += isLost || ordinal < Math.min(keptFrom, log.trimmedBelow()) ? 1 : 0;
            }
            cursor.advance();
            next++;
        }
    }

    private boolean isErased(long place) {
        return place < erased.length() && erased.get((int) place) && cursor.isDeleted();
    }

    public EntryView view() {
        return cursor.view();
    }

    public void advance() {
        hasPassedAny = true;
        millis = cursor.node().millis();
        sequence = cursor.node().sequence();
        cursor.advance();
        next++;
    }

    /** How many entries it has found gone since {@link #forgetGap}. */
    public long gap() {
        return gap;
    }

    public void forgetGap() {
        gap = 0;
    }

    /** Or a power loss could give the ordinals that it has read to other entries. A deleted stream gets no more. */
    public void sync() {
        try {
            if (stream != null && !log.isDeleted()) {
                log.store().requireSyncing();
                stream.sync().sync();
            }
        } catch (MillraceException e) {
            if (!log.isDeleted()) {
                throw e;
            }
        }
    }

    @Override
    public void close() {
        CloseHelper.closeAll(cursor, role, position, stream != null ? stream : log);
    }
}
