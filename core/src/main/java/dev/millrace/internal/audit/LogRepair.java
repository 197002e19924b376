package dev.millrace.internal.audit;

import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Checkpoint;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.inspect.StoredLog;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** Writes a damaged log again, with a checkpoint in its first segment, so that recovery indexes it and sees every tag. */
final class LogRepair {
    private final StoreContext store;
    private final Disk disk;
    private final Path directory;
    private final Path file;
    private final long serial;
    private final DamageLog notes;

    LogRepair(StoreContext store, Path directory, long serial, DamageLog notes) {
        this.store = store;
        this.disk = store.disk();
        this.directory = directory;
        this.file = directory.resolve(LogControl.FILE_NAME);
        this.serial = serial;
        this.notes = notes;
    }

    /** Returns whether there was anything to repair. */
    boolean run(Findings findings, boolean isLane) {
        boolean trustsWords = !findings.blames(file);
        // Not as recovery would see it, which cuts sound entries off behind a torn one that was never synced.
        long[] holes = {0};
        long[] last = {0};
        new StoredLog(disk, directory, serial, false, DamageLog.IGNORED)
                .onlyProven()
                .scan(trustsWords, (record, entry, live) -> {
                    holes[0] += last[0] == 0 || record.ordinal() == last[0] + 1 ? 0 : 1;
                    last[0] = record.ordinal();
                });
        if (trustsWords
                && holes[0] == 0
                && findings.blamedIn(directory, Segment.SUFFIX).isEmpty()) {
            return false;
        }
        disk.createDirectory(directory);
        try (MappedRegion region = mapWhatIsLeft(disk, file, MappedRegion.PAGE_BYTES)) {
            rewrite(new LogControl(region, () -> "a log"), trustsWords, isLane);
        }
        return true;
    }

    /** Gives a file this length, whatever has become of it. Its twin records have checksums of their own. */
    static MappedRegion mapWhatIsLeft(Disk disk, Path file, int length) {
        disk.replace(
                file,
                Arrays.copyOf(Objects.requireNonNullElse(disk.read(file, 0, length), new byte[0]), length),
                false);
        return Objects.requireNonNull(disk.map(file));
    }

    private void rewrite(LogControl old, boolean trustsWords, boolean isLane) {
        Checkpoint synced = DamageLog.IGNORED.read(file, old.checkpoints()::latest);
        long trimmedBelow = trustsWords ? old.trimmedBelow() : synced == null ? 1 : synced.trimmedBelow();
        long firstRank = trustsWords && !isLane ? old.firstSegment() : 0;
        Path staged = directory.resolve(Disk.TEMPORARY_PREFIX + "log");
        disk.createDirectory(staged);
        StoredLog stored = new StoredLog(disk, directory, serial, false, DamageLog.IGNORED).onlyProven();
        try (RecordCopier copy = new RecordCopier(disk, staged, serial, firstRank, isLane, notes);
                MappedRegion region = disk.map(newControl(old, trustsWords && !isLane, isLane, staged))) {
            copy.expect(trustsWords ? old.firstLive() : synced == null ? Long.MAX_VALUE : trimmedBelow);
            stored.scan(
                    trustsWords,
                    (record, entry, live) ->
                            copy.add(record, stored.lastId(), !live && record.ordinal() >= trimmedBelow));
            long syncedOrdinal = synced == null ? stored.lastOrdinal() : synced.ordinal();
            StreamId syncedId = synced == null ? stored.lastId() : synced.id();
            copy.finish(
                    Math.max(syncedOrdinal, stored.lastOrdinal()),
                    syncedOrdinal > stored.lastOrdinal() ? syncedId : stored.lastId());

            LogControl control = new LogControl(Objects.requireNonNull(region), () -> "a log");
            control.markRecovered(0);
            if (!isLane) {
                Optional.ofNullable(DamageLog.IGNORED.read(file, old::idMarks)).ifPresent(control::write);
                control.setOrderedFromSegment(copy.orderedFrom());
                control.checkpoints()
                        .write(new Checkpoint(firstRank, 0, syncedOrdinal, syncedId, 0, 0, trimmedBelow, firstRank));
                control.catchUpWithCheckpoint();
            }
        }
        disk.list(directory).stream()
                .filter(name -> name.endsWith(Segment.SUFFIX))
                .forEach(name -> disk.delete(directory.resolve(name)));
        disk.list(staged).forEach(name -> disk.rename(staged.resolve(name), directory.resolve(name)));
        disk.delete(staged);
    }

    private Path newControl(LogControl old, boolean keepsWords, boolean isLane, Path staged) {
        DamageLog losses = isLane ? DamageLog.IGNORED : notes;
        StreamSettings settings = DamageLog.IGNORED.read(file, old::settings);
        long identity = old.identity();
        if (!FileHeader.STREAM.vouchesFor(old.region().buffer(), serial, identity)) {
            identity = StreamLog.identityFrom(ThreadLocalRandom.current().nextLong());
            losses.report(file, 0, "the copy has a new identity, so its stages must be moved");
        }
        if (settings == null) {
            losses.report(file, 0, "the copy has the default settings");
        }
        byte[] page = LogControl.newFile(
                store, serial, Objects.requireNonNullElseGet(settings, StreamSettings::defaults), identity);
        if (keepsWords) {
            old.copyWordsTo(page);
        } else {
            losses.report(file, 0, "the copy has no expiry and no counts, and may have entries that were trimmed");
        }
        disk.replace(staged.resolve(LogControl.FILE_NAME), page, false);
        return staged.resolve(LogControl.FILE_NAME);
    }
}
