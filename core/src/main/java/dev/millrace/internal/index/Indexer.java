package dev.millrace.internal.index;

import dev.millrace.DamagedStoreException;
import dev.millrace.Field;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.threads.ChoreQueue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one stream's index up, a step at a time, on the store's indexing thread. Each step follows from the files alone, so any
 * process can take the next one.
 *
 * <p>It does not wait for a sync, or its lag would be a whole sync interval. Recovery deletes the runs that reach past its cut.
 */
public final class Indexer {
    // A run is made of this many new entries at once, and of the smaller number at the next sweep.
    private static final int BUSY_ENTRIES = 1 << 14;
    private static final int QUIET_ENTRIES = 1 << 10;
    // This many runs of one size are merged.
    private static final int FAN_IN = 4;
    private static final long POLL_NS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final int POLLS_BEFORE_REST = 250;
    // A posting, its share of a check, and a little for the header.
    private static final int BYTES_PER_ENTRY = 9;

    private final StreamIndex index;
    private final StreamLog log;
    private final Disk disk;
    private final IndexWords words;
    private final ChoreQueue chores;
    private final ChoreQueue.Chore chore;
    private volatile boolean isSweep;
    private volatile long clearedSettings = -1;

    // The rest are the indexing thread's own.
    private @Nullable RunBuilder builder;
    private @Nullable Heads heads;
    private long ownVersion = -1;
    private long lastEnd;
    private int pollsLeft;
    private boolean hasMore;

    /** It works only while {@code owner} is open. */
    public Indexer(StreamIndex index, RefCounted owner) {
        this.index = index;
        this.log = index.log();
        this.disk = log.store().disk();
        this.words = new IndexWords(log);
        this.chores = log.store().indexChores();
        this.chore = chores.chore(owner, this::run);
    }

    /** For the syncer: at each new segment, and with {@code sweeps} every second. */
    public void request(boolean sweeps) {
        if (!log.store().isReadOnly()
                && (StreamIndex.isOn(log.settings())
                        || (words.indexVersion() != 0
                                && clearedSettings != log.control().settingsVersion()))) {
            if (sweeps) {
                isSweep = true;
            }
            chore.request();
            chores.wake();
        }
    }

    private boolean run() {
        boolean sweeps = isSweep;
        isSweep = false;
        hasMore = false;
        pollsLeft--;
        try {
            long end = log.lastOrdinal() + 1;
            if (sweeps || end - lastEnd >= BUSY_ENTRIES || lastEnd == 0) {
                words.indexLock(log).tryRun(() -> step(end, sweeps));
                lastEnd = hasMore ? 0 : end;
            }
        } catch (RuntimeException e) {
            pollsLeft = 0;
            heads = null;
            log.requireNotDeleted();
            throw e;
        }
        if (hasMore && sweeps) {
            isSweep = true;
        }
        if (hasMore || pollsLeft > 0) {
            chores.runAgainWithin(hasMore ? 0 : POLL_NS);
            return true;
        }
        builder = null;
        return false;
    }

    private void step(long end, boolean sweeps) {
        long settingsVersion = log.control().settingsVersion();
        List<Field> fields = StreamIndex.fieldsOf(log.settings());
        if (words.indexVersion() != ownVersion) {
            // Someone else has been at work, and may have died there.
            heads = null;
            RankedFiles.deleteTemporary(disk, Runs.directoryOf(log));
            deleteUnused(fields);
        } else if (settingsVersion != clearedSettings) {
            deleteUnused(fields);
        }
        clearedSettings = settingsVersion;
        ownVersion = words.indexVersion();
        long least = sweeps ? QUIET_ENTRIES : BUSY_ENTRIES;
        for (Field field : fields) {
            hasMore |= dropTrimmed(field) || extend(field, end, least);
        }
        keepHeads(end, least, sweeps);
    }

    /** The runs of fields that are no longer indexed, those that a wider one covers, and those with a damaged header. */
    private void deleteUnused(List<Field> fields) {
        List<Long> wanted = fields.stream().map(Key::hashOf).toList();
        boolean any = log.settings().keepLatest().isEmpty() && disk.delete(index.headsFile());
        try (Runs runs = Runs.list(log, null, DamageLog.IGNORED)) {
            for (Run.Range range : Runs.rangesOf(log)) {
                Run used =
                        wanted.contains(range.field()) ? runs.of(range.field()).get(range.first()) : null;
                if (used == null || !used.range().equals(range)) {
                    any |= disk.delete(Runs.directoryOf(log).resolve(range.fileName()));
                }
            }
        }
        if (any) {
            changed();
        }
    }

    /** Deletes the runs that hold nothing, and rewrites one that is a quarter trimmed. Returns whether it did either. */
    private boolean dropTrimmed(Field field) {
        long floor = index.floorOf(field);
        try (Runs runs = index.pinRuns()) {
            List<Run> dead = runs.of(Key.hashOf(field)).headMap(floor).values().stream()
                    .filter(run -> floor - run.range().first() > run.range().span() / FAN_IN)
                    .toList();
            boolean any = false;
            for (Run run : dead) {
                any |= run.range().end() <= floor ? delete(List.of(run)) : merge(runs, List.of(run), floor);
            }
            return any;
        }
    }

    /** Makes a run for the first gap, or for the new entries, and merges it. Returns whether more is left to do. */
    private boolean extend(Field field, long end, long least) {
        long hash = Key.hashOf(field);
        long floor = index.floorOf(field);
        long first = floor;
        long limit = end;
        boolean isGap = false;
        try (Runs runs = index.pinRuns()) {
            for (Run run : runs.of(hash).values()) {
                if (run.range().first() > first) {
                    limit = run.range().first();
                    isGap = true;
                    break;
                }
                first = Math.max(first, run.range().end());
            }
        }
        Run.Range range = new Run.Range(hash, first, Math.min(limit, first + RunBuilder.MOST_FRESH_ENTRIES));
        if ((!isGap && range.span() < least) || !hasRoomFor(range.span() * BYTES_PER_ENTRY)) {
            return false;
        }
        builder().build(field, range);
        changed();
        pollsLeft = range.span() >= BUSY_ENTRIES ? POLLS_BEFORE_REST : pollsLeft;
        mergeUpTo(range, floor);
        return isGap || range.end() < end;
    }

    /** Merges back to the earliest run that is no more than a third of those after it. So sizes fall along a chain. */
    private void mergeUpTo(Run.Range last, long floor) {
        try (Runs runs = index.pinRuns()) {
            List<Run> neighbours = new ArrayList<>();
            int chosen = 0;
            long first = last.end();
            for (Run run : runs.of(last.field())
                    .headMap(last.first(), true)
                    .descendingMap()
                    .values()) {
                if (run.range().end() != first || last.end() - run.range().first() > Run.MOST_ENTRIES) {
                    break;
                }
                neighbours.add(0, run);
                chosen = run.range().span() * (FAN_IN - 1) <= last.end() - first ? neighbours.size() : chosen;
                first = run.range().first();
            }
            if (chosen > 0) {
                merge(runs, neighbours.subList(neighbours.size() - chosen, neighbours.size()), floor);
            }
        }
    }

    private boolean merge(Runs runs, List<Run> inputs, long floor) {
        Run.Range first = inputs.get(0).range();
        Run.Range range = new Run.Range(
                first.field(),
                Math.max(floor, first.first()),
                inputs.get(inputs.size() - 1).range().end());
        if (!hasRoomFor(range.span() * BYTES_PER_ENTRY)) {
            return false;
        }
        try {
            builder().merge(inputs, range);
        } catch (DamagedStoreException e) {
            inputs.stream().filter(run -> run.region().path().equals(e.file())).forEach(runs::discard);
            hasMore = true;
            return false;
        }
        // Before its inputs go, so that a listing which misses them all knows to look again.
        changed();
        return delete(inputs);
    }

    private boolean delete(List<Run> runs) {
        runs.forEach(run -> disk.delete(run.region().path()));
        changed();
        return true;
    }

    private void keepHeads(long end, long least, boolean sweeps) {
        Field field = log.settings().keepLatest().orElse(null);
        if (field == null) {
            heads = null;
            return;
        }
        Heads current = heads != null && heads.areFor(field) ? heads : new Heads(index, field);
        heads = current;
        if (current.areDue(end, least, sweeps) && hasRoomFor(disk.size(index.headsFile()))) {
            hasMore |= current.advance(end, builder().scratch);
            changed();
        }
    }

    /** An index can wait, so it leaves the margin alone. */
    private boolean hasRoomFor(long bytes) {
        if (log.store().space().roomForEntries() <= bytes) {
            return false;
        }
        Path directory = Runs.directoryOf(log);
        if (!Files.isDirectory(directory)) {
            disk.createDirectory(directory);
        }
        return true;
    }

    private RunBuilder builder() {
        if (builder == null) {
            builder = new RunBuilder(log);
        }
        return builder;
    }

    private void changed() {
        boolean wasOwn = ownVersion == words.indexVersion();
        long version = words.countIndexChange();
        ownVersion = wasOwn ? version : -1;
    }
}
