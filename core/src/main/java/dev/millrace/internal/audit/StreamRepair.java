package dev.millrace.internal.audit;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.internal.append.inbox.Inbox;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.append.lane.Resting;
import dev.millrace.internal.append.request.KeyMemory;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.durability.Seal;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.index.StreamIndex;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.log.inspect.StoredLog;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.schedule.QueueWords;
import dev.millrace.internal.schedule.StoredQueue;
import dev.millrace.internal.stage.StageJournal;
import dev.millrace.internal.store.handle.StreamHandle;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/** Repairs what is damaged of one stream in a salvaged store. Its methods are called in the order that they have here. */
final class StreamRepair implements AutoCloseable {
    /** A producer as the stream's last entry from it has it. */
    private record Sent(Numbering numbering, long number) {}

    private final StoreContext store;
    private final Catalogue names;
    private final Name name;
    private final long serial;
    private final Path directory;
    private final Findings findings;
    private final DamageLog notes;

    // By lane or, for those of a cluster, by minus their number there.
    private final Map<Long, Sent> lastSent = new HashMap<>();
    private final Map<Name, Long> stagesInputs = new HashMap<>();
    private final LongHashSet appendedTickets = new LongHashSet();
    private long identity;
    private long syncedOrdinal;
    private @Nullable StoredQueue damagedTimers;

    StreamRepair(StoreContext store, Catalogue names, Name name, long serial, Findings findings) {
        this.store = store;
        this.names = names;
        this.name = name;
        this.serial = serial;
        this.directory = store.directory().resolve("s" + serial);
        this.findings = findings;
        this.notes = findings.notesOf(name);
    }

    void run(boolean clustered) {
        boolean damaged =
                new LogRepair(store, directory, serial, notes).run(findings, false) || findings.blames(directory);
        try (StreamLog log = openLog()) {
            identity = log.control().identity();
            syncedOrdinal = log.control().checkpoints().latest().ordinal();
            if (!findings.blamedIn(directory, ".timers").isEmpty()) {
                setTimersAside(log);
            }
            if (damaged || clustered) {
                store.disk().delete(directory.resolve(Seal.FILE_NAME));
                new StoredLog(store.disk(), directory, serial, !damaged, DamageLog.IGNORED)
                        .scan(true, (record, entry, live) -> see(record));
            }
            if (damaged && !new KeyMemory(log).repair()) {
                notes.report(directory, 0, "the idempotency keys of trimmed entries are not in the copy");
            }
            try (StreamIndex index = new StreamIndex(log)) {
                if (index.repair(notes)) {
                    store.disk().delete(directory.resolve(Seal.FILE_NAME));
                }
            }
            names.list(Scope.restingOf(serial))
                    .keySet()
                    .forEach(producer -> Optional.ofNullable(Resting.find(names, serial, producer))
                            .ifPresent(resting -> stagesInputs.put(
                                    producer, resting.numbering().label())));
            names.list(Scope.producersOf(serial))
                    .forEach((producer, lane) -> repairLane(log, producer, lane, clustered));
            names.list(Scope.relaysOf(serial)).forEach((relay, lane) -> repairLane(log, relay, lane, clustered));
            names.list(Scope.groupsOf(serial)).forEach((groupName, group) -> {
                Path files = GroupFiles.directoryOf(directory, group);
                new GroupRepair(log, group, notes).run(groupName, names, findings);
                if (clustered
                        && !DamageLog.IGNORED.passes(files, () -> new Shares(store.disk(), files, group).close())) {
                    Shares.create(store.disk(), files, group, 0);
                }
            });
        }
    }

    private StreamLog openLog() {
        return Objects.requireNonNull(
                StreamLog.open(store, directory, serial, () -> "stream '" + name + "'", Upkeep.NONE));
    }

    /** The pages stay mapped, until what they owe has been scheduled afresh. */
    private void setTimersAside(StreamLog log) {
        damagedTimers = new StoredQueue(store.disk(), directory, serial, log, false, DamageLog.IGNORED);
        store.disk().list(directory).stream()
                .filter(file -> file.endsWith(".timers"))
                .forEach(file -> store.disk().delete(directory.resolve(file)));
        new QueueWords(log.control().region().buffer()).clear();
    }

    private void see(NodeCursor record) {
        Origin origin = new Origin();
        if (origin.read(record)) {
            Numbering.Kind kind = origin.isStage() ? Numbering.Kind.STAGE : Numbering.Kind.PRODUCER;
            lastSent.put(
                    origin.producer() < 0 ? origin.producer() : EntryTags.varints(record, EntryTags.ORIGIN)[0],
                    new Sent(new Numbering(kind, origin.producer(), origin.numbering()), origin.number()));
        }
        if (damagedTimers != null) {
            Arrays.stream(EntryTags.varints(record, EntryTags.TICKET)).forEach(appendedTickets::add);
        }
    }

    private void repairLane(StreamLog log, Name producer, long lane, boolean clustered) {
        if (new LogRepair(store, Lane.directoryOf(directory, lane), lane, notes).run(findings, true)) {
            store.disk().delete(directory.resolve(Seal.FILE_NAME));
        }
        repairInbox(producer, Lane.inboxOf(directory, lane));
        Path file = Lane.fileOf(directory, lane);
        try (Lane old = DamageLog.IGNORED.read(file, () -> Lane.open(log, lane, () -> "a lane"))) {
            boolean sound = old != null && !findings.blames(file);
            Resting resting = Resting.find(names, serial, producer);
            Sent sent = lastSent.get(old != null && clustered ? old.numbering().producer() : lane);
            boolean stopped = old != null && sound && old.stopped() != 0;
            Numbering.Kind kind =
                    names.nameOf(Scope.relaysOf(serial), lane) != null ? Numbering.Kind.RELAY : Numbering.Kind.PRODUCER;
            Numbering numbering =
                    old != null && !(stopped && sent != null && !old.numbering().isStage())
                            ? old.numbering()
                            : resting != null
                                    ? resting.numbering()
                                    : sent != null && kind != Numbering.Kind.RELAY
                                            ? sent.numbering
                                            : new Numbering(kind, lane, 0);
            stagesInputs.put(producer, numbering.label());
            if (sound && !clustered) {
                return;
            }
            long number = Math.max(
                    old != null && sound && !stopped ? old.durable() : resting != null ? resting.lastNumber() : 0,
                    sent != null && (numbering.isStage() || sent.numbering.label() == numbering.label())
                            ? sent.number
                            : 0);
            Numbering own = new Numbering(numbering.kind(), clustered ? lane : numbering.producer(), numbering.label());
            store.disk().delete(file);
            if (stopped) {
                Lane.create(log, lane, own, 0, number);
            } else {
                Lane.createFile(log, lane, own, 0, number);
            }
            if (!sound) {
                notes.report(
                        file,
                        0,
                        "producer '%s' goes on after number %d, the last that the stream shows"
                                .formatted(producer, own.shown(number)));
            }
        }
    }

    /** In a copy, an inbox ends at its first record that is not sound. Its producer makes another if there is none. */
    private void repairInbox(Name producer, Path file) {
        if (findings.blames(file)) {
            try (Inbox inbox = DamageLog.IGNORED.read(file, () -> Inbox.open(store, file))) {
                if (inbox == null) {
                    store.disk().delete(file);
                }
            }
            notes.report(file, 0, "producer '%s' goes on after its last sound entry".formatted(producer));
        }
    }

    /** A stage's true place is in its output, so its position here need only hold nothing back that it has yet to read. */
    void repairPositions(List<StreamRepair> all) {
        names.list(Scope.positionsOf(serial)).forEach((reader, position) -> {
            if (findings.blames(Position.directoryOf(directory, position))) {
                long output = outputOf(reader, all);
                try (StreamLog log = openLog()) {
                    // Under a plain name, or an archive would pass over the removed entries that are kept for it.
                    Position.create(
                            log,
                            position,
                            Name.of("plain"),
                            output,
                            output == 0 && !Position.isArchive(reader) ? log.trimmedBelow() : 1);
                }
                notes.report(
                        Position.directoryOf(directory, position),
                        0,
                        (output == 0
                                        ? "reader '%s' starts again from the first entry"
                                        : "stage '%s' has forgotten its moves and its snapshot")
                                .formatted(reader));
            }
        });
    }

    /** The identity of the output or the journal of the stage that has this name here; 0 if it is no stage. */
    private long outputOf(Name reader, List<StreamRepair> all) {
        return Stream.concat(
                        all.stream().filter(output -> output.stagesInputs.getOrDefault(reader, 0L) == identity),
                        all.stream().filter(journal -> journal.name.equals(StageJournal.nameOf(reader))))
                .mapToLong(other -> other.identity)
                .findFirst()
                .orElse(0);
    }

    /** Once the copy has been recovered. */
    void finish(StreamStore copy) {
        copy.findStream(name)
                .ifPresent(stream -> ((StreamHandle) stream).ref().change(open -> {
                    if (damagedTimers != null) {
                        damagedTimers.copyTo(open.schedules().enlisted(), syncedOrdinal, appendedTickets);
                    }
                    // Those that ran on other machines. A stage's entries do not name its input, so it must be moved.
                    names.list(Scope.sendersOf(serial))
                            .forEach((sender, number) -> Optional.ofNullable(lastSent.get(-number))
                                    .ifPresent(sent -> open.producers()
                                            .restart(
                                                    sender,
                                                    0,
                                                    sent.numbering.kind(),
                                                    sent.numbering.label(),
                                                    sent.number,
                                                    true)));
                    return true;
                }));
    }

    @Override
    public void close() {
        CloseHelper.close(damagedTimers);
    }
}
