package dev.millrace.internal.store.stream;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ProducerInfo;
import dev.millrace.StreamProducer;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.append.inbox.Inbox;
import dev.millrace.internal.append.inbox.NewInboxes;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneWriter;
import dev.millrace.internal.append.lane.Lanes;
import dev.millrace.internal.append.lane.LetterLanes;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.append.lane.Resting;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.threads.Patience;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens, lists and removes the named producers of one stream. Each engine has its own place for their numbers. Thread-safe. */
public abstract class Producers {
    public static final long PRESENT_NUMBERING = -1;

    protected final StoreParts store;
    protected final Catalogue catalogue;
    protected final StreamLog log;
    protected final Scope scope;
    private final Lanes lanes;
    private final StreamSync sync;
    private final SharedWriter writer;

    protected Producers(StoreParts store, StreamParts stream, StreamSync sync, SharedWriter writer) {
        this.writer = writer;
        this.store = store;
        this.catalogue = store.catalogue();
        this.log = stream.log();
        this.lanes = stream.lanes();
        this.sync = sync;
        this.scope = Scope.producersOf(log.serial());
    }

    /** The name that is stored for a producer which belongs to this machine. */
    public abstract Name ownName(Name name);

    /** The name that is stored for one which any machine may run. */
    public abstract Name sharedName(Name name);

    /** Whether a stage with this input may be running on other machines too. */
    protected abstract boolean isEverywhere(StreamLog input);

    protected abstract boolean exists(Name name);

    /** Makes its lane, unless that is there. */
    protected abstract void create(Name name);

    /** As {@link #restart}, once the lane has been drained and synced. */
    protected abstract boolean renumber(
            Name name, long serial, Numbering.Kind kind, long label, long lastNumber, boolean moves);

    /** As {@link #remove}, once the stream has been synced. */
    protected abstract boolean forget(Name name);

    /** What is remembered here of a producer whose lane has been removed. */
    protected abstract @Nullable Resting restingOf(Name name);

    /** What the catalogue must be told as this lane is removed. */
    protected abstract Binding[] memoryOf(Name name, Lane lane);

    /** Whether a lane stays although its producer has long been closed. */
    protected abstract boolean keepsIdleLanes();

    /** {@code owner} keeps the stream mapped. */
    public StreamProducer open(Name name, long numbering, RefCounted owner) {
        while (true) {
            long serial = 0;
            try (Lane lane = pin(name)) {
                serial = lane.log().serial();
                if (lane.numbering().isStage() || lane.hasInbox()) {
                    throw new IllegalArgumentException("'%s' is a %s that writes to %s. Give the producer another name."
                            .formatted(name, lane.hasInbox() ? "C producer" : "stage", log.description()));
                }
                long present = lane.numbering().label();
                if (numbering > present) {
                    restart(name, serial, Numbering.Kind.PRODUCER, numbering, 0, true);
                    continue;
                } else if (numbering != present && numbering != PRESENT_NUMBERING) {
                    throw new IllegalArgumentException(
                            "The %s is in numbering %d, and cannot go back to %d. Give that or a higher one."
                                    .formatted(lane.log().description(), present, numbering));
                }
                Resting earlier = restingOf(name);
                RoleLock.Held role =
                        lane.log().writerRole().take(() -> {}, "Close it there, or open a producer of another name.");
                StreamProducer producer = LaneWriter.open(log, owner, lane, role, earlier);
                if (lanes.isNamed(serial)) {
                    return producer;
                }
                producer.close();
            } catch (MillraceException e) {
                if (serial == 0 || lanes.isNamed(serial)) {
                    throw e;
                }
            }
        }
    }

    /** The lane of this name, made if need be, with a reference that the caller must close. */
    protected Lane pin(Name name) {
        while (true) {
            Long serial = catalogue.serialOf(scope, name);
            Lane lane = serial == null ? null : lanes.pin(serial);
            if (lane != null && lane.stopped() != 0) {
                lane.close();
                discard(lane.log().serial());
            } else if (lane != null) {
                return lane;
            } else if (serial == null) {
                create(name);
            } else {
                requireRemoved(serial);
            }
        }
    }

    /** Writes a new lane's files, with the inbox that has been made under its name if that may go on from this number. */
    protected final void createLane(Name name, long serial, Numbering numbering, long start, long lastNumber) {
        Lane.create(log, serial, numbering, start, lastNumber);
        forEachNewInbox(inbox -> {
            if (inbox.producer().equals(name)
                    && mayGoOn(inbox, numbering, lastNumber)
                    && !NewInboxes.isAdopted(inbox.path())) {
                store.context().disk().link(inbox.path(), Lane.inboxOf(log.directory(), serial));
                store.context().flusher().flush(Lane.directoryOf(log.directory(), serial));
            }
        });
    }

    private void forEachNewInbox(Consumer<Inbox> action) {
        NewInboxes.forEach(store.context(), DamageLog.IGNORED, inbox -> {
            if (inbox.stream().equals(catalogue.nameOf(Scope.STREAMS, log.serial()))) {
                action.accept(inbox);
            }
        });
    }

    /** One that has been opened has started from 0, and its first entries would be taken for repeats. */
    private static boolean mayGoOn(Inbox inbox, Numbering numbering, long lastNumber) {
        return numbering.kind() == Numbering.Kind.PRODUCER
                && LetterLanes.groupOf(inbox.producer()) == LetterLanes.NO_GROUP
                && (lastNumber == 0 || !inbox.hasBeenOpened());
    }

    void adoptInboxes() {
        forEachNewInbox(inbox -> {
            try {
                adopt(inbox);
            } catch (MillraceException | IllegalStateException theHousekeepersToReport) {
                // It tries again each second.
            }
        });
    }

    /**
     * False if the inbox cannot have its name. A lane has its inbox from the start, so this replaces one that has none, and throws while
     * that is in use.
     */
    boolean adopt(Inbox inbox) {
        Name name = inbox.producer();
        long serial = laneOf(name);
        lanes.use(serial, lane -> {
            if (!Files.exists(lane.inboxFile()) && mayGoOn(inbox, lane.numbering(), lane.lastAccepted())) {
                sync.sync();
                store.directories().change(() -> {
                    whileSpent(serial, () -> store.directories().removeChild(scope, serial, memoryOf(name, lane)));
                    return true;
                });
            }
        });
        pin(name).close();
        return store.directories().change(() -> NewInboxes.leaveIfAdopted(store.context(), inbox.path()));
    }

    protected final void discard(long serial) {
        store.directories().change(() -> {
            whileHeld(serial, lane -> store.directories().removeChild(scope, serial));
            return true;
        });
    }

    /** Its serial, or 0. */
    public long laneOf(Name name) {
        return Objects.requireNonNullElse(catalogue.serialOf(scope, name), 0L);
    }

    /** An entry names its producer by the serial of a lane or, once that is gone, by the same serial at rest. */
    Optional<Name> nameOf(long producer) {
        return nameOf(catalogue, log.serial(), producer);
    }

    static Optional<Name> nameOf(Catalogue catalogue, long stream, long producer) {
        if (producer < 0) {
            return Optional.ofNullable(catalogue.nameOf(Scope.sendersOf(stream), -producer));
        }
        return Optional.ofNullable(catalogue.nameOf(Scope.producersOf(stream), producer))
                .or(() -> Optional.ofNullable(catalogue.nameOf(Scope.restingOf(stream), producer)));
    }

    /**
     * Gives a name another numbering, by removing its lane once all that it holds is synced in the stream. It does nothing, and
     * returns false, unless the name's lane is still {@code serial}, which is 0 for none.
     */
    public boolean restart(Name name, long serial, Numbering.Kind kind, long label, long lastNumber, boolean moves) {
        Catalogue.checkName(name);

        if (serial != 0) {
            whileHeld(serial, this::drain);
            sync.sync();
        }
        return renumber(name, serial, kind, label, lastNumber, moves);
    }

    private void drain(Lane lane) {
        Patience patience = new Patience(store.context().options().lockTimeout());
        boolean goesOn = true;
        while (goesOn && lane.stopped() == 0 && lane.sequenced() < lane.lastStored()) {
            goesOn = writer.tryDrain() > 0 || patience.await();
        }
    }

    private void requireRemoved(long serial) {
        if (lanes.isNamed(serial)) {
            throw new DamagedStoreException(
                    Lane.directoryOf(log.directory(), serial).resolve(LogControl.FILE_NAME),
                    FileHeader.BYTES,
                    "it is marked as deleted, but still has a name");
        }
    }

    public List<ProducerInfo> list() {
        Map<Name, ProducerInfo> producers = new TreeMap<>();
        catalogue
                .list(scope)
                .forEach((name, serial) -> lanes.use(serial, lane -> {
                    long sequenced = lane.sequenced();
                    producers.put(
                            name,
                            new ProducerInfo(
                                    name,
                                    lane.numbering().shown(lane.lastAccepted()),
                                    lane.numbering().shown(sequenced),
                                    lane.countAbove(sequenced),
                                    lane.holder()));
                }));
        for (Name name : catalogue.list(Scope.restingOf(log.serial())).keySet()) {
            Resting resting = restingOf(name);
            if (resting != null) {
                long last = resting.numbering().shown(resting.lastNumber());
                producers.putIfAbsent(name, new ProducerInfo(name, last, last, 0, null));
            }
        }
        forEachNewInbox(inbox -> {
            Inbox.Contents contents = inbox.contentsAfter(0);
            producers.putIfAbsent(
                    inbox.producer(),
                    new ProducerInfo(inbox.producer(), contents.lastNumber(), 0, contents.count(), inbox.holder()));
        });
        return new ArrayList<>(producers.values());
    }

    public boolean remove(Name name) {
        adoptInboxes();
        long group = LetterLanes.groupOf(name);
        if (!exists(name)) {
            return false;
        }
        if (group != LetterLanes.NO_GROUP && catalogue.streamOf(group) != null) {
            throw new IllegalStateException(
                    "A group finds its dead letters by the producer '%s'. It goes by itself once that group is deleted."
                            .formatted(name));
        }
        // Or a power loss could cut entries from the stream that the lane would have sent again.
        sync.sync();
        return forget(name);
    }

    /** Runs {@code action} with the role of this lane, if there is one. Throws if it is open or undrained. */
    protected final void whileSpent(long serial, Runnable action) {
        if (serial == 0) {
            action.run();
            return;
        }
        whileHeld(serial, lane -> {
            Runnable ifSpent = () -> {
                if (!lane.isSpent()) {
                    throw new IllegalStateException(
                            "The lane of %s has entries that are not in the stream yet. Let its writer or a sequencer drain them, then try again."
                                    .formatted(lane.log().description()));
                }
                action.run();
            };
            Inbox inbox = lane.askInbox(Optional::of, Optional.<Inbox>empty()).orElse(null);
            if (inbox == null || !inbox.whileClosed(ifSpent)) {
                ifSpent.run();
            }
        });
    }

    private void whileHeld(long serial, Consumer<Lane> action) {
        lanes.use(serial, lane -> {
            RoleLock.Held role = lane.log().writerRole().take(() -> {}, "Close it there first.");
            try (role) {
                action.accept(lane);
            }
        });
    }
}
