package dev.millrace.internal.store.stream;

import dev.millrace.DamagedStoreException;
import dev.millrace.Holdback;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamProducer;
import dev.millrace.internal.append.Backlog;
import dev.millrace.internal.append.Inlet;
import dev.millrace.internal.append.Relay;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.append.Timetable;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.Lanes;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.append.request.KeyMemory;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.durability.StreamOpening;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.group.outbox.Outbox;
import dev.millrace.internal.index.StreamIndex;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.inspect.NodeCensus;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.position.Positions;
import dev.millrace.internal.schedule.DueEntries;
import dev.millrace.internal.schedule.TimerQueue;
import dev.millrace.internal.threads.ChoreQueue;
import dev.millrace.internal.threads.Independent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One stream while this process has it mapped. Each handle and each call holds a reference. Thread-safe. */
public final class OpenStream extends RefCounted implements Inlet, Upkeep, Outbox.Destination {
    private final StoreParts store;
    private final StreamLog log;
    private final Lanes lanes;
    private final TimerQueue timers;
    private final Groups groups;
    private final Positions positions;

    private final KeyMemory keys;
    private final StreamIndex index;
    private final NodeCensus nodes;
    private final StreamSync sync;
    private final StreamOpening opening;
    private final SharedWriter sharedWriter;
    private final Relay relay;
    private final Engine.OfStream engine;
    private final Reserve reserve;
    private final Schedules schedules;
    private final StreamUpkeep upkeep;
    private final ChoreQueue.Chore tidying;
    private volatile boolean opened;

    private OpenStream(StoreParts store, Set<StreamUpkeep> supervised, long serial, Supplier<String> description) {
        Path directory = store.directories().of(serial);
        StreamLog mapped = StreamLog.open(store.context(), directory, serial, description, this);
        if (mapped == null) {
            throw Failures.missing(directory.resolve(LogControl.FILE_NAME));
        }
        this.store = store;
        log = mapped;

        lanes = new Lanes(log, store.catalogue());
        timers = new TimerQueue(log);
        groups = new Groups(log, store.catalogue());
        positions = new Positions(log, store.catalogue());
        keys = new KeyMemory(log);
        index = new StreamIndex(log);
        nodes = new NodeCensus(log);
        StreamParts parts = new StreamParts(log, lanes, timers, groups, positions, keys, index);
        sync = new StreamSync(parts, store.catalogue());
        opening = new StreamOpening(parts, sync);
        sharedWriter = new SharedWriter(this);
        relay = new Relay(this, sharedWriter);

        reserve = new Reserve(store, parts, this);
        schedules = new Schedules(store, parts, sharedWriter, this);
        engine = store.engine().open(parts, sync, sharedWriter, relay, schedules);
        upkeep = new StreamUpkeep(store, supervised, parts, sync, relay, reserve, engine, this);
        tidying = store.context().slowChores().chore(this, upkeep::tidyIfWorthIt);
    }

    static OpenStream open(StoreParts store, Set<StreamUpkeep> supervised, long serial, Supplier<String> description) {
        OpenStream stream = new OpenStream(store, supervised, serial, description);
        try {
            stream.opening.open();
        } catch (RuntimeException | Error e) {
            stream.close();
            throw e;
        }
        stream.opened = true;

        return stream;
    }

    @Override
    public void requestTidying() {
        if (opened) {
            tidying.request();
        }
    }

    @Override
    public boolean drain() {
        boolean any = false;
        while (sharedWriter.tryDrain() > 0) {
            any = true;
        }
        return any;
    }

    @Override
    public void syncNow() {
        sync.sync();
    }

    @Override
    public boolean isDeleted() {
        return log.isDeleted();
    }

    @Override
    public StreamLog log() {
        return log;
    }

    @Override
    public Lanes lanes() {
        return lanes;
    }

    @Override
    public KeyMemory keys() {
        return keys;
    }

    @Override
    public Backlog newBacklog(boolean forWriter) {
        return new StreamBacklog(groups, positions, forWriter);
    }

    @Override
    public RefCounted owner() {
        return this;
    }

    public StreamIndex index() {
        return index;
    }

    NodeCensus nodes() {
        return nodes;
    }

    public Groups groups() {
        return groups;
    }

    public Engine.OfStream engine() {
        return engine;
    }

    public Positions positions() {
        return positions;
    }

    @Override
    public Optional<Name> producerName(long producer) {
        return producers().nameOf(producer);
    }

    public Producers producers() {
        return engine.producers();
    }

    public Schedules schedules() {
        return schedules;
    }

    @Override
    public Timetable newTimetable() {
        return new DueEntries(timers);
    }

    @Override
    public long nextDueMillis() {
        return timers.notBeforeMillis();
    }

    public Holdbacks holdbacks() {
        return new Holdbacks(store, log, groups, positions);
    }

    @Override
    public @Nullable Holdback pastBound() {
        try {
            return Holdbacks.isPossible(log, positions) ? holdbacks().check() : null;
        } catch (DamagedStoreException syncingReportsIt) {
            // A reader's or a group's damage must not fail appends.
            return null;
        }
    }

    public Reserve reserve() {
        return reserve;
    }

    public StreamSync sync() {
        return sync;
    }

    public SharedWriter sharedWriter() {
        return sharedWriter;
    }

    public StreamUpkeep upkeep() {
        return upkeep;
    }

    @Override
    public StreamProducer producer(Name name) {
        return producers().open(producers().ownName(name), Producers.PRESENT_NUMBERING, this);
    }

    @Override
    public void adoptInboxes() {
        producers().adoptInboxes();
    }

    @Override
    public void addRelayLane() {
        store.directories()
                .createChild(
                        log,
                        Scope.relaysOf(log.serial()),
                        serial -> Name.of(serial.toString()),
                        serial -> Lane.create(log, serial, new Numbering(Numbering.Kind.RELAY, serial, 0), 0, 0));
    }

    @Override
    public void makeRoom() {
        try {
            Independent.run(upkeep::setLatestAside, sync::sync);
        } finally {
            sync.packGroups(true);
            groups.unmap(false);
        }
    }

    @Override
    protected void free() {
        upkeep.stopSupervising();
        try (log;
                index;
                lanes;
                timers;
                groups;
                positions) {
            if (opened) {
                opening.close();
            }
        } catch (RuntimeException e) {
            store.unsynced().add(log.serial());
            // Whoever dropped the last reference was not asking for a sync. A store's close has thrown any damage
            // itself.
            if (Files.exists(log.directory())
                    && !(e instanceof MillraceException failure
                            && (failure.reason() == MillraceException.Reason.DELETED
                                    || (failure instanceof DamagedStoreException
                                            && store.context().isClosed())))) {
                store.context().options().errorHandler().onError(e);
            }
        }
    }
}
