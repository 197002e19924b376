package dev.millrace.internal.audit;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.control.Seats;
import dev.millrace.internal.group.control.StoredSettings;
import dev.millrace.internal.group.inspect.StoredGroup;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;

/** Leaves a damaged group as recovery can use it. Where its files leave a doubt, it delivers an entry again and never skips it. */
final class GroupRepair {
    private final StreamLog log;
    private final Disk disk;
    private final long serial;
    private final Path directory;
    private final Path file;
    private final DamageLog notes;
    private final NavigableSet<Long> lostChunks = new TreeSet<>();

    GroupRepair(StreamLog log, long serial, DamageLog notes) {
        this.log = log;
        this.disk = log.store().disk();
        this.serial = serial;
        this.directory = GroupFiles.directoryOf(log.directory(), serial);
        this.file = directory.resolve(GroupControl.FILE_NAME);
        this.notes = notes;
    }

    void run(Name name, Catalogue names, Findings findings) {
        disk.createDirectory(directory);
        boolean knowsSettings = (!findings.blames(file)
                        && findings.blamedIn(directory, ".rules").isEmpty())
                || replaceControl(name);
        Stream.of(PendingChunk.SUFFIX, PendingChunk.SUCCESSOR_SUFFIX)
                .flatMap(suffix -> findings.blamedIn(directory, suffix).stream())
                .forEach(chunk -> lostChunks.add(rankOf(chunk)));
        findings.blamedIn(directory, ".kept").forEach(disk::delete);
        StoredGroup stored = new StoredGroup(disk, log.directory(), serial, true, DamageLog.IGNORED);
        stored.scan(record -> {
            if (lostChunks.contains(rankOf(record.file())) || (!knowsSettings && record.ordered())) {
                lostChunks.add(rankOf(record.file()));
            } else if (record.kept()
                    && record.ordinal() < log.trimmedBelow()
                    && !stored.hasKept(log.serial(), record)) {
                disk.write(record.file(), record.offset(), Arrays.copyOf(new byte[] {SlotState.DONE}, Long.BYTES));
                notes.report(directory, 0, "the redriven entry %s is not in the copy".formatted(record.id()));
            } else if (record.consumer() != 0
                    && names.nameOf(Scope.consumersOf(serial), record.consumer()) == null
                    && findings.blamesStoreItself()) {
                names.bind(Scope.consumersOf(serial), record.consumer(), Name.of("salvaged-" + record.consumer()));
            }
        });
        for (long rank : lostChunks) {
            disk.delete(directory.resolve(rank + PendingChunk.SUFFIX));
            disk.delete(directory.resolve(rank + PendingChunk.SUCCESSOR_SUFFIX));
        }
        try (MappedRegion region = Objects.requireNonNull(disk.map(file));
                Seats seats = new Seats(log.store(), region, serial)) {
            if (findings.blames(directory.resolve(Seats.FILE_NAME))) {
                seats.reset(Seats.FIRST_OVERFLOW);
            }
            if (!lostChunks.isEmpty()) {
                rewind(new GroupControl(disk, region, true), name);
            }
        }
    }

    private static long rankOf(Path chunk) {
        return Long.parseLong(String.valueOf(chunk.getFileName()).replaceFirst("\\..*", ""));
    }

    private void rewind(GroupControl control, Name name) {
        long from = Math.max(PendingChunk.firstOrdinalOf(lostChunks.first()), log.trimmedBelow());
        long cursor = control.checkpointCursor();
        control.writeCheckpoint(CursorWord.of(CursorWord.epoch(cursor), Math.min(from, CursorWord.ordinal(cursor))));
        notes.report(
                directory,
                0,
                "group '%s' has lost pending records, so it may be given entries from number %d again"
                        .formatted(name, from));
    }

    /** Returns whether the settings could be read. */
    private boolean replaceControl(Name name) {
        UnsafeBuffer head;
        GroupSettings settings;
        try (MappedRegion region = LogRepair.mapWhatIsLeft(disk, file, Seats.GROUP_FILE_BYTES)) {
            GroupControl old = new GroupControl(disk, region, false);
            settings = DamageLog.IGNORED.read(file, old::settings);
            byte[] placed = DamageLog.IGNORED.read(
                    file,
                    () -> GroupControl.newHead(serial, old.startOf(old.checkpointCursor()), old.checkpointCursor()));
            if (placed == null) {
                placed = GroupControl.newHead(serial, new GroupControl.Start(log.trimmedBelow(), StreamId.MIN));
                notes.report(
                        directory,
                        0,
                        "group '%s' has lost its place, so it may be given any entry again".formatted(name));
            }
            head = new UnsafeBuffer(Arrays.copyOf(placed, Seats.GROUP_FILE_BYTES));
        }
        if (settings == null) {
            notes.report(
                    directory,
                    0,
                    "group '%s' has the default settings in the copy, with no order or filter".formatted(name));
        } else {
            StoredSettings.initialise(head, disk, directory, settings);
        }
        disk.replace(file, head.byteArray(), false);
        return settings != null;
    }
}
