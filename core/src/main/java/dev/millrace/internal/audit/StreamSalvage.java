package dev.millrace.internal.audit;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.internal.append.lane.LetterLanes;
import dev.millrace.internal.append.lane.Resting;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.catalogue.StoredNames;
import dev.millrace.internal.copy.Restoration;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.group.inspect.StoredGroup;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.IdMarks;
import dev.millrace.internal.log.inspect.StoredLog;
import dev.millrace.internal.position.History;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.schedule.StoredQueue;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Copies one stream: its entries under their IDs, then its groups, its producers, its readers and its settings. */
final class StreamSalvage {
    private static final int LARGEST_ENTRY_BYTES = 120 << 20;

    private final Source source;
    private final StoredNames names;
    private final Name name;
    private final long serial;
    private final Path directory;
    private final StreamStore target;
    private final Findings findings = new Findings();
    private final DamageLog damage;
    private final LaneSalvage lanes;
    private final Map<Name, Position.@Nullable Stored> readers = new HashMap<>();
    private final Map<Name, StreamId> readUpTo = new HashMap<>();
    private long identity;
    private long trimmedBelow;
    private long lastOrdinal;
    private @Nullable StoredQueue timers;
    private long firstOrdinal = Long.MAX_VALUE;

    StreamSalvage(Source source, StoredNames names, Name name, long serial, StreamStore target) {
        this.source = source;
        this.names = names;
        this.name = name;
        this.serial = serial;
        this.directory = source.streamDirectory(serial);
        this.target = target;
        this.damage = findings.of(name);
        this.lanes = new LaneSalvage(source, directory, findings, damage);
    }

    Findings run() {
        try (StreamLog log = source.openLog(serial)) {
            Source.Condition condition = source.conditionOf(serial, log, damage);
            List<GroupSalvage> groups = new ArrayList<>();
            children("g", Scope.groupsOf(serial), Scope.groupsOf(serial))
                    .forEach((groupName, group) -> groups.add(new GroupSalvage(
                            groupName,
                            names.list(Scope.consumersOf(group)),
                            new StoredGroup(source.disk(), directory, group, condition.unrecovered(), damage),
                            findings)));
            NavigableMap<Name, Long> producers = children("p", Scope.producersOf(serial), Scope.relaysOf(serial));
            // Before the entries are read: one that is sequenced meanwhile is then in the copy, or still in its lane.
            producers.forEach((producer, lane) -> lanes.read(producer, lane, log, condition.unrecovered()));
            names.list(Scope.restingOf(serial)).forEach((producer, resting) -> {
                Name facts = names.nameOf(Scope.factsOf(resting), 0);
                if (facts != null) {
                    lanes.addResting(producer, Resting.parse(resting, facts));
                }
            });
            identity = log == null ? 0 : log.control().identity();
            trimmedBelow = log == null || !condition.wordsIntact() ? 0 : log.trimmedBelow();
            children(Position.PREFIX, Scope.positionsOf(serial), Scope.positionsOf(serial))
                    .forEach((reader, position) ->
                            readers.put(reader, Position.read(source.disk(), directory, position, damage)));
            timers = damage.read(
                    directory,
                    () -> new StoredQueue(
                            source.disk(),
                            directory,
                            serial,
                            condition.wordsIntact() ? log : null,
                            condition.unrecovered(),
                            damage));
            if (timers != null) {
                timers.check(damage);
                timers.collect();
            }

            MappedStream copy = target.stream(name, StreamSettings.defaults().withMaxEntryBytes(LARGEST_ENTRY_BYTES));
            // Not as recovery would see it: entries beyond a lost page are readable, so they are copied.
            StoredLog stored = new StoredLog(source.disk(), directory, serial, false, damage);
            copyEntries(stored, condition.wordsIntact(), copy, groups);
            groups.forEach(group -> group.copyTo(copy, stored.lastOrdinal(), damage));
            StreamSettings settings = Objects.requireNonNullElse(stored.settings(), StreamSettings.defaults());
            lanes.copyTo(copy, settings.laneCapacity());
            lastOrdinal = stored.lastOrdinal();
            readers.forEach((reader, position) -> {
                boolean sound = position != null && (position.next() <= lastOrdinal + 1 || condition.unrecovered());
                copy.moveReader(reader, sound ? readUpTo.getOrDefault(reader, StreamId.MIN) : StreamId.MIN);
                if (position != null && position.next() < trimmedBelow) {
                    damage.report(
                            directory,
                            0,
                            "reader '%s' had missed %d trimmed entries, of which its copy is not told"
                                    .formatted(reader, trimmedBelow - position.next()));
                }
            });
            // After a power loss, a fate can say that its entry went to an ordinal that another has.
            long appendedUpTo =
                    condition.unrecovered() ? Math.min(firstOrdinal - 1, stored.lastOrdinal()) : stored.lastOrdinal();
            StreamWriter keepsThemInOrder = copy.writer();
            try (keepsThemInOrder) {
                if (timers != null) {
                    timers.forEachOwed(appendedUpTo, entry -> Restoration.reschedule(copy, entry));
                }
            }
            copy.configure(unused -> settings);
            // Its expiry is left behind, or what was rescued could go before anyone had looked at it.
            findings.streams = 1;
        } finally {
            CloseHelper.close(timers);
        }
        return findings;
    }

    /** Once every stream has been copied: puts the stages that write to this one where they were in their inputs. */
    Findings copyStages(List<StreamSalvage> all) {
        Findings left = new Findings();
        lanes.stages().forEach((stage, stored) -> {
            long position = stored.numbering().shown(stored.lastNumber());
            all.stream()
                    .filter(input -> input.identity == stored.numbering().label()
                            && !input.equals(this)
                            && position + 1 >= input.trimmedBelow
                            && position <= input.lastOrdinal)
                    .findAny()
                    .ifPresentOrElse(
                            input -> input.restoreStage(stage, target.stream(name), position),
                            () -> left.of(name)
                                    .report(
                                            directory,
                                            0,
                                            "stage '%s' is left out, because its input is in another store or does not fit it. It had handled entry number %d there"
                                                    .formatted(stage, position)));
        });
        return left;
    }

    private void restoreStage(Name stage, MappedStream output, long position) {
        MappedStream copy = target.stream(name);
        output.moveStage(stage, copy, idOf(position));
        Position.Stored stored = readers.get(stage);
        History history = stored == null ? new History(0, position + 1, 0, 0) : stored.history();
        // A start of 0 lies before all that can be replayed.
        Restoration.setHistory(
                copy,
                stage,
                new History(
                        history.start() < trimmedBelow ? 0 : ordinalInCopy(history.start()),
                        ordinalInCopy(history.replayable()),
                        ordinalInCopy(history.skippedFrom()),
                        ordinalInCopy(history.skippedTo())),
                stored == null ? 0 : ordinalInCopy(stored.kept()));
    }

    private long ordinalInCopy(long ordinal) {
        long[] found = {Math.min(ordinal, 1)};
        if (ordinal > 1) {
            target.stream(name)
                    .reverseRange(idOf(ordinal - 1), StreamId.MIN, 1, entry -> found[0] = entry.ordinal() + 1);
        }
        return found[0];
    }

    private StreamId idOf(long ordinal) {
        StreamId[] id = {StreamId.MIN};
        new StoredLog(source.disk(), directory, serial, false, DamageLog.IGNORED)
                .scan(true, (record, entry, live) -> id[0] = record.ordinal() <= ordinal ? entry.id() : id[0]);
        return id[0];
    }

    private NavigableMap<Name, Long> children(String prefix, Scope scope, Scope alsoNamedIn) {
        NavigableMap<Name, Long> children = names.list(scope);
        for (long child : source.unnamed(directory, prefix, names, scope, alsoNamedIn)) {
            damage.report(directory.resolve(prefix + child), 0, Findings.NO_NAME);
            children.put(standIn(children, child), child);
        }
        return children;
    }

    /** A free name for something whose own is lost. */
    static Name standIn(Map<Name, Long> taken, long serial) {
        StringBuilder name = new StringBuilder("salvaged-").append(serial);
        while (taken.containsKey(Name.of(name.toString()))) {
            name.append('_');
        }
        return Name.of(name.toString());
    }

    private void copyEntries(StoredLog stored, boolean trustWords, MappedStream copy, List<GroupSalvage> groups) {
        NavigableMap<StreamId, Fields> kept = new TreeMap<>();
        groups.forEach(group -> group.collectKept(serial, kept, groups));
        try (StreamWriter writer = copy.writer()) {
            stored.scan(trustWords, (record, entry, live) -> {
                long[] origin = EntryTags.varints(record, EntryTags.ORIGIN);
                if (origin.length > 1) {
                    lanes.sawSequenced(origin[0], origin[1]);
                }
                firstOrdinal = Math.min(firstOrdinal, record.ordinal());
                for (long ticket : EntryTags.varints(record, EntryTags.TICKET)) {
                    if (timers != null) {
                        timers.sawAppended(ticket);
                    }
                }
                StreamId id = entry.id();
                groups.forEach(group -> group.see(record.ordinal(), id));
                readers.forEach((reader, position) -> {
                    if (position != null && record.ordinal() < position.next()) {
                        readUpTo.put(reader, id);
                    }
                });
                if (live) {
                    copyKept(kept.headMap(id, false), writer);
                }
                if (live && id.compareTo(writer.lastId()) > 0) {
                    writer.begin(id).putAll(withPresentName(origin, entry)).commit();
                    findings.entries++;
                } else if (live) {
                    damage.report(
                            directory, record.ordinal(), "entry %s is out of order".formatted(id), writer.lastId());
                }
            });
            copyKept(kept, writer);
        }
        StreamId lastId = IdMarks.max(IdMarks.max(stored.lastId(), stored.maxDeletedId()), copy.lastId());
        copy.setLastId(lastId, Math.max(stored.entriesAdded(), findings.entries), stored.maxDeletedId());
    }

    private void copyKept(Map<StreamId, Fields> kept, StreamWriter writer) {
        kept.forEach((id, fields) -> {
            if (id.compareTo(writer.lastId()) > 0) {
                writer.begin(id).putAll(fields).commit();
                findings.entries++;
            }
        });
        kept.clear();
    }

    /** The copy of a dead letter has only its names to be found by, so its stream's must be the present one. */
    private Fields withPresentName(long[] origin, EntryWindow entry) {
        Fields fields = entry.toFields();
        Long sender = origin.length == 0
                ? null
                : names.streamOf(LetterLanes.groupOf(names.nameOf(Scope.producersOf(serial), origin[0])));
        Name present = sender == null ? null : names.nameOf(Scope.STREAMS, sender);
        if (present == null || DeadLetters.parse(entry) == null) {
            return fields;
        }
        return Fields.ofBytes(IntStream.range(0, fields.size())
                .boxed()
                .flatMap(i -> Stream.of(fields.name(i), i == 0 ? present.toBytes() : fields.value(i)))
                .toList());
    }
}
