package dev.millrace.internal.durability;

import dev.millrace.SyncMode;
import dev.millrace.internal.append.inbox.Inbox;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.GroupSync;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Checkpoints;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.StepWords;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.schedule.QueueSync;
import dev.millrace.internal.threads.Independent;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Syncs a stream with its lanes and groups, and gives back the space that they no longer need. Any process may.
 *
 * <p>The order keeps every file from claiming more than another can show after a power loss: groups' cursors and lanes'
 * sequenced numbers are read before the log is flushed, and saved after.
 */
public final class StreamSync {
    // A lane that holds more segments than this is worth a sync of its own.
    private static final int CROWDED_LANE_SEGMENTS = 3;
    private static final int CROWDED_CHUNKS = 8;
    private static final long DEFERENCE_NS = TimeUnit.SECONDS.toNanos(3);

    private final StreamParts parts;
    private final Catalogue catalogue;
    private final StreamLog log;
    private final StoreContext store;
    private final QueueSync timers;

    // Of each group, as of its last checkpoint by this process.
    private final Map<Long, Long> fingerprints = new ConcurrentHashMap<>();

    // The housekeeper's own.
    private long lastCheckpoints;
    private boolean hasLooked;
    private long progressAtNs = System.nanoTime();

    public StreamSync(StreamParts parts, Catalogue catalogue) {
        this.catalogue = catalogue;
        this.parts = parts;
        this.log = parts.log();
        this.store = log.store();
        this.timers = new QueueSync(parts.timers());
    }

    /** Syncs, waiting for whoever else is doing so. */
    public void sync() {
        log.syncLock().run(() -> syncLocked(true));
    }

    /**
     * For the housekeeper: syncs if anything has changed, unless someone else is doing so. It leaves that to the writer's
     * process for as long as that one keeps up, since whoever is paused while syncing keeps space from coming back.
     */
    public void syncIfChanged() {
        long nowNs = System.nanoTime();
        long checkpoints = checkpointsFingerprint();
        if (hasLooked && checkpoints != lastCheckpoints && log.isWrittenElsewhere()) {
            lastCheckpoints = checkpoints;
            progressAtNs = nowNs;
            return;
        }
        hasLooked = true;
        boolean changed = hasChanged();
        if (!changed || checkpoints != lastCheckpoints) {
            lastCheckpoints = checkpoints;
            progressAtNs = nowNs;
        }
        long stalledNs = nowNs - progressAtNs;
        if (!changed || (stalledNs < DEFERENCE_NS && log.isWrittenElsewhere())) {
            return;
        }
        if (!log.syncLock().tryRun(() -> syncLocked(false))
                && Duration.ofNanos(stalledNs - DEFERENCE_NS)
                                .compareTo(store.options().lockTimeout())
                        > 0) {
            progressAtNs = nowNs;
            throw log.syncLock()
                    .held(
                            "Until it lets go, nothing is synced and no space comes back. If it is paused, resume or kill it.");
        }
    }

    /** Syncs, and then runs {@code action} under the same lock. False if someone else has that. */
    public boolean trySyncThen(Runnable action) {
        return log.syncLock().tryRun(() -> {
            syncLocked(false);
            action.run();
        });
    }

    private long checkpointsFingerprint() {
        long[] sum = {log.control().checkpoints().version() + log.control().knownOrdinal() + log.firstSegment()};
        parts.groups().forEach(group -> sum[0] += GroupSync.checkpointOf(group));
        return sum[0];
    }

    public boolean hasChanged() {
        boolean[] changed = {
            new LogSync(parts).isNeeded()
                    || !log.control().checkpoints().isFlushed()
                    || log.control().checkpoints().isSyncing()
                    || !log.control().isExpiryFlushed()
                    || timers.isNeeded()
        };
        parts.groups().forEach(group -> changed[0] = changed[0] || hasChanged(group, GroupSync.fingerprint(group)));
        parts.lanes()
                .forEach(lane -> changed[0] = changed[0]
                        || !lane.isDurableUpTo(lane.sequenced())
                        || new LogSync(lane.log()).isNeeded()
                        || lane.askInbox(inbox -> inbox.canFreeUpTo(lane.durable()), false));

        parts.positions().forEach(position -> changed[0] |= position.hasChanged());
        return changed[0];
    }

    private boolean hasChanged(GroupFiles group, long fingerprint) {
        return !Objects.equals(fingerprints.get(group.serial()), fingerprint);
    }

    /** Whether to sync now for the sake of space, and not at the next period. */
    public boolean wouldFreeSpace() {
        if (LogSync.firstNeededSegment(parts) > log.firstSegment()
                || !store.flusher().isPromised()
                || store.space().isShort()
                || timers.wouldFreeSpace()) {
            return true;
        }
        if (store.space().isInMemory()) {
            return store.options().syncMode() != SyncMode.PERIODIC
                    || !parts.lanes().serials().isEmpty()
                    || anyGroupIsAhead(CROWDED_CHUNKS / 2);
        }
        boolean[] crowded = {false};
        parts.lanes().forEach(lane -> crowded[0] |= lane.askInbox(Inbox::isCrowded, false));
        if (store.options().syncMode() != SyncMode.PERIODIC) {
            crowded[0] |= anyGroupIsAhead(CROWDED_CHUNKS);
            // A stage's input is kept until its outputs are synced.
            parts.lanes()
                    .forEach(lane -> crowded[0] |= lane.numbering().isStage() && lane.durable() != lane.sequenced());
            parts.lanes()
                    .forEach(lane ->
                            crowded[0] |= lane.log().tailSegment() - lane.log().firstSegment() > CROWDED_LANE_SEGMENTS);
        }
        return crowded[0];
    }

    private boolean anyGroupIsAhead(int chunks) {
        boolean[] any = {false};
        parts.groups().forEach(group -> any[0] |= GroupSync.chunksAheadOfCheckpoint(group) > chunks);
        return any[0];
    }

    void syncLocked(boolean waitForGroups) {
        Checkpoints checkpoints = log.control().checkpoints();
        boolean rewrites = checkpoints.isSyncing() && store.flusher().isActive();
        if (rewrites) {
            // These are what the log's checkpoint rests on.
            new LogSync(parts).rewrite();
            parts.lanes().forEach(lane -> store.flusher().rewrite(lane.region()));
        }
        checkpoints.setSyncing(true);
        Map<Long, Long> cursors = new HashMap<>();
        parts.groups().forEach(group -> cursors.put(group.serial(), GroupSync.cursorOf(group)));
        // After the cursors, so that no group has a checkpoint before it has its name.
        catalogue.flushNames();
        log.control().flushExpiry(store);
        syncLog(rewrites);
        long durable = store.flusher().isPromised()
                ? checkpoints.latest().ordinal()
                : log.control().knownOrdinal();
        Independent.run(
                () -> timers.pack(durable),
                () -> parts.lanes().forEach(lane -> syncLane(lane, rewrites)),
                () -> parts.positions().forEach(position -> {
                    if (position.hasChanged()) {
                        position.flush();
                    }
                }),
                () -> parts.groups().forEach(group -> {
                    if (rewrites) {
                        GroupSync.rewrite(group);
                    }
                    syncGroup(group, cursors.get(group.serial()), waitForGroups);
                }));
        checkpoints.setSyncing(false);
    }

    private void syncLog(boolean rewrites) {
        LogSync sync = new LogSync(parts);
        // Recovery looks for scheduled entries only beyond the checkpoint, so the others' fates must be safe first.
        timers.flush(rewrites);
        Map<Long, Long> sequenced = new HashMap<>();
        parts.lanes().forEach(lane -> {
            long number = lane.sequenced();
            if (!lane.isDurableUpTo(number)) {
                sequenced.put(lane.log().serial(), number);
            }
        });
        StepWords steps = new StepWords(log.control());
        long step = steps.appended();
        boolean hasNumbers = !sequenced.isEmpty() || step != steps.synced();
        if (sync.isNeeded() || hasNumbers || !log.control().checkpoints().isFlushed()) {
            // Those numbers can belong to entries that were appended after the sync's end was fixed.
            LogEnd end = log.end();
            // Recovery cuts a step whose intent is lost.
            store.journal().flush();
            sync.flush(end, hasNumbers);
            steps.setSynced(step);
            if (store.flusher().isPromised()) {
                store.flusher().requireStillNamed(store.header());
            }
            sequenced.forEach((serial, number) -> parts.lanes().use(serial, lane -> lane.markDurable(number)));
            parts.keys().saveIfNeeded(sync.firstKeptOrdinal());
            sync.finish();
        }
    }

    private static void syncLane(Lane lane, boolean rewrites) {
        if (rewrites) {
            new LogSync(lane.log()).rewrite();
        }
        lane.askInbox(inbox -> inbox.freeUpTo(lane.durable()), false);
        Removal.trimBelow(lane.log(), lane.firstOrdinalAbove(lane.durable()));
        LogSync sync = new LogSync(lane.log());
        if (sync.isNeeded()) {
            sync.flush();
            sync.finish();
        }
    }

    private void syncGroup(GroupFiles group, @Nullable Long cursor, boolean wait) {
        long fingerprint = GroupSync.fingerprint(group);
        if (cursor == null || !hasChanged(group, fingerprint)) {
            return;
        }
        Runnable checkpoint = () -> {
            GroupSync.checkpoint(group, cursor);
            // The cursor that was saved is older than the fingerprint, so it counts only if the cursor has stood still.
            if (GroupSync.cursorOf(group) == cursor) {
                fingerprints.put(group.serial(), fingerprint);
            }
        };
        if (wait) {
            group.lock().run(checkpoint);
        } else {
            group.lock().tryRun(checkpoint);
        }
    }

    /** Packs pending lists. With {@code urgent}, it waits for their locks and does not let them settle first. */
    public void packGroups(boolean urgent) {
        parts.groups().forEach(group -> {
            if (urgent) {
                group.lock().run(() -> GroupSync.pack(group, true));
            } else if (GroupSync.mayHaveChunksToPack(group)) {
                group.lock().tryRun(() -> GroupSync.pack(group, false));
            }
        });
    }

    /** Removes what dead processes left behind. Temporary files go once they have been seen twice. */
    public Set<Path> sweep(Set<Path> temporaryLastTime) {
        List<Path> directories = new ArrayList<>(List.of(log.directory()));
        LogSync.unlinkTrimmed(log);
        parts.lanes().forEach(lane -> {
            LogSync.unlinkTrimmed(lane.log());
            directories.add(lane.log().directory());
        });
        parts.groups().forEach(group -> directories.add(group.directory()));
        Set<Path> temporary = new HashSet<>();
        directories.forEach(
                directory -> temporary.addAll(RankedFiles.deleteTemporary(store.disk(), directory, temporaryLastTime)));
        return temporary;
    }
}
