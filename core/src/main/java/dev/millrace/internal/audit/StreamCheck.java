package dev.millrace.internal.audit;

import dev.millrace.Field;
import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.internal.append.inbox.Inbox;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.request.KeyMemory;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.catalogue.StoredNames;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.Notes;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.Seats;
import dev.millrace.internal.group.inspect.StoredGroup;
import dev.millrace.internal.index.StreamIndex;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.inspect.StoredLog;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.schedule.StoredQueue;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Checks one stream: its seal, log, keys, lanes and groups. */
final class StreamCheck {
    private final Source source;
    private final StoredNames names;
    private final long serial;
    private final Path directory;
    private final Findings findings = new Findings();
    private final DamageLog damage;
    private final DamageLog notes;
    // By lane. The stream's last entry or batch is left out, since its writer may have died before it told the lane.
    private final Map<Long, Long> sequenced = new HashMap<>();
    private long[] lastOrigin = {};
    private boolean inBatch;
    private boolean unrecovered;

    StreamCheck(Source source, StoredNames names, Name name, long serial) {
        this.source = source;
        this.names = names;
        this.serial = serial;
        this.directory = source.streamDirectory(serial);
        this.damage = findings.of(name);
        this.notes = findings.notesOf(name);
    }

    Findings run() {
        try (StreamLog log = source.openLog(serial)) {
            Source.Condition condition = source.conditionOf(serial, log, damage);
            unrecovered = condition.unrecovered();
            StoredLog stored = new StoredLog(source.disk(), directory, serial, unrecovered, damage);
            stored.scan(condition.wordsIntact(), (record, entry, live) -> noteOrigin(record));
            findings.streams = 1;
            findings.entries = stored.liveEntries();

            // The engine would only stumble over the same damage again.
            StreamLog sound = findings.isSound() ? log : null;
            if (sound != null && unrecovered && !damage.passes(directory, sound::showOnlySoundPrefix)) {
                sound = null;
            }
            if (sound != null) {
                damage.passes(directory, new KeyMemory(sound)::counts);
                new StreamIndex(sound).check(damage, notes);
            }
            Scope[] laneScopes = {Scope.producersOf(serial), Scope.relaysOf(serial)};
            for (Scope scope : laneScopes) {
                for (long lane : names.list(scope).values()) {
                    checkLane(log, lane);
                }
            }
            for (long group : names.list(Scope.groupsOf(serial)).values()) {
                checkGroup(sound, group);
            }
            damage.passes(directory, () -> {
                try (StoredQueue timers = new StoredQueue(
                        source.disk(), directory, serial, condition.wordsIntact() ? log : null, unrecovered, damage)) {
                    timers.check(damage);
                }
            });
            for (Map.Entry<Name, Long> position :
                    names.list(Scope.positionsOf(serial)).entrySet()) {
                checkPosition(sound, position.getKey(), position.getValue());
            }
            source.forEachUnnamedChild(
                    serial, names, (scope, child, files) -> damage.report(files, 0, Findings.NO_NAME));
        }
        return findings;
    }

    private void noteOrigin(NodeCursor record) {
        if (lastOrigin.length > 1 && !inBatch) {
            sequenced.put(lastOrigin[0], lastOrigin[1]);
        }
        lastOrigin = EntryTags.varints(record, EntryTags.ORIGIN);
        inBatch = (record.word() & RecordLayout.MORE) != 0;
    }

    private void checkLane(@Nullable StreamLog log, long lane) {
        findings.lanes++;
        Path laneDirectory = Lane.directoryOf(directory, lane);
        new StoredLog(source.disk(), laneDirectory, lane, unrecovered, damage).scan(true, (record, entry, live) -> {});
        Path file = Lane.fileOf(directory, lane);
        try (Lane opened = log == null ? null : damage.read(file, () -> Lane.open(log, lane, () -> "a lane"))) {
            if (opened != null && !unrecovered && opened.sequenced() < sequenced.getOrDefault(lane, 0L)) {
                damage.report(file, FileHeader.BYTES, "it would send entries that the stream has already");
            }
            if (opened != null) {
                Inbox.use(opened.log().store(), opened.inboxFile(), damage, inbox -> inbox.check(damage));
            }
        }
    }

    private void checkPosition(@Nullable StreamLog log, Name reader, long position) {
        Path files = Position.directoryOf(directory, position);
        String error =
                Position.isArchive(reader) ? new Notes(source.disk(), files, Notes.Kind.ERROR).readText(0) : null;
        if (error != null) {
            notes.report(files, 0, "its archive reports: " + Name.of(error));
        }
        Long next = Position.nextOf(source.disk(), directory, position, damage);
        // Recovery sets back one whose entries were cut.
        if (next != null && (next < 1 || (log != null && !unrecovered && next > log.lastOrdinal() + 1))) {
            damage.report(
                    Position.fileOf(directory, position),
                    FileHeader.BYTES,
                    "a reader's position is outside its stream");
        }
    }

    private void checkGroup(@Nullable StreamLog log, long groupSerial) {
        findings.groups++;
        Path groupDirectory = GroupFiles.directoryOf(directory, groupSerial);
        if (names.list(Scope.consumersOf(groupSerial)).values().stream()
                .anyMatch(seat -> seat >= Seats.FIRST_OVERFLOW)) {
            CloseHelper.close(
                    damage.map(FileHeader.SEATS, source.disk(), groupDirectory.resolve(Seats.FILE_NAME), groupSerial));
        }
        StoredGroup group = new StoredGroup(source.disk(), directory, groupSerial, unrecovered, damage);
        if (log == null) {
            group.scan(pending -> findings.pending++);
            return;
        }
        try (LogCursor cursor = log.borrowCursor()) {
            damage.passes(directory, () -> {
                group.scan(pending -> {
                    checkPending(log, cursor, group, pending);
                    checkKept(group, log, pending);
                });
                group.checkGates();
                // Recovery sets back a cursor whose entries were cut.
                if (!unrecovered) {
                    group.requireCursorWithin(log.lastOrdinal());
                }
            });
        }
    }

    private void checkPending(StreamLog log, LogCursor cursor, StoredGroup group, StoredGroup.Pending pending) {
        findings.pending += pending.waiting() ? 0 : 1;
        GroupSettings settings = group.settings();
        Field key = settings == null || pending.gate() == Gates.NONE
                ? null
                : settings.orderBy().orElse(null);
        if (cursor.loadLive(pending.ordinal())) {
            if (!cursor.view().id().equals(pending.id())) {
                damage.report(pending.file(), pending.offset(), "a pending record does not have its entry's ID");
            } else if (key != null && pending.gate() != Gates.of(cursor.view(), key)) {
                damage.report(pending.file(), pending.offset(), "a pending record is in another key's line");
            }
        } else if (!unrecovered && pending.ordinal() > log.lastOrdinal()) {
            damage.report(pending.file(), pending.offset(), "a pending record is beyond the end of the stream");
        }
    }

    private void checkKept(StoredGroup group, StreamLog log, StoredGroup.Pending pending) {
        if (pending.kept()
                && !unrecovered
                && pending.ordinal() < log.trimmedBelow()
                && !group.hasKept(serial, pending)) {
            damage.report(
                    pending.file().resolveSibling(""),
                    pending.ordinal(),
                    "the entry of a redriven record is not in the segment that was kept for it");
        }
    }
}
