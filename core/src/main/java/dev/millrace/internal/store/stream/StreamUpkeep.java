package dev.millrace.internal.store.stream;

import dev.millrace.MillraceException;
import dev.millrace.internal.append.Relay;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.group.Epochs;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.consumer.GroupSupervisor;
import dev.millrace.internal.group.consumer.Redrives;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.index.Indexer;
import dev.millrace.internal.index.KeptEntries;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.offheap.Mappings;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.schedule.QueueSync;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.threads.Independent;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the housekeeper does for one open stream, on its slow thread. The caller holds a reference to the stream. */
public final class StreamUpkeep {
    // More than the largest reserve, and fewer than make a log unmap all that it can.
    private static final int MOST_MAPPINGS_KEPT = 3000;

    private final StoreParts store;
    private final Set<StreamUpkeep> supervised;
    private final StreamParts stream;
    private final StreamSync sync;
    private final Relay relay;
    private final IdleLanes idleLanes;
    private final Reserve reserve;
    private final Indexer indexer;

    private final Engine.OfStream engine;
    private final RefCounted owner;
    // The prompt thread's own.
    private final Map<GroupFiles, GroupSupervisor> supervisors = new HashMap<>();
    private Set<Path> temporaryFiles = Set.of();
    private long sweptAtOrdinal = -1;
    // Null unless the stream is at rest.
    private @Nullable LogEnd restingEnd;
    private long restingActivity;
    private boolean hasNoParts;
    private long seenCheckpoint;
    private long seenFirstSegment;

    public StreamUpkeep(
            StoreParts store,
            Set<StreamUpkeep> supervised,
            StreamParts stream,
            StreamSync sync,
            Relay relay,
            Reserve reserve,
            Engine.OfStream engine,
            RefCounted owner) {
        this.engine = engine;

        this.reserve = reserve;
        this.store = store;
        this.supervised = supervised;
        this.stream = stream;
        this.sync = sync;
        this.relay = relay;
        this.idleLanes = new IdleLanes(store, stream, sync, engine.producers());
        this.indexer = new Indexer(stream.index(), owner);
        this.owner = owner;
    }

    /** On any thread. */
    public void startSupervising() {
        supervised.add(this);
    }

    void stopSupervising() {
        supervised.remove(this);
    }

    /** On the prompt thread, which holds no reference. Returns whether some policy needs it called again soon. */
    public boolean supervise(boolean mayRest) {
        if (!owner.tryRetainQuietly()) {
            return false;
        }
        try (owner) {
            List<GroupFiles> groups = stream.groups().all();
            if (supervisors.size() > groups.size()) {
                // A deleted group cannot be asked, since it may have been unmapped.
                supervisors.keySet().retainAll(Set.copyOf(groups));
            }
            boolean[] soon = {false};
            stream.groups()
                    .forEach(group -> soon[0] |= supervisors
                            .computeIfAbsent(group, GroupSupervisor::new)
                            .supervise(mayRest));
            return soon[0];
        }
    }

    /**
     * Enforces the settings and gives space back. It runs every second, and whenever a hot thread has filled a file. Returns
     * whether it has left work for another round.
     */
    private boolean tidy() {
        boolean[] more = {false};
        if (store.context().isReadOnly()) {
            unmap(false);
            whileItExists(() -> more[0] = reserve.mapNext());
            return more[0];
        }
        // Letters go before a trim can take their entries.
        whileItExists(() -> Independent.run(
                () -> stream.groups().forEach(Epochs::finishAbandoned),
                () -> stream.groups().forEach(group -> more[0] |= sendDeadLetters(group)),
                () -> stream.groups().forEach(GroupSupervisor::passUnmatched),
                engine::enforceRetention,
                () -> more[0] |= setLatestAside(),
                () -> {
                    if (sync.wouldFreeSpace()) {
                        sync.syncIfChanged();
                    }
                },
                () -> sync.packGroups(false),
                () -> more[0] |= idleLanes.tidy(),
                () -> more[0] |= reserve.mapNext(),
                () -> unmap(false)));
        return more[0];
    }

    /** On any thread: goes a step towards freeing the segments that keep-latest holds. Returns whether more is left. */
    boolean setLatestAside() {
        StreamLog log = stream.log();
        if (!KeptEntries.isDue(log)) {
            return false;
        }
        // Only what is synced may replace a kept entry, since a power loss can take the rest.
        long bound = log.firstLive();
        return sync.trySyncThen(() -> stream.index().kept().setAside(bound))
                && KeptEntries.floorOf(log) < bound
                && KeptEntries.isDue(log);
    }

    private boolean sendDeadLetters(GroupFiles group) {
        return store.context().space().draining(() -> engine.sendDeadLetters(group));
    }

    /** As {@link #tidy}, for a hot thread's request, which comes with every new segment. */
    boolean tidyIfWorthIt() {
        indexer.request(false);
        if (!isPlain()) {
            return tidy();
        }
        boolean[] more = {false};
        whileItExists(() -> more[0] = reserve.mapNext());
        return more[0];
    }

    /** Whether appends cannot have made anything ready to go since the last round. */
    private boolean isPlain() {
        StreamLog log = stream.log();
        return hasNoParts
                && !stream.timers().exists()
                && activity() == restingActivity
                && log.firstLive() == 1
                && !Retention.isOn(log.settings());
    }

    private void lookAfterGroups() {
        if (!store.context().isReadOnly()) {
            whileItExists(() -> stream.groups().forEach(group -> {
                startSupervising();
                GroupSupervisor.repairSome(group);
                Redrives.freeSettled(group);
            }));
        }
    }

    /**
     * Whether nothing has happened since a sweep found nothing left to do. Thousands of streams may be standing still, and
     * this costs a small part of a sweep. With groups or lanes, time alone can bring work.
     */
    private boolean isAtRest() {
        LogEnd end = restingEnd;
        return end != null
                && !stream.log().isDeleted()
                && activity() == restingActivity
                && stream.log().stillEndsAt(end)
                && !new QueueSync(stream.timers()).isNeeded();
    }

    /** Whether all that has happened since the last round is appends that someone is syncing, and that no setting looks at. */
    private boolean isOnlyAppendedTo() {
        long before = seenCheckpoint;
        seenCheckpoint = stream.log().control().checkpoints().version();
        return seenCheckpoint != before && isPlain();
    }

    private long activity() {
        StreamLog log = stream.log();
        LogControl control = log.control();
        return log.trimmedBelow()
                + log.firstSegment()
                + control.deletions().changes()
                + control.settingsVersion()
                + stream.index().kept().version()
                + control.expiresAtMillis()
                + store.catalogue().version();
    }

    private void doTheRound() {
        restingEnd = null;
        // Before the work, which can miss what changes meanwhile.
        restingActivity = activity();
        hasNoParts = false;
        // Looking for rest maps live segments. While they are being trimmed, that would hold their space for a round.
        LogEnd end = hasLostSegments() ? null : stream.log().end();
        closeSpares();
        Independent.run(this::lookAfterGroups, () -> {
            if (tidy()) {
                stream.log().upkeep().requestTidying();
            }
        });
        hasNoParts = stream.groups().all().isEmpty()
                && stream.lanes().areGone()
                && stream.positions().all().isEmpty();
        restingEnd = end != null && hasNoParts && !sync.hasChanged() ? end : null;
    }

    private boolean hasLostSegments() {
        long before = seenFirstSegment;
        seenFirstSegment = stream.log().firstSegment();
        return seenFirstSegment != before;
    }

    /** On any thread. They keep the stream mapped. */
    void closeSpares() {
        relay.closeSpare();
    }

    public void everySecond() {
        store.context().requireCurrent(stream.log().control().region());
        if (stream.log().isDeleted()) {
            closeSpares();
        }
        if (!store.context().isReadOnly()) {
            whileItExists(engine::deleteIfExpired);
        }
        Independent.run(
                () -> whileItExists(stream.timers()::keepUp), engine::watchSchedule, this::keepUp, this::keepIndex);
    }

    private void keepIndex() {
        whileItExists(() -> {
            stream.index().tidy(false);
            indexer.request(true);
        });
    }

    private void keepUp() {
        whileItExists(() -> {
            reserve.everySecond();
            if (reserve.mapNext()) {
                stream.log().upkeep().requestTidying();
            }
            if (stream.log().writesHere()) {
                store.context().bells().connect(stream.log().control().hints().sleepers());
            }
            if (isAtRest()
                    && !store.context().isReadOnly()
                    && !stream.log().settings().retainAge().isZero()) {
                engine.enforceRetention();
            }
            if (!isOnlyAppendedTo() && !isAtRest()) {
                doTheRound();
            }
        });
    }

    /** On any thread. */
    public void syncNow() {
        whileItExists(() -> {
            if (sync.hasChanged()) {
                sync.sync();
            }
        });
    }

    public void syncIfChanged() {
        if (!isAtRest()) {
            whileItExists(() -> sync.syncIfChanged());
        }
    }

    /** Unmaps what has gone unused since the previous call, and clears up after dead processes. */
    public void rarely() {
        whileItExists(() -> {
            stream.index().tidy(true);
            boolean moved = hasMoved();
            // Unmapping costs the hot threads' cores a millisecond a segment, which a reserve is meant to spare them.
            unmap(!moved
                    || stream.log().control().hints().reservations() == 0
                    || Mappings.count() > MOST_MAPPINGS_KEPT);
            if (!store.context().isReadOnly()) {
                Independent.run(
                        idleLanes::sweep,
                        () -> stream.groups().forEach(group -> {
                            if (group.settings().deadLetterStream().isPresent()) {
                                DeadLetters.sweepReasons(group);
                            }
                        }));
            }
            // Listing directories is too dear for thousands of streams that are standing still.
            if (!store.context().isReadOnly() && (moved || !temporaryFiles.isEmpty())) {
                temporaryFiles = sync.sweep(temporaryFiles);
            }
        });
    }

    private boolean hasMoved() {
        long before = sweptAtOrdinal;
        sweptAtOrdinal = stream.log().lastOrdinal() + stream.log().firstSegment();
        return sweptAtOrdinal != before;
    }

    private void unmap(boolean idleToo) {
        stream.groups().unmap(idleToo);
        stream.log().segments().unmap(idleToo);
        stream.lanes().unmap(idleToo);
    }

    private void whileItExists(Runnable work) {
        try {
            if (!stream.log().isDeleted()) {
                work.run();
            }
        } catch (MillraceException e) {
            if (!stream.log().isDeleted()) {
                throw e;
            }
        }
    }
}
