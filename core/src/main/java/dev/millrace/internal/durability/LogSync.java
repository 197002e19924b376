package dev.millrace.internal.durability;

import dev.millrace.StreamId;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Checkpoint;
import dev.millrace.internal.log.file.IdMarks;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.trim.Deleter;
import dev.millrace.internal.platform.RankedFiles;
import dev.millrace.internal.platform.StoreContext;

/**
 * One sync of one log, in steps, under its stream's sync lock. Segments are unlinked here too, because only a flushed
 * checkpoint can say that they are no longer needed.
 */
final class LogSync {
    private final StreamLog log;
    private final StoreContext store;
    private final LogControl control;
    private final Checkpoint last;
    private final long tombstonesChanged;
    private final long trimmedBelow;
    private final long keepFrom;
    private final LogEnd end;

    /** Fixes what this sync will cover. */
    LogSync(StreamLog log) {
        this.log = log;
        this.store = log.store();
        this.control = log.control();
        last = control.checkpoint();
        tombstonesChanged = control.tombstonesChanged();
        trimmedBelow = log.trimmedBelow();
        keepFrom = firstNeededSegment(log);
        end = log.end();
    }

    static long firstNeededSegment(StreamLog log) {
        if (log.firstSegment() == log.tailSegment()) {
            return log.firstSegment();
        }
        try (Segment segment = log.segments().pinHolding(log.firstLive())) {
            return segment.rank();
        }
    }

    /** Whether there is anything to flush or unlink. */
    boolean isNeeded() {
        return keepFrom > log.firstSegment()
                || (store.syncs()
                        ? end.lastOrdinal() != last.ordinal()
                                || end.segment() != last.segment()
                                || tombstonesChanged != last.tombstonesChanged()
                                || trimmedBelow != last.trimmedBelow()
                        : end.lastOrdinal() != control.knownOrdinal());
    }

    /** The first ordinal that will still be stored. */
    long firstKeptOrdinal() {
        try (Segment first = log.segments().pinFrom(keepFrom)) {
            return first.firstOrdinal();
        }
    }

    /** Flushes the records up to {@code upTo}, which is at or beyond what this sync covers, and the tombstones. */
    void flush(LogEnd upTo) {
        if (!store.flushes()) {
            return;
        }
        for (long rank = Math.max(last.segment(), keepFrom); rank <= upTo.segment(); rank++) {
            try (Segment segment = log.segments().pinFrom(rank)) {
                if (rank < upTo.segment()) {
                    store.flush(segment.region());
                } else if (rank == last.segment()) {
                    store.flush(segment.region(), last.offset(), upTo.offset() - last.offset());
                } else {
                    store.flushStart(segment.region(), upTo.offset());
                }
            }
        }
        if (upTo.segment() != last.segment()) {
            store.flush(log.directory());
        }
        if (tombstonesChanged != last.tombstonesChanged()) {
            flushTombstones();
        }
    }

    void flush() {
        flush(end);
    }

    private void flushTombstones() {
        long highest = control.highestTombstone();
        for (long rank = keepFrom; rank <= end.segment(); rank++) {
            try (Segment segment = log.segments().pinFrom(rank)) {
                if (segment.firstOrdinal() > highest) {
                    break;
                }
                if (!segment.tombstones().isEmpty()) {
                    store.flush(segment.region(), 0, segment.recordsOffset());
                }
            }
        }
    }

    /** After {@link #flush}: records the checkpoint, and unlinks the segments before it that hold nothing live. */
    void finish() {
        boolean unlinks = keepFrom > log.firstSegment();
        if (unlinks) {
            saveIdMarks();
        }
        if (store.syncs()) {
            long now = store.options().clock().time();
            control.write(new Checkpoint(
                    end.segment(),
                    end.offset(),
                    end.lastOrdinal(),
                    end.lastId(),
                    now,
                    tombstonesChanged,
                    trimmedBelow,
                    keepFrom));
            store.flush(control.region());
        }
        control.raiseKnownOrdinal(end.lastOrdinal());
        control.markCheckpointFlushed();
        if (unlinks) {
            control.raiseFirstSegment(keepFrom);
            unlinkTrimmed(log);
        }
    }

    /** Keeps the IDs that must outlive the segments that are about to go. */
    private void saveIdMarks() {
        long lastTrimmed = log.trimmedBelow() - 1;
        // Otherwise the first segment that stays can say what is needed.
        StreamId trimmedId =
                lastTrimmed > 0 && lastTrimmed < firstKeptOrdinal() - 1 ? log.storedIdOf(lastTrimmed) : null;
        if (trimmedId != null
                || !Deleter.maxDeletedId(log).equals(control.idMarks().maxDeleted())) {
            log.settingsLock().run(() -> {
                IdMarks marks = control.idMarks().withMaxDeleted(Deleter.maxDeletedId(log));
                control.write(trimmedId == null ? marks : marks.withLastTrimmed(trimmedId));
            });
        }
    }

    /** Oldest first, and from the directory, so that it also finishes what a dead process began. */
    static void unlinkTrimmed(StreamLog log) {
        long first = log.firstSegment();
        for (long rank : RankedFiles.list(log.store().disk(), log.directory(), Segment.SUFFIX)) {
            if (rank < first) {
                log.store().disk().delete(log.segments().fileOf(rank));
            }
        }
        log.segments().forgetTrimmed();
    }
}
