package dev.millrace.internal.store;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.group.DeadLetters;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.GroupSupervisor;
import dev.millrace.internal.log.LogControl;
import dev.millrace.internal.log.LogEnd;
import dev.millrace.internal.log.Segments;
import dev.millrace.internal.log.StreamLog;
import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the housekeeper does for one open stream, on its slow thread. The caller holds a reference to the stream. */
final class StreamUpkeep {
    private final MappedStore store;
    private final OpenStream stream;
    private Set<Path> temporaryFiles = Set.of();
    private long sweptAtOrdinal = -1;
    // Null unless the stream is at rest.
    private @Nullable LogEnd restingEnd;
    private long restingActivity;

    StreamUpkeep(MappedStore store, OpenStream stream) {
        this.store = store;
        this.stream = stream;
    }

    /** Enforces the settings and gives space back. It runs every second, and whenever a hot thread has filled a file. */
    void tidy() {
        whileItExists(() -> {
            if (!store.context().isReadOnly()) {
                Retention.enforce(stream.log(), stream.groups());
                if (stream.sync().wouldFreeSpace()) {
                    stream.sync().syncIfChanged();
                }
                stream.sync().packGroups(false);
                stream.groups().forEach(this::sendDeadLetters);
            }
            unmap(false);
        });
    }

    /**
     * Whether nothing has happened since a sweep found nothing left to do. Thousands of streams may be standing still, and
     * this costs a small part of a sweep. With groups, lanes or retention, time alone can bring work.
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
                + control.get(LogControl.TOMBSTONES_CHANGED)
                + control.settingsVersion()
                + store.catalogue().version();
    }

    private void noteRest() {
        restingActivity = activity();
        LogEnd end = stream.log().end();
        boolean atRest = stream.groups().all().isEmpty()
                && stream.lanes().all().isEmpty()
                && !Retention.isOn(stream.log().settings())
                && !stream.sync().hasChanged();
        restingEnd = atRest ? end : null;
    }

    void everySecond() {
        if (isAtRest()) {
            return;
        }
        restingEnd = null;
        stream.relay().closeSpare();
        if (!store.context().isReadOnly()) {
            whileItExists(() -> stream.groups().forEach(group -> {
                store.supervised().add(stream);
                GroupSupervisor.announceForgottenReleases(group);
            }));
        }
        tidy();
        whileItExists(this::noteRest);
    }

    /** On any thread. */
    void syncNow() {
        whileItExists(() -> {
            if (stream.sync().hasChanged()) {
                stream.sync().sync();
            }
        });
    }

    void syncIfChanged() {
        if (!isAtRest()) {
            whileItExists(() -> stream.sync().syncIfChanged());
        }
    }

    /** Unmaps what has gone unused since the previous call, and clears up after dead processes. */
    void rarely() {
        whileItExists(() -> {
            unmap(true);
            // Listing directories is too dear for thousands of streams that are standing still.
            if (!store.context().isReadOnly() && (hasMoved() || !temporaryFiles.isEmpty())) {
                temporaryFiles = stream.sync().sweep(temporaryFiles);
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
        unmap(stream.log().segments(), idleToo);
        stream.lanes().opened().forEach(lane -> unmap(lane.log().segments(), idleToo));
    }

    private static void unmap(Segments segments, boolean idleToo) {
        segments.forgetTrimmed();
        if (idleToo) {
            segments.closeIdle();
        }
    }

    private void sendDeadLetters(GroupFiles group) {
        Name target = group.settings().deadLetterStream().orElse(null);
        Name source = target == null
                ? null
                : store.catalogue().nameOf(Scope.STREAMS, stream.log().serial());
        if (target == null || source == null || !DeadLetters.areWaiting(group)) {
            return;
        }
        // Room for the largest entry of the source, and for what a dead letter adds.
        int maxEntryBytes = Math.min(stream.log().settings().maxEntryBytes() + (1 << 20), 120 << 20);
        try (OpenStream destination = store.stream(
                        target,
                        StreamSettings.defaults()
                                .withMaxEntryBytes(maxEntryBytes)
                                .withLaneCapacity(1024))
                .pin()) {
            group.lock()
                    .tryRun(() -> DeadLetters.send(group, source, new DeadLetters.Destination() {
                        @Override
                        public StreamProducer producer(Name name) {
                            return destination.openProducer(name);
                        }

                        @Override
                        public void settle() {
                            int drained;
                            do {
                                drained = destination.sharedWriter().tryDrain(true);
                            } while (drained > 0);
                            destination.sync().sync();
                        }
                    }));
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
