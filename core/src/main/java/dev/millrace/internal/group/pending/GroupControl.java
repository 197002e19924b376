package dev.millrace.internal.group.pending;

import dev.millrace.ConsumerGroup;
import dev.millrace.DamagedStoreException;
import dev.millrace.GroupSettings;
import dev.millrace.StreamId;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.platform.DamageLog;
import dev.millrace.internal.platform.Failures;
import dev.millrace.internal.platform.FileHeader;
import dev.millrace.internal.platform.FileSpan;
import dev.millrace.internal.platform.Role;
import dev.millrace.internal.platform.StoreContext;
import dev.millrace.internal.platform.Words;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Supplier;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.status.AtomicCounter;
import org.jspecify.annotations.Nullable;

/**
 * A group's file {@code group}, in the directory {@code g<serial>}. Its header's first fact is the group's serial.
 *
 * <pre>
 * offset                    written by
 *   64 deleted              the holder of the catalogue lock
 *   72 chunk list version   anyone, by adding one, after linking or unlinking a chunk
 *   80 high water           the holder of the group's lock: no record is at or above both this and the cursor
 *   88 revivals             the holder of the group's lock, after making a record behind the cursor
 *   96 next due             anyone, by CAS: when a released entry is next due, ms &lt;&lt; 16 | a change count
 *  104 last outbox number   the holder of the group's lock
 *  128 cursor               anyone, by CAS
 *  192 the lock's holder
 *  256 starts               a twin record: ordinal, floor ms, floor sequence, for even epochs and then for odd
 *  512 checkpoint           a twin record: the cursor as of the last sync
 *  768 settings             a twin record of 24 words
 * 2048 Agrona counters
 * 2816 wide settings        format 2: a twin record of 78 words, which stands in for the settings once it is written
 * 4096 a {@link Seat} for each consumer, from seat 0
 * </pre>
 *
 * <p>The twin records are written under the group's lock. The consumer table is a hole until a consumer is created.
 */
public final class GroupControl {
    public static final String FILE_NAME = "group";

    private static final int DELETED = 64;
    private static final int CHUNKS_VERSION = 72;
    private static final int HIGH_WATER = 80;
    private static final int REVIVALS = 88;
    private static final int LAST_OUTBOX_NUMBER = 104;
    private static final int LOCK = 192;

    private static final int NEXT_DUE = 96;
    private static final int CURSOR = 128;
    private static final int STARTS = 256;
    private static final int CHECKPOINT = 512;
    private static final int SETTINGS = 768;
    private static final int COUNTERS = 2048;
    private static final int WIDE_SETTINGS = 2816;
    private static final int CONSUMERS = 4096;
    public static final int FILE_BYTES = CONSUMERS + (ConsumerGroup.MAX_CONSUMERS + 1) * Seat.BYTES;

    /** About how much of the file takes no space, until there are many consumers. */
    public static final int SPARSE_BYTES = FILE_BYTES - 3 * MappedRegion.PAGE_BYTES;

    private static final int RECORD_WORDS = 8;
    private static final int SETTINGS_WORDS = 24;
    private static final int WIDE_SETTINGS_WORDS = 78;
    private static final int START_WORDS = 3;
    private static final int DUE_SHIFT = 16;
    private static final long NEVER_DUE = SlotState.LATEST_MILLIS;

    /** A counter's ID is its position here, so new ones go last. */
    public enum Counter {
        REDELIVERIES,
        TRIMMED_UNREAD,
        DEAD_LETTERS
    }

    /** Where an epoch began. Entries up to {@code floor}, which can lie beyond the log's end, are not delivered. */
    public record Start(long ordinal, StreamId floor) {}

    private record VersionedSettings(long version, GroupSettings settings) {}

    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final WatchedWord cursorWord;
    private final WatchedWord dueWord;
    private final TwinRecord starts;
    private final TwinRecord checkpoint;
    private final TwinRecord narrowSettings;
    private final TwinRecord wideSettings;
    private final WatchedWord narrowVersion;
    private final WatchedWord wideVersion;
    private final AtomicCounter[] counters = new AtomicCounter[Counter.values().length];

    private volatile @Nullable VersionedSettings knownSettings;

    public GroupControl(MappedRegion region) {
        this.region = region;
        words = region.buffer();
        cursorWord = new WatchedWord(words, CURSOR);
        dueWord = new WatchedWord(words, NEXT_DUE);
        starts = new TwinRecord(words, STARTS, RECORD_WORDS);
        checkpoint = new TwinRecord(words, CHECKPOINT, RECORD_WORDS);
        narrowSettings = new TwinRecord(words, SETTINGS, SETTINGS_WORDS);
        wideSettings = new TwinRecord(words, WIDE_SETTINGS, WIDE_SETTINGS_WORDS);
        narrowVersion = narrowSettings.watchVersion();
        wideVersion = wideSettings.watchVersion();
        UnsafeBuffer values = new UnsafeBuffer(words, COUNTERS, WIDE_SETTINGS - COUNTERS);
        Arrays.setAll(counters, id -> new AtomicCounter(values, id));
    }

    public static byte[] newHead(int format, long serial, Start start) {
        UnsafeBuffer head = FileHeader.GROUP.newHead(format, CONSUMERS, FILE_BYTES, serial);
        head.putLong(NEXT_DUE, NEVER_DUE << DUE_SHIFT);
        head.putLong(CURSOR, CursorWord.of(0, start.ordinal));
        TwinRecord.initialise(head, STARTS, RECORD_WORDS, start.ordinal, start.floor.millis(), start.floor.sequence());
        TwinRecord.initialise(head, CHECKPOINT, RECORD_WORDS, CursorWord.of(0, start.ordinal));
        TwinRecord.initialise(head, SETTINGS, SETTINGS_WORDS);
        return head.byteArray();
    }

    public MappedRegion region() {
        return region;
    }

    public Role lock(StoreContext store, long serial, Supplier<String> description) {
        return store.role(serial, 0, words, LOCK, description);
    }

    public void flush(StoreContext store) {
        store.flush(region, 0, MappedRegion.PAGE_BYTES);
    }

    public FileSpan sealedSpan() {
        return new FileSpan(region.path(), DELETED, LOCK);
    }

    /** Tells those who have the group mapped, however damaged its file is. */
    public static void markDeleted(MappedRegion file) {
        file.buffer().putLongVolatile(DELETED, 1);
    }

    public boolean isDeleted() {
        return words.getLongVolatile(DELETED) != 0;
    }

    public WatchedWord watchDeleted() {
        return new WatchedWord(words, DELETED);
    }

    public void reportIfDeleted(DamageLog damage) {
        if (isDeleted()) {
            damage.report(region.path(), DELETED, "it is marked as deleted, but still has a name");
        }
    }

    public static DamagedStoreException cursorDamage(Path file, String problem) {
        return new DamagedStoreException(file, CURSOR, problem);
    }

    public long chunksVersion() {
        return words.getLongVolatile(CHUNKS_VERSION);
    }

    public void countChunkChange() {
        words.getAndAddLong(CHUNKS_VERSION, 1);
    }

    public void raiseHighWater(long ordinal) {
        Words.raise(words, HIGH_WATER, ordinal);
    }

    public long revivals() {
        return words.getLongVolatile(REVIVALS);
    }

    public void countRevival() {
        words.getAndAddLong(REVIVALS, 1);
    }

    /** Makes sure that {@link #newOutboxNumber} gives none up to this. */
    public void noteOutboxNumber(long used) {
        Words.raise(words, LAST_OUTBOX_NUMBER, used);
    }

    public long newOutboxNumber() {
        return words.getAndAddLong(LAST_OUTBOX_NUMBER, 1) + 1;
    }

    public Seat seat(int seat) {
        return new Seat(region, CONSUMERS + seat * Seat.BYTES);
    }

    @SuppressWarnings("EnumOrdinal")
    public AtomicCounter counter(Counter counter) {
        return counters[counter.ordinal()];
    }

    public long cursor() {
        return cursorWord.get();
    }

    /** No record is at or above this ordinal. The cursor's own slot is taken before the cursor moves. */
    public long recordsEnd() {
        return Math.max(CursorWord.ordinal(cursor()) + 1, words.getLongVolatile(HIGH_WATER));
    }

    public boolean compareAndSetCursor(long expected, long cursor) {
        return words.compareAndSetLong(CURSOR, expected, cursor);
    }

    /** The start of this cursor's epoch. Read the cursor again afterwards: two SETIDs overwrite it. */
    public Start startOf(long cursor) {
        long[] saved = Failures.intact(starts, region);
        int at = (CursorWord.epoch(cursor) & 1) * START_WORDS;
        return new Start(saved[at], new StreamId(saved[at + 1], saved[at + 2]));
    }

    public void writeStart(int epoch, Start start) {
        long[] saved = Failures.intact(starts, region);
        int at = (epoch & 1) * START_WORDS;
        saved[at] = start.ordinal;
        saved[at + 1] = start.floor.millis();
        saved[at + 2] = start.floor.sequence();
        starts.write(saved);
    }

    public long checkpointCursor() {
        long[] saved = checkpoint.read();
        saved = saved != null ? saved : checkpoint.readPrevious();
        return (saved != null ? saved : Failures.intact(checkpoint, region))[0];
    }

    public void writeCheckpoint(long cursor) {
        checkpoint.write(cursor);
    }

    public GroupSettings settings() {
        long version = settingsVersion();
        VersionedSettings known = knownSettings;
        if (known == null || known.version != version) {
            TwinRecord settings = wideSettings.version() == 0 ? narrowSettings : wideSettings;
            known = knownSettings =
                    new VersionedSettings(version, GroupSettingsCodec.decode(Failures.intact(settings, region)));
        }
        return known.settings;
    }

    /** Needs the group's lock. */
    public void write(StoreContext store, GroupSettings changed) {
        (store.format().version() == 1 ? narrowSettings : wideSettings).write(GroupSettingsCodec.encode(changed));
        flush(store);
    }

    /** Changes whenever the settings do. */
    public long settingsVersion() {
        return narrowVersion.get() + wideVersion.get();
    }

    public long dueWord() {
        return dueWord.get();
    }

    public static boolean isAnythingReleased(long dueWord) {
        return dueMillis(dueWord) != NEVER_DUE;
    }

    public static long dueMillis(long dueWord) {
        return dueWord >>> DUE_SHIFT;
    }

    /** Tells consumers to look for released entries from this time on. */
    public void announceDue(long millis) {
        long old;
        do {
            old = dueWord();
        } while (!replaceDue(old, Math.min(dueMillis(old), millis)));
    }

    /** Fails if anything was released since {@code dueWord} was read. */
    public boolean replaceDue(long dueWord, long millis) {
        long count = (dueWord + 1) & ((1L << DUE_SHIFT) - 1);
        return words.compareAndSetLong(NEXT_DUE, dueWord, Math.min(millis, NEVER_DUE) << DUE_SHIFT | count);
    }
}
