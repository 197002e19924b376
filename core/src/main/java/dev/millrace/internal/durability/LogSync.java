package dev.millrace.internal.durability;

import dev.millrace.DamagedStoreException;
import dev.millrace.StreamId;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.index.KeptEntries;
import dev.millrace.internal.log.SoundPrefix;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Checkpoint;
import dev.millrace.internal.log.file.IdMarks;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.trim.Deleter;
import dev.millrace.internal.offheap.record.NodeChecksums;
import java.util.stream.LongStream;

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
    private final boolean promised;

    /** For a lane. */
    LogSync(StreamLog log) {
        this(log, firstNeededSegment(log, log.firstLive()));
    }

    LogSync(StreamParts stream) {
        this(stream.log(), firstNeededSegment(stream));
    }

    /** Fixes what this sync will cover. */
    private LogSync(StreamLog log, long keepFrom) {
        this.keepFrom = keepFrom;
        this.log = log;
        this.store = log.store();
        this.control = log.control();
        promised = store.flusher().isPromised();
        last = control.checkpoints().latest();
        tombstonesChanged = control.deletions().changes();
        trimmedBelow = log.trimmedBelow();
        end = log.end();
    }

    /** An archive keeps the bytes of entries that have been removed, and so does keep-latest until it has set them aside. */
    static long firstNeededSegment(StreamParts stream) {
        return firstNeededSegment(
                stream.log(),
                Math.min(KeptEntries.floorOf(stream.log()), stream.positions().firstUnarchived()));
    }

    private static long firstNeededSegment(StreamLog log, long ordinal) {
        if (log.firstSegment() == log.tailSegment()) {
            return log.firstSegment();
        }
        try (Segment segment = log.segments().pinHolding(ordinal)) {
            return segment.rank();
        }
    }

    /** Whether there is anything to flush or unlink. */
    boolean isNeeded() {
        return keepFrom > log.firstSegment()
                || (promised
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

    /**
     * Flushes the records up to {@code upTo}, which is at or beyond what this sync covers, and the tombstones. Until {@link
     * #finish}, recovery reaches them only through the trimmed segments: so ask for those too, to rely on it sooner.
     */
    void flush(LogEnd upTo, boolean trimmedToo) {
        if (!store.flusher().isActive()) {
            return;
        }
        for (long rank = Math.max(last.segment(), trimmedToo ? log.firstSegment() : keepFrom);
                rank <= upTo.segment();
                rank++) {
            try (Segment segment = log.segments().pinFrom(rank)) {
                if (rank < upTo.segment()) {
                    store.flusher().flush(segment.region());
                } else {
                    new NodeChecksums().markForSync(segment.buffer(), upTo.nodeOffset(), upTo.offset());
                    // If this flush fails, the marks can be lost with the records. The control file will still tell.
                    raiseKnown(upTo);
                    segment.flushStart(store.flusher(), upTo.offset());
                }
            }
        }
        if (upTo.segment() != last.segment()) {
            store.flusher().flush(log.directory());
        }
        if (tombstonesChanged != last.tombstonesChanged()) {
            flushTombstones();
        }
    }

    void flush() {
        flush(end, false);
    }

    private void flushTombstones() {
        log.census().ranks().filter(rank -> rank >= keepFrom).forEach(rank -> {
            try (Segment segment = log.segments().pinFrom(rank)) {
                store.flusher().flush(segment.region(), 0, segment.recordsOffset());
            }
        });
    }

    /**
     * After a sync that failed, or died and took its error with it: writes again all that it may have covered. The kernel
     * can have dropped those pages and read older ones back, so it checks the entries too.
     */
    void rewrite() {
        long[] ranks = LongStream.concat(
                        log.census().ranks(),
                        LongStream.rangeClosed(SoundPrefix.firstDoubtfulSegment(log.segments()), end.segment()))
                .distinct()
                .toArray();
        for (long rank : ranks) {
            try (Segment segment = log.segments().pinFrom(rank)) {
                store.flusher().rewrite(segment.region());
            }
        }
        // What was known comes first, since a mark that is made now would vouch for whatever has been read back.
        if (requireProven(control.knownOrdinal()) < end.lastOrdinal()) {
            raiseKnown(end);
            requireProven(end.lastOrdinal());
        }
        store.flusher().flush(log.directory());
        store.flusher().rewrite(control.region());
    }

    /** Returns the last ordinal that checksums vouch for. */
    private long requireProven(long ordinal) {
        LogEnd sound = SoundPrefix.find(log.segments(), entry -> {});
        if (sound.lastOrdinal() < ordinal) {
            throw new DamagedStoreException(
                    log.segments().fileOf(sound.segment()),
                    sound.offset(),
                    "a flush failed, and the entries after %s are lost".formatted(sound.lastId()));
        }
        return sound.lastOrdinal();
    }

    /** A known entry has a checksum. Its writer marks it just after publishing it, and may be paused or dead in between. */
    private void raiseKnown(LogEnd upTo) {
        try (Segment segment = log.segments().pinFrom(upTo.segment())) {
            new NodeChecksums().helpWriter(segment.buffer(), upTo.nodeOffset(), upTo.offset());
        }
        control.raiseKnownOrdinal(upTo.lastOrdinal());
    }

    /** After {@link #flush}: records the checkpoint, and unlinks the segments before it that hold nothing live. */
    void finish() {
        boolean unlinks = keepFrom > log.firstSegment();
        if (unlinks) {
            saveIdMarks();
        }
        if (promised) {
            requireStillNamed();
            long now = store.now();
            control.checkpoints()
                    .write(new Checkpoint(
                            end.segment(),
                            end.offset(),
                            end.lastOrdinal(),
                            end.lastId(),
                            now,
                            tombstonesChanged,
                            trimmedBelow,
                            keepFrom));
            store.flusher().flush(control.region());
        }
        raiseKnown(end);
        control.checkpoints().markFlushed();
        if (unlinks) {
            control.raiseFirstSegment(keepFrom);
            unlinkTrimmed(log);
        }
    }

    private void requireStillNamed() {
        store.flusher().requireStillNamed(control.region());
        for (long rank = Math.max(last.segment(), keepFrom); rank <= end.segment(); rank++) {
            try (Segment segment = log.segments().pinFrom(rank)) {
                store.flusher().requireStillNamed(segment.region());
            }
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
