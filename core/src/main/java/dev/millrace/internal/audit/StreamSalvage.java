package dev.millrace.internal.audit;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneAudit;
import dev.millrace.internal.append.lane.LetterLanes;
import dev.millrace.internal.append.lane.Resting;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.catalogue.StoredNames;
import dev.millrace.internal.group.inspect.StoredGroup;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.IdMarks;
import dev.millrace.internal.log.inspect.StoredLog;
import dev.millrace.internal.platform.DamageLog;
import dev.millrace.internal.platform.StoreContext;
import dev.millrace.internal.schedule.Shelf;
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

/** Copies one stream: its entries under their IDs, then its groups, its producers and its settings. */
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
    private final Map<Long, Long> sequencedByLane = new HashMap<>();
    private final List<StoredShelf> shelves = new ArrayList<>();
    private long firstOrdinal = Long.MAX_VALUE;

    StreamSalvage(Source source, StoredNames names, Name name, long serial, StreamStore target) {
        this.source = source;
        this.names = names;
        this.name = name;
        this.serial = serial;
        this.directory = source.streamDirectory(serial);
        this.target = target;
        this.damage = findings.of(name);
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
            for (long lane : producers.values()) {
                Long sequenced = log == null || condition.unrecovered() ? null : LaneAudit.sequenced(log, lane, damage);
                boolean trusted = !findings.blames(LaneAudit.fileOf(directory, lane));
                sequencedByLane.put(lane, sequenced != null && trusted ? sequenced : 0);
            }

            for (long shelf : children(Shelf.PREFIX, Scope.shelvesOf(serial), Scope.shelvesOf(serial))
                    .values()) {
                shelves.add(new StoredShelf(source.disk(), directory, shelf, condition.unrecovered(), damage));
            }
            shelves.forEach(StoredShelf::collect);

            MappedStream copy = target.stream(name, StreamSettings.defaults().withMaxEntryBytes(LARGEST_ENTRY_BYTES));
            // Not as recovery would see it: entries beyond a lost page are readable, so they are copied.
            StoredLog stored = new StoredLog(source.disk(), directory, serial, false, damage);
            copyEntries(stored, condition.wordsIntact(), copy, groups);
            groups.forEach(group -> group.copyTo(copy, stored.lastOrdinal(), damage));
            StreamSettings settings = Objects.requireNonNullElse(stored.settings(), StreamSettings.defaults());
            producers.forEach((producer, lane) -> copyLane(producer, lane, settings.laneCapacity(), copy));
            names.list(Scope.restingOf(serial)).forEach((producer, resting) -> {
                Name facts = names.nameOf(Scope.factsOf(resting), 0);
                if (facts != null && !producers.containsKey(producer)) {
                    copy.producer(producer).close();
                    startLaneAfter(producer, Resting.parse(facts).lastNumber());
                    findings.lanes++;
                }
            });
            // After a power loss, a slot can say that its entry went to an ordinal that another has.
            long appendedUpTo =
                    condition.unrecovered() ? Math.min(firstOrdinal - 1, stored.lastOrdinal()) : stored.lastOrdinal();
            StreamWriter keepsThemInOrder = copy.writer();
            try (keepsThemInOrder) {
                shelves.forEach(shelf -> shelf.copyTo(copy, appendedUpTo));
            }
            copy.configure(unused -> settings);
            findings.streams = 1;
        }
        return findings;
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
                    sequencedByLane.merge(origin[0], origin[1], Math::max);
                }
                firstOrdinal = Math.min(firstOrdinal, record.ordinal());
                for (long ticket : EntryTags.varints(record, EntryTags.TICKET)) {
                    shelves.forEach(shelf -> shelf.sawAppended(ticket));
                }
                StreamId id = entry.id();
                groups.forEach(group -> group.see(record.ordinal(), id));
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

    private void copyLane(Name producer, long lane, int capacity, MappedStream copy) {
        long sequenced = sequencedByLane.getOrDefault(lane, 0L);
        NavigableMap<Long, Fields> waiting = new TreeMap<>();
        new StoredLog(source.disk(), Lane.directoryOf(directory, lane), lane, false, damage)
                .scan(true, (record, entry, live) -> {
                    if (live && record.sequence() > sequenced) {
                        waiting.put(record.sequence(), entry.toFields());
                    }
                });
        copy.configure(settings -> settings.withLaneCapacity(Math.max(capacity, waiting.size())));
        copy.producer(producer).close();
        startLaneAfter(producer, sequenced);
        try (StreamProducer resending = copy.producer(producer)) {
            waiting.forEach((entryNumber, fields) ->
                    resending.begin(entryNumber).putAll(fields).commit());
        }
        findings.lanes++;
    }

    private void startLaneAfter(Name producer, long sequenced) {
        try (StoreContext store = StoreContext.open(target.directory(), StoreOptions.defaults(), false)) {
            Catalogue catalogue = new Catalogue(store);
            long stream = Objects.requireNonNull(catalogue.serialOf(Scope.STREAMS, name));
            long lane = Objects.requireNonNull(catalogue.serialOf(Scope.producersOf(stream), producer));
            Path streamDirectory = store.directory().resolve("s" + stream);
            try (StreamLog log = StreamLog.open(store, streamDirectory, stream, () -> "stream", Upkeep.NONE)) {
                LaneAudit.startAfter(Objects.requireNonNull(log), lane, sequenced);
            }
        }
    }
}
