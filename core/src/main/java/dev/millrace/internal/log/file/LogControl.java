package dev.millrace.internal.log.file;

import dev.millrace.Recovery;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.FileSpan;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.threads.Words;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.status.AtomicCounter;
import org.jspecify.annotations.Nullable;

/**
 * A log's file {@code stream}: one page of shared words. Its header's facts: the log's serial, and a random identity.
 *
 * <pre>
 * offset                        written by
 *   64 deleted, 4 bytes         the holder of the catalogue lock
 *   68 may expire, 4 bytes      whoever sets an expiry, so that a writer need watch only one word
 *   72 trimmed below            anyone, by CAS: lower ordinals are trimmed
 *   80 deleted below            anyone, by CAS: lower ordinals are trimmed or tombstoned
 *   88 incarnation              recovery
 *   96 hand over until, ms      anyone who waits for the writer role
 *  104 hints                    see {@link Hints}
 *  128 first segment            the holder of the sync lock
 *  136 tail segment             the writer, after the end mark that leads there, so it may lag
 *  144 ordered from segment     the writer: IDs start afresh there, after XSETID lowered the top
 *  152 known ordinal            anyone, by CAS: a log that ends below it is damaged
 *  160 batch end                the writer: segment rank and offset, while it publishes a batch
 *  168 expires at, ms           anyone, by CAS; at 176 how often that has changed, and at 184 how many of those are flushed
 *  192   deletions              see {@link Deletions}
 *  216   kept entries           see {@code IndexWords}, which also has 312 and 3008
 *  256 keyed ordinals           see {@link KeyedOrdinals}
 *  280 sealing                  the holder of the sync lock: a seal exists or is being written
 *  288   checkpoint's state     see {@link Checkpoints}
 *  320, 384, 448                holders of the writer role, the settings lock and the sync lock
 *  512 settings                 a twin record, under the settings lock
 * 1024 checkpoint               a twin record, under the sync lock
 * 1280 ID marks                 a twin record, under the settings lock
 * 1536 last recovery            a twin record, under the sync lock
 * 1776 drainers                 see {@link Hints}
 * 1792   scheduled entries      see {@code QueueWords}
 * 2048  Agrona counters
 * 3072  trail of deletions
 * </pre>
 *
 * <p>Ordering: every word is read and written as volatile. Words 64 to 127 are read with every entry and change rarely.
 */
public final class LogControl {
    public static final String FILE_NAME = "stream";
    /** In place of a time, once the stream's deletion has begun. */
    public static final long EXPIRED = -1;

    /** The offset of the words of the queue of scheduled entries. */
    public static final int TIMERS = 1792;

    private static final int DELETED = 64;
    // A value of that word which damage is unlikely to make.
    private static final int FOR_NOW = 0x776F_6E3F;
    private static final int MAY_EXPIRE = 68;
    private static final int TRIMMED_BELOW = 72;
    private static final int DELETED_BELOW = 80;
    private static final int INCARNATION = 88;
    private static final int HAND_OVER_UNTIL = 96;
    private static final int HINTS = 104;
    private static final int FIRST_SEGMENT = 128;
    private static final int TAIL_SEGMENT = 136;
    private static final int ORDERED_FROM_SEGMENT = 144;
    private static final int KNOWN_ORDINAL = 152;
    private static final int BATCH_END = 160;
    private static final int EXPIRES_AT = 168;
    private static final int EXPIRY_CHANGES = 176;
    private static final int FLUSHED_EXPIRY_CHANGES = 184;
    private static final int DELETIONS = 192;

    private static final int KEYED = 256;
    private static final int SEALING = 280;
    private static final int DURABLE_CHECKPOINT = 288;

    private static final int WRITER_ROLE = 320;
    private static final int SETTINGS_LOCK = 384;
    private static final int SYNC_LOCK = 448;
    private static final int SETTINGS = 512;
    private static final int CHECKPOINT = 1024;
    private static final int ID_MARKS = 1280;
    private static final int LAST_RECOVERY = 1536;
    private static final int DRAINERS = 1776;
    private static final int COUNTERS = 2048;
    private static final int DELETION_TRAIL = 3072;

    private static final int SETTINGS_WORDS = 28;
    private static final int RECORD_WORDS = 12;

    /** A counter's ID is its position here, so new ones go last. */
    public enum Counter {
        HOT_THREAD_STALLS,
        REFUSED_FULL,
        BACK_PRESSURED,
        IDEMPOTENT_REPEATS
    }

    private record VersionedSettings(long version, StreamSettings settings) {}

    private final MappedRegion region;
    private final Supplier<String> description;
    private final KeyedOrdinals keyed;
    private final Hints hints;
    private final UnsafeBuffer words;
    private final TwinRecord settings;
    private final Checkpoints checkpoints;
    private final Deletions deletions;
    private final TwinRecord idMarks;
    private final TwinRecord lastRecovery;
    private final AtomicCounter[] counters = new AtomicCounter[Counter.values().length];

    private volatile @Nullable VersionedSettings knownSettings;

    /** {@code description} is such as "stream 'orders'". */
    public LogControl(MappedRegion region, Supplier<String> description) {
        this.region = region;
        this.description = description;
        words = region.buffer();
        keyed = new KeyedOrdinals(words, KEYED);
        hints = new Hints(words, HINTS, DRAINERS);
        settings = new TwinRecord(words, SETTINGS, SETTINGS_WORDS);
        checkpoints = new Checkpoints(region, DURABLE_CHECKPOINT, new TwinRecord(words, CHECKPOINT, RECORD_WORDS));
        deletions = new Deletions(words, DELETIONS, DELETION_TRAIL);
        idMarks = new TwinRecord(words, ID_MARKS, RECORD_WORDS);
        lastRecovery = new TwinRecord(words, LAST_RECOVERY, RECORD_WORDS);
        UnsafeBuffer values = new UnsafeBuffer(words, COUNTERS, DELETION_TRAIL - COUNTERS);
        Arrays.setAll(counters, id -> new AtomicCounter(values, id));
    }

    public static byte[] newFile(StoreContext store, long serial, StreamSettings settings, long identity) {
        UnsafeBuffer head =
                FileHeader.STREAM.newHead(MappedRegion.PAGE_BYTES, MappedRegion.PAGE_BYTES, serial, identity);
        head.putLong(TRIMMED_BELOW, 1);
        head.putLong(DELETED_BELOW, 1);
        head.putLong(DURABLE_CHECKPOINT, 1);
        head.putLong(INCARNATION, store.incarnation());
        TwinRecord.initialise(head, SETTINGS, SETTINGS_WORDS, SettingsCodec.encode(settings));
        TwinRecord.initialise(head, CHECKPOINT, RECORD_WORDS);
        TwinRecord.initialise(head, ID_MARKS, RECORD_WORDS);
        TwinRecord.initialise(head, LAST_RECOVERY, RECORD_WORDS);
        return head.byteArray();
    }

    /** For salvage: puts all but the header and the twin records into a {@link #newFile}. */
    public void copyWordsTo(byte[] file) {
        words.getBytes(DELETED, file, DELETED, SETTINGS - DELETED);
        int rest = LAST_RECOVERY + TwinRecord.bytesFor(RECORD_WORDS);
        words.getBytes(rest, file, rest, file.length - rest);
    }

    public MappedRegion region() {
        return region;
    }

    public String description() {
        return description.get();
    }

    public long identity() {
        return FileHeader.fact(words, 1);
    }

    public Role writerRole(StoreContext store, long serial) {
        return store.role(serial, 0, words, WRITER_ROLE, () -> "writer role of " + description());
    }

    public Role settingsLock(StoreContext store, long serial) {
        return store.role(serial, 1, words, SETTINGS_LOCK, () -> "settings lock of " + description());
    }

    public Role syncLock(StoreContext store, long serial) {
        return store.role(serial, 2, words, SYNC_LOCK, () -> "sync lock of " + description());
    }

    /** Tells those who have the log mapped, however damaged its file is. */
    public static void markDeleted(MappedRegion file) {
        file.buffer().putLongVolatile(DELETED, 1);
    }

    /** As {@link #markDeleted}, while a power loss can still bring the name back. */
    public static void markDeletedForNow(MappedRegion file) {
        file.buffer().putIntVolatile(DELETED, FOR_NOW);
    }

    public static boolean isDeletedForNow(MappedRegion file) {
        return file.buffer().capacity() >= MappedRegion.PAGE_BYTES
                && file.buffer().getIntVolatile(DELETED) == FOR_NOW;
    }

    public static void undelete(MappedRegion file) {
        file.buffer().putIntVolatile(DELETED, 0);
    }

    /** For a page of an earlier format. */
    public static void noteExpiry(UnsafeBuffer page) {
        page.putInt(MAY_EXPIRE, page.getLong(EXPIRES_AT) == 0 ? 0 : 1);
    }

    public boolean isDeleted() {
        return words.getIntVolatile(DELETED) != 0;
    }

    public void requireNotDeleted() {
        if (isDeleted()) {
            throw Failures.deleted(description());
        }
    }

    /** Zero unless the log is deleted, or has ever had an expiry. */
    public WatchedWord watchDeleted() {
        return new WatchedWord(words, DELETED);
    }

    public WatchedWord watchTrimmedBelow() {
        return new WatchedWord(words, TRIMMED_BELOW);
    }

    public WatchedWord watchDeletedBelow() {
        return new WatchedWord(words, DELETED_BELOW);
    }

    public long trimmedBelow() {
        return words.getLongVolatile(TRIMMED_BELOW);
    }

    public boolean tryTrim(long trimmedBelow, long newBound) {
        return words.compareAndSetLong(TRIMMED_BELOW, trimmedBelow, newBound);
    }

    public void raiseDeletedBelow(long ordinal) {
        Words.raise(words, DELETED_BELOW, ordinal);
    }

    /** No entry below this ordinal is live. */
    public long firstLive() {
        return Math.max(trimmedBelow(), words.getLongVolatile(DELETED_BELOW));
    }

    public long incarnation() {
        return words.getLongVolatile(INCARNATION);
    }

    public void markRecovered(long incarnation) {
        words.putLongVolatile(INCARNATION, incarnation);
    }

    public long handOverUntilMillis() {
        return words.getLongVolatile(HAND_OVER_UNTIL);
    }

    /** Asks whoever has borrowed the writer role to give it up. Zero withdraws the request. */
    public void askForHandOver(long untilMillis) {
        words.putLongVolatile(HAND_OVER_UNTIL, untilMillis);
    }

    public long firstSegment() {
        return words.getLongVolatile(FIRST_SEGMENT);
    }

    public void raiseFirstSegment(long rank) {
        Words.raise(words, FIRST_SEGMENT, rank);
    }

    public long tailSegment() {
        return words.getLongVolatile(TAIL_SEGMENT);
    }

    public void raiseTailSegment(long rank) {
        Words.raise(words, TAIL_SEGMENT, rank);
    }

    public long orderedFromSegment() {
        return words.getLongVolatile(ORDERED_FROM_SEGMENT);
    }

    public void setOrderedFromSegment(long rank) {
        words.putLongVolatile(ORDERED_FROM_SEGMENT, rank);
    }

    public long knownOrdinal() {
        return words.getLongVolatile(KNOWN_ORDINAL);
    }

    public void raiseKnownOrdinal(long ordinal) {
        Words.raise(words, KNOWN_ORDINAL, ordinal);
    }

    /** Where the latest batch ends, if it is in this segment; otherwise 0. */
    public int batchEndIn(long segment) {
        long end = words.getLongVolatile(BATCH_END);
        return end >>> Integer.SIZE == (segment & 0xFFFF_FFFFL) ? (int) end : 0;
    }

    public void setBatchEnd(long segment, int offset) {
        words.putLongVolatile(BATCH_END, segment << Integer.SIZE | offset);
    }

    public KeyedOrdinals keyed() {
        return keyed;
    }

    public Hints hints() {
        return hints;
    }

    public Deletions deletions() {
        return deletions;
    }

    public Checkpoints checkpoints() {
        return checkpoints;
    }

    public boolean isSealing() {
        return words.getLongVolatile(SEALING) != 0;
    }

    public void setSealing(boolean sealing) {
        words.putLongVolatile(SEALING, sealing ? 1 : 0);
    }

    /** Leaves out the words that opening itself changes, and those that mean nothing once their writer is gone. */
    public List<FileSpan> sealedSpans() {
        return List.of(
                new FileSpan(region.path(), DELETED, INCARNATION),
                new FileSpan(region.path(), FIRST_SEGMENT, SEALING),
                new FileSpan(region.path(), TIMERS, COUNTERS),
                new FileSpan(region.path(), DELETION_TRAIL, MappedRegion.PAGE_BYTES));
    }

    /** When the stream is deleted; 0 for never. */
    public long expiresAtMillis() {
        return words.getLongVolatile(EXPIRES_AT);
    }

    /** False if it is too late. */
    public boolean trySetExpiry(long millis) {
        if (millis != 0) {
            words.putIntVolatile(MAY_EXPIRE, 1);
        }
        for (long before = expiresAtMillis(); before != EXPIRED; before = expiresAtMillis()) {
            if (words.compareAndSetLong(EXPIRES_AT, before, millis)) {
                words.getAndAddLong(EXPIRY_CHANGES, 1);
                return true;
            }
        }
        return false;
    }

    /** Settles that the stream goes, unless its time has been changed from {@code seenMillis}. */
    public boolean tryExpire(long seenMillis) {
        return words.compareAndSetLong(EXPIRES_AT, seenMillis, EXPIRED);
    }

    public boolean isExpiryFlushed() {
        return words.getLongVolatile(EXPIRY_CHANGES) == words.getLongVolatile(FLUSHED_EXPIRY_CHANGES);
    }

    /** Under the sync lock. */
    public void flushExpiry(StoreContext store) {
        long changes = words.getLongVolatile(EXPIRY_CHANGES);
        if (changes != words.getLongVolatile(FLUSHED_EXPIRY_CHANGES)) {
            store.flusher().flush(region);
            words.putLongVolatile(FLUSHED_EXPIRY_CHANGES, changes);
        }
    }

    /** For recovery: brings up the words that a power loss left behind the checkpoint. */
    public void catchUpWithCheckpoint() {
        Checkpoint saved = checkpoints.latest();
        raiseFirstSegment(saved.firstSegment());
        Words.raise(words, TRIMMED_BELOW, saved.trimmedBelow());
    }

    /** For recovery: takes back what the words say of entries beyond this end. */
    public void cutTo(LogEnd end) {
        long last = end.lastOrdinal();
        words.putLongVolatile(TAIL_SEGMENT, end.segment());
        words.putLongVolatile(KNOWN_ORDINAL, last);
        setBatchEnd(0, 0);
        Words.lower(words, ORDERED_FROM_SEGMENT, end.segment());
        Words.lower(words, TRIMMED_BELOW, last + 1);
        Words.lower(words, DELETED_BELOW, last + 1);
        if (deletions.highestDeleted() > last) {
            deletions.forgetHighestDeleted(deletions.highestDeleted());
        }
    }

    public void reportIfDeleted(DamageLog damage) {
        if (isDeleted()) {
            damage.report(region.path(), DELETED, "it is marked as deleted, but still has a name");
        }
    }

    public void reportTrimmedBeyondEnd(DamageLog damage) {
        damage.report(region.path(), TRIMMED_BELOW, "more entries are trimmed than were appended");
    }

    public WatchedWord watchSettings() {
        return settings.watchVersion();
    }

    @SuppressWarnings("EnumOrdinal")
    public AtomicCounter counter(Counter counter) {
        return counters[counter.ordinal()];
    }

    /** Changes whenever the settings do. */
    public long settingsVersion() {
        return settings.version();
    }

    public StreamSettings settings() {
        long version = settings.version();
        VersionedSettings known = knownSettings;
        if (known == null || known.version != version) {
            known = knownSettings =
                    new VersionedSettings(version, SettingsCodec.decode(Failures.intact(settings, region)));
        }
        return known.settings;
    }

    public void write(StreamSettings changed) {
        settings.write(SettingsCodec.encode(changed));
    }

    public IdMarks idMarks() {
        return IdMarks.decode(Failures.intact(idMarks, region));
    }

    public void write(IdMarks marks) {
        idMarks.write(marks.encode());
    }

    public Optional<Recovery> lastRecovery() {
        long[] saved = Failures.intact(lastRecovery, region);
        return saved[0] == 0
                ? Optional.empty()
                : Optional.of(new Recovery(Instant.ofEpochMilli(saved[0]), new StreamId(saved[1], saved[2]), saved[3]));
    }

    public void write(Recovery recovery) {
        lastRecovery.write(
                recovery.at().toEpochMilli(),
                recovery.lastId().millis(),
                recovery.lastId().sequence(),
                recovery.cutBytes());
    }
}
