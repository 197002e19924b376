package dev.millrace.internal.append.request;

import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.KeyedOrdinals;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A stream's recent idempotency keys. The keys are tags on the entries, so they commit with them and any process can
 * work them out by replaying the log. The file {@code keys} saves that replay's result before segments are unlinked.
 */
public final class KeyMemory {
    private static final String FILE_NAME = "keys";
    // Space that is set aside for the next "keys", since a trim can free nothing until they are saved.
    private static final String SPARE_NAME = "keys.spare";
    private static final String SAVING_NAME = "keys.saving";

    // The most entries that a new writer should have to replay.
    private static final long SAVE_EVERY = 100_000;

    /** What XINFO STREAM reports. */
    public record Counts(long producers, long keys, long added) {}

    private final StreamLog log;
    private final KeyedOrdinals keyed;
    private final RecentKeys recent = new RecentKeys();
    private long replayedUpTo;
    private long added;

    private long spareBytes;
    private long spareCheckedAt = -1;

    public KeyMemory(StreamLog log) {
        this.log = log;
        this.keyed = log.control().keyed();
    }

    /** The ID under which this key was used, if it is remembered. For the writer, whose last ordinal is given. */
    public synchronized @Nullable StreamId find(AppendRequest.Key key, long lastOrdinal) {
        catchUp();
        replayedUpTo = lastOrdinal;
        return recent.find(key, expiry());
    }

    /** For the writer, after {@link #find}: makes sure that there will be room to save this key too, or throws. */
    public synchronized void reserveRoomFor(AppendRequest.Key key) {
        if (spareCheckedAt != keyed.saved()) {
            spareCheckedAt = keyed.saved();
            spareBytes = log.store().disk().size(spare());
        }
        long needed = KeyFile.MOST_EMPTY_BYTES + recent.bytes() + KeyFile.mostBytesOf(key);
        if (needed > spareBytes) {
            long size = Math.max(MappedRegion.PAGE_BYTES, 2 * Long.highestOneBit(needed));

            log.store().disk().replace(spare(), new byte[(int) size], false);
            spareBytes = size;
        }
    }

    /** Tells other processes that the entry about to take this ordinal has a key. */
    public void announce(long ordinal) {
        keyed.include(ordinal, ordinal);
    }

    public synchronized Counts counts() {
        catchUp();
        recent.forget(expiry());
        return new Counts(recent.producerCount(), recent.count(), added);
    }

    /** Under the sync lock: saves the keys if entries below {@code unlinkingBelow} have some, or many are unsaved. */
    public void saveIfNeeded(long unlinkingBelow) {

        long saved = Math.max(keyed.saved(), keyed.first() - 1);
        long unsaved = keyed.last() - saved;
        if (unsaved > SAVE_EVERY || (unsaved > 0 && saved + 1 < unlinkingBelow)) {
            save();
        }
    }

    /** For recovery: forgets the keys of entries that were cut, and takes note of those that were kept. */
    public synchronized void recover(long lastOrdinal, long firstKeyedSeen) {

        if (firstKeyedSeen > 0) {
            keyed.include(firstKeyedSeen, lastOrdinal);
        }
        keyed.cutTo(lastOrdinal);
        if (load() && replayedUpTo > lastOrdinal) {
            recent.forget(use -> use.ordinal() > lastOrdinal);
            replayedUpTo = lastOrdinal;
            save();
        }
    }

    /** For salvage: makes the control words agree with the file. False if that was damaged, and has been deleted. */
    public synchronized boolean repair() {
        boolean sound = DamageLog.IGNORED.passes(file(), this::load);
        if (!sound) {
            log.store().disk().delete(file());
        }
        keyed.markSaved(replayedUpTo);
        if (replayedUpTo > keyed.last()) {
            keyed.include(1, replayedUpTo);
        }
        return sound;
    }

    private void catchUp() {
        long last = keyed.last();
        if (replayedUpTo >= last) {
            return;
        }
        if (replayedUpTo < keyed.saved()) {
            load();
        }
        replayedUpTo = Math.max(replayedUpTo, keyed.first() - 1);
        int mostKeys = log.settings().idempotenceKeys();
        try (LogCursor cursor = log.borrowCursor()) {
            for (cursor.seekOrdinal(replayedUpTo + 1); replayedUpTo < last && cursor.load(); cursor.advance()) {
                if (cursor.ordinal() > replayedUpTo + 1 && replayedUpTo < keyed.saved()) {
                    // Segments were unlinked meanwhile, and the file has their keys.
                    catchUp();
                    return;
                }
                AppendRequest.Key key = AppendRequest.Key.of(cursor.node());
                if (key != null) {
                    recent.remember(
                            key,
                            new RecentKeys.Use(cursor.ordinal(), cursor.view().id()),
                            mostKeys);
                    added++;
                }
                replayedUpTo = cursor.ordinal();
            }
        }
    }

    private Predicate<RecentKeys.Use> expiry() {
        long forgotten = log.control().idMarks().keysForgottenUpTo();
        return RecentKeys.expiry(log.settings(), log.store().now()).or(use -> use.ordinal() <= forgotten);
    }

    private void save() {
        KeyFile.Saved saved;
        synchronized (this) {
            catchUp();
            recent.forget(expiry());
            List<KeyFile.Row> rows = new ArrayList<>();
            recent.forEach((key, use) -> rows.add(new KeyFile.Row(use.ordinal(), use.id(), key)));
            saved = new KeyFile.Saved(replayedUpTo, added, rows);
        }
        byte[] content = KeyFile.encode(saved);
        try {
            log.store().disk().replace(file(), content, log.store().flusher().isPromised());
        } catch (StoreFullException full) {
            // Under another name, since the writer may replace the spare at any time.
            Path saving = log.directory().resolve(SAVING_NAME);
            if (log.store().disk().size(spare()) >= content.length) {
                log.store().disk().rename(spare(), saving);
            }
            if (log.store().disk().size(saving) < content.length) {
                throw full;
            }
            log.store().disk().overwrite(saving, content);
            log.store().flusher().flush(saving);
            log.store().disk().rename(saving, file());
        }
        log.store().flusher().flush(log.directory());
        keyed.markSaved(saved.replayedUpTo());
    }

    private boolean load() {
        byte[] content = log.store().disk().read(file(), 0, Integer.MAX_VALUE);
        if (content == null) {
            if (keyed.saved() > 0) {
                log.requireNotDeleted();
                throw Failures.missing(file());
            }
            return false;
        }
        KeyFile.Saved saved = KeyFile.decode(file(), content);
        recent.forget(use -> true);
        saved.rows()
                .forEach(row ->
                        recent.remember(row.key(), new RecentKeys.Use(row.ordinal(), row.id()), Integer.MAX_VALUE));
        replayedUpTo = saved.replayedUpTo();
        added = saved.added();
        return true;
    }

    private Path file() {
        return log.directory().resolve(FILE_NAME);
    }

    private Path spare() {
        return log.directory().resolve(SPARE_NAME);
    }
}
