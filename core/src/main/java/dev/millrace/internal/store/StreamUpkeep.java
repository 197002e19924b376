package dev.millrace.internal.store;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.Relay;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.consumer.GroupSupervisor;
import dev.millrace.internal.group.consumer.Redrives;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.group.outbox.Outbox;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.platform.Independent;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the housekeeper does for one open stream, on its slow thread. The caller holds a reference to the stream. */
final class StreamUpkeep {
    private final StoreParts store;
    private final Set<StreamUpkeep> supervised;
    private final StreamParts stream;
    private final StreamSync sync;
    private final Relay relay;
    private final Producers producers;
    private final RefCounted owner;
    // The prompt thread's own.
    private final Map<GroupFiles, GroupSupervisor> supervisors = new HashMap<>();
    private Set<Path> temporaryFiles = Set.of();
    private long sweptAtOrdinal = -1;
    // Null unless the stream is at rest.
    private @Nullable LogEnd restingEnd;
    private long restingActivity;

    StreamUpkeep(
            StoreParts store,
            Set<StreamUpkeep> supervised,
            StreamParts stream,
            StreamSync sync,
            Relay relay,
            Producers producers,
            RefCounted owner) {
        this.store = store;
        this.supervised = supervised;
        this.stream = stream;
        this.sync = sync;
        this.relay = relay;
        this.producers = producers;
        this.owner = owner;
    }

    /** On any thread. */
    void startSupervising() {
        supervised.add(this);
    }

    void stopSupervising() {
        supervised.remove(this);
    }

    /** On the prompt thread, which holds no reference. */
    void supervise() {
        if (owner.tryRetainQuietly()) {
            try (owner) {
                if (supervisors.size() > stream.groups().all().size()) {
                    supervisors.keySet().removeIf(GroupFiles::isDeleted);
                }
                stream.groups()
                        .forEach(group -> supervisors
                                .computeIfAbsent(group, GroupSupervisor::new)
                                .supervise());
            }
        }
    }

    /**
     * Enforces the settings and gives space back. It runs every second, and whenever a hot thread has filled a file. Returns
     * whether it has left work for another round.
     */
    boolean tidy() {
        boolean[] more = {false};
        if (store.context().isReadOnly()) {
            unmap(false);
            return false;
        }
        // Letters go before a trim can take their entries.
        whileItExists(() -> Independent.run(
                () -> stream.groups().forEach(group -> more[0] |= sendDeadLetters(group)),
                () -> Retention.enforce(stream.log(), stream.groups()),
                () -> {
                    if (sync.wouldFreeSpace()) {
                        sync.syncIfChanged();
                    }
                },
                () -> sync.packGroups(false),
                () -> more[0] |= producers.tidy(),
                () -> unmap(false)));
        return more[0];
    }

    private void lookAfterGroups() {
        if (!store.context().isReadOnly()) {
            whileItExists(() -> stream.groups().forEach(group -> {
                startSupervising();
                GroupSupervisor.announceForgottenReleases(group);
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
                && stream.log().stillEndsAt(end);
    }

    private long activity() {
        StreamLog log = stream.log();
        LogControl control = log.control();
        return log.tailSegment()
                + log.trimmedBelow()
                + log.firstSegment()
                + control.deletions().changes()
                + control.settingsVersion()
                + store.catalogue().version();
    }

    private void doTheRound() {
        restingEnd = null;
        // Before the work, which can miss what changes meanwhile.
        restingActivity = activity();
        LogEnd end = stream.log().end();
        relay.closeSpare();
        Independent.run(this::lookAfterGroups, () -> {
            if (tidy()) {
                stream.log().upkeep().requestTidying();
            }
        });
        restingEnd = stream.groups().all().isEmpty() && stream.lanes().serials().isEmpty() && !sync.hasChanged()
                ? end
                : null;
    }

    void everySecond() {
        store.context().requireCurrent(stream.log().control().region());
        if (stream.log().isDeleted()) {
            relay.closeSpare();
        }
        whileItExists(() -> {
            if (isAtRest()
                    && !store.context().isReadOnly()
                    && !stream.log().settings().retainAge().isZero()) {
                Retention.enforce(stream.log(), stream.groups());
            }
            if (!isAtRest()) {
                doTheRound();
            }
        });
    }

    /** On any thread. */
    void syncNow() {
        whileItExists(() -> {
            if (sync.hasChanged()) {
                sync.sync();
            }
        });
    }

    void syncIfChanged() {
        if (!isAtRest()) {
            whileItExists(() -> sync.syncIfChanged());
        }
    }

    /** Unmaps what has gone unused since the previous call, and clears up after dead processes. */
    void rarely() {
        whileItExists(() -> {
            unmap(true);
            if (!store.context().isReadOnly()) {
                Independent.run(
                        producers::sweep,
                        () -> stream.groups().forEach(group -> {
                            if (group.settings().deadLetterStream().isPresent()) {
                                DeadLetters.sweepReasons(group);
                            }
                        }));
            }
            // Listing directories is too dear for thousands of streams that are standing still.
            if (!store.context().isReadOnly() && (hasMoved() || !temporaryFiles.isEmpty())) {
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

    private boolean sendDeadLetters(GroupFiles group) {
        Name target = group.settings().deadLetterStream().orElse(null);
        Name source = target == null
                ? null
                : store.catalogue().nameOf(Scope.STREAMS, stream.log().serial());
        if (target == null || source == null || Outbox.isEmpty(group)) {
            return false;
        }
        if (target.equals(source)) {
            throw new IllegalStateException(
                    "The %s now has its own stream for dead letters, so they wait. Give it another."
                            .formatted(group.description()));
        }
        // Room for the largest entry of the source, and for what a dead letter adds.
        int maxEntryBytes = Math.min(stream.log().settings().maxEntryBytes() + (1 << 20), 120 << 20);
        StreamSettings settings =
                StreamSettings.defaults().withMaxEntryBytes(maxEntryBytes).withLaneCapacity(1024);
        try (Outbox.Destination destination = store.destinations().open(target, settings)) {
            try {
                boolean more = DeadLetters.send(group, source, destination);
                DeadLetters.sweepReasons(group);
                return more;
            } catch (MillraceException e) {
                if (!destination.isDeleted()) {
                    throw e;
                }
                return true;
            }
        }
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
