package dev.millrace.internal.durability;

import dev.millrace.MillraceException;
import dev.millrace.Recovery;
import dev.millrace.StoreFullException;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileSpan;
import dev.millrace.internal.group.GroupSync;
import dev.millrace.internal.locks.Presence;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.file.StepWords;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.schedule.QueueSync;
import dev.millrace.internal.text.Warnings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * What happens when a process starts and stops using a stream: checking or writing its {@link Seal}, and recovery the
 * first time that it is used after a reboot or in a copy.
 */
public final class StreamOpening {
    private final StreamParts parts;
    private final StreamLog log;
    private final StoreContext store;
    private final StreamSync sync;
    private final QueueSync timers;
    private final Presence presence;
    private final Seal seal;

    public StreamOpening(StreamParts parts, StreamSync sync) {
        this.parts = parts;
        this.log = parts.log();
        this.store = log.store();
        this.sync = sync;
        this.timers = new QueueSync(parts.timers());
        this.presence = store.presenceOf(log.serial());
        this.seal = new Seal(store, log.directory());
    }

    public void open() {
        if (store.isReadOnly()) {
            openReadOnly();
            return;
        }
        presence.announce();
        try {
            if (log.control().isSealing() || seal.exists() || !log.isRecovered()) {
                log.syncLock().run(this::openLocked);
            }
        } catch (RuntimeException | Error e) {
            presence.withdraw();
            throw e;
        }
    }

    private void openReadOnly() {
        if (!seal.verify() && !log.isRecovered()) {
            log.showOnlySoundPrefix();
        }
    }

    private void openLocked() {
        boolean closedCleanly = seal.verify();
        boolean recovered = log.isRecovered();
        if (!recovered && closedCleanly) {
            forEachLog(LogRecovery::unlinkBeyondTail);
            parts.groups().forEach(GroupRecovery::deleteUnflushed);
            timers.deleteUnflushed();
        }
        seal.remove(log.control().isSealing());
        log.control().setSealing(false);
        if (!recovered) {
            if (!closedCleanly) {
                recover();
            }
            // Only its consumers need a group's seats, so damage there is theirs to report.
            parts.groups()
                    .forEach(group -> DamageLog.IGNORED.passes(group.directory(), group.consumers()::resetBlankSeats));
            parts.positions().forEach(position -> position.recover(log.lastOrdinal() + 1));
            parts.lanes().forEach(lane -> lane.log().control().markRecovered(store.incarnation()));
            log.control().markRecovered(store.incarnation());
        }
    }

    private void recover() {
        Map<Long, Long> sequenced = new HashMap<>();
        SortedMap<Long, QueueSync.Fired> scheduled = new TreeMap<>();
        long durable = log.control().checkpoints().latest().ordinal();
        long[] firstKeyed = {0};
        long[] lastStep = {0};
        LogRecovery recovery = new LogRecovery(log, entry -> {
            if (entry.tagsLength() > 0) {
                long[] origin = EntryTags.varints(entry, EntryTags.ORIGIN);
                // A batch counts only once its last entry has been found.
                if (origin.length > 0 && (entry.word() & RecordLayout.MORE) == 0) {
                    sequenced.put(origin[0], origin[1]);
                }
                for (long ticket : EntryTags.varints(entry, EntryTags.TICKET)) {
                    scheduled.put(ticket, QueueSync.Fired.of(entry));
                }
                lastStep[0] = Math.max(lastStep[0], StepWords.stepOf(entry));
                if (firstKeyed[0] == 0 && EntryTags.find(entry, EntryTags.KEY) != null) {
                    firstKeyed[0] = entry.ordinal();
                }
            }
        });
        long[] cutBytes = {recovery.cut()};
        long last = recovery.end().lastOrdinal();
        parts.lanes().forEach(lane -> {
            cutBytes[0] += new LogRecovery(lane.log(), entry -> {}).cut();
            lane.restartAfter(
                    Math.max(lane.durable(), sequenced.getOrDefault(lane.log().serial(), 0L)));
            if (lane.isRelay()) {
                lane.withdrawAll();
            }
        });
        new StepWords(log.control()).recover(lastStep[0]);
        timers.recover(durable, scheduled);
        parts.keys().recover(last, firstKeyed[0]);
        parts.index().recover(last);
        parts.groups().forEach(group -> GroupRecovery.recover(group, last));
        log.control().write(new Recovery(Instant.now(), recovery.end().lastId(), cutBytes[0]));
        sync.syncLocked(true);
        forEachLog(each -> store.flusher().flush(each.control().region()));
        if (cutBytes[0] > 0) {
            Warnings.log("Recovered %s up to %s, and cut %d bytes that had not been synced."
                    .formatted(log.description(), recovery.end().lastId(), cutBytes[0]));
        }
    }

    /** Syncs, and seals the stream if no other process is using it. Nothing in this process may be. */
    public void close() {
        try {
            if (!store.isReadOnly() && !log.isDeleted() && store.format().isKnown()) {
                if (sync.hasChanged()) {
                    sync.sync();
                }
                sync.packGroups(false);
                presence.withdraw();
                if (store.syncs()) {
                    log.syncLock().tryRun(this::sealIfAlone);
                }
            }
        } catch (MillraceException e) {
            // Files that vanish meanwhile are not damage if the stream was deleted.
            log.requireNotDeleted();
            throw e;
        } finally {
            presence.withdraw();
        }
    }

    // An opener announces itself and then reads the word; this sets the word and then looks for openers.
    private void sealIfAlone() {
        log.control().setSealing(true);
        if (presence.isAnyonePresent()) {
            log.control().setSealing(false);
            return;
        }
        sync.syncLocked(true);
        forEachLog(each -> {
            LogEnd end = each.end();
            each.control().raiseTailSegment(end.segment());
            try (Segment tail = each.segments().pinFrom(end.segment())) {
                store.flusher().flush(tail.region());
            }
            store.flusher().flush(each.control().region());
        });
        parts.lanes().forEach(lane -> store.flusher().flush(lane.region()));
        List<FileSpan> spans = new ArrayList<>();
        forEachLog(each -> spans.addAll(each.control().sealedSpans()));
        parts.lanes().forEach(lane -> spans.add(lane.sealedSpan()));
        parts.positions().forEach(position -> spans.add(position.sealedSpan()));
        parts.groups().forEach(group -> spans.addAll(GroupSync.flushAll(group)));
        spans.addAll(timers.flushAll());
        try {
            seal.write(spans);
        } catch (StoreFullException unsealedIsSafeToo) {
            log.control().setSealing(false);
        }
    }

    private void forEachLog(Consumer<StreamLog> action) {
        action.accept(log);
        parts.lanes().forEach(lane -> action.accept(lane.log()));
    }
}
