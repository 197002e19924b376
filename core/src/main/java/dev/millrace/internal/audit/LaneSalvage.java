package dev.millrace.internal.audit;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneAudit;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.append.lane.Resting;
import dev.millrace.internal.copy.Restoration;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.inspect.StoredLog;
import dev.millrace.internal.offheap.RecordLayout;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Carries a stream's producers over, with the entries that wait in their lanes. */
final class LaneSalvage {
    private record Stored(long serial, Numbering numbering) {}

    private record Waiting(Fields fields, boolean batchGoesOn) {}

    private final Source source;
    private final Path directory;
    private final Findings findings;
    private final DamageLog damage;
    private final Map<Name, Stored> lanes = new TreeMap<>();
    private final Map<Name, Resting> withoutLanes = new TreeMap<>();
    private final Map<Long, Long> sequencedByLane = new HashMap<>();
    private final Map<Name, Resting> stages = new TreeMap<>();

    LaneSalvage(Source source, Path directory, Findings findings, DamageLog damage) {
        this.source = source;
        this.directory = directory;
        this.findings = findings;
        this.damage = damage;
    }

    void read(Name name, long lane, @Nullable StreamLog log, boolean unrecovered) {
        Long sequenced = log == null ? null : LaneAudit.sequenced(log, lane, unrecovered, damage);
        sawSequenced(lane, sequenced == null || findings.blames(LaneAudit.fileOf(directory, lane)) ? 0 : sequenced);
        Numbering numbering = log == null ? null : LaneAudit.numberingOf(log, lane);
        lanes.put(
                name,
                new Stored(lane, numbering == null ? new Numbering(Numbering.Kind.PRODUCER, lane, 0) : numbering));
    }

    /** After its lane, if it has one. */
    void addResting(Name name, Resting resting) {
        Stored lane = lanes.get(name);
        if (lane == null) {
            withoutLanes.put(name, resting);
        } else {
            lanes.put(name, new Stored(lane.serial, resting.numbering()));
            sawSequenced(lane.serial, resting.lastNumber());
        }
    }

    void sawSequenced(long lane, long number) {
        sequencedByLane.merge(lane, number, Math::max);
    }

    void copyTo(MappedStream copy, int capacity) {
        lanes.forEach((name, lane) -> {
            long sequenced = sequencedByLane.getOrDefault(lane.serial, 0L);
            NavigableMap<Long, Waiting> waiting = new TreeMap<>();
            new StoredLog(source.disk(), Lane.directoryOf(directory, lane.serial), lane.serial, false, damage)
                    .scan(true, (record, entry, live) -> {
                        if (live && record.sequence() > sequenced) {
                            waiting.put(
                                    record.sequence(),
                                    new Waiting(entry.toFields(), (record.word() & RecordLayout.MORE) != 0));
                        }
                    });
            copy.configure(settings -> settings.withLaneCapacity(Math.max(capacity, waiting.size())));
            copy(copy, name, new Resting(lane.numbering, sequenced, StreamId.MIN), waiting);
        });
        withoutLanes.forEach((name, resting) -> copy(copy, name, resting, new TreeMap<>()));
    }

    private void copy(MappedStream copy, Name name, Resting stored, NavigableMap<Long, Waiting> waiting) {
        Numbering numbering = stored.numbering();
        findings.lanes++;
        if (numbering.isStage()) {
            // Its numbers are ordinals, which the copy of its input does not keep.
            waiting.forEach((number, entry) -> {
                if (!numbering.isPosition(number)) {
                    copy.append(entry.fields);
                    findings.entries++;
                }
            });
            stages.put(name, waiting.isEmpty() ? stored : new Resting(numbering, waiting.lastKey(), StreamId.MIN));
            return;
        }
        Restoration.startProducer(copy, name, numbering.label(), stored.lastNumber());
        try (StreamProducer resending = copy.producer(name)) {
            boolean inBatch = false;
            for (long number : waiting.keySet()) {
                Waiting entry = Objects.requireNonNull(waiting.get(number));
                if (!inBatch) {
                    resending.beginBatch();
                }
                resending.begin(number).putAll(entry.fields).commit();
                inBatch = entry.batchGoesOn && number < waiting.lastKey();
                if (!inBatch) {
                    resending.commitBatch();
                }
            }
        }
    }

    /** After {@link #copyTo}: the stages, each with the number that its copied outputs reach. */
    Map<Name, Resting> stages() {
        return stages;
    }
}
