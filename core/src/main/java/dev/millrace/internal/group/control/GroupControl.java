package dev.millrace.internal.group.control;

import dev.millrace.DamagedStoreException;
import dev.millrace.GroupSettings;
import dev.millrace.StreamId;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.FileSpan;
import dev.millrace.internal.group.slot.Bounds;
import dev.millrace.internal.group.slot.ChangeWatch;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.DueQueue;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.threads.Words;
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
 *   80 high water           the holder of the group's lock: no record is at or above both this and the end of the cursor's block
 *   88 revivals             the holder of the group's lock, after making a record behind the cursor
 *   96 next due             anyone, by CAS: when a released entry is next due, ms &lt;&lt; 16 | a change count
 *  104 last outbox number   the holder of the group's lock
 *  112   changed chunks      anyone, by CAS: a bit for each rank modulo 32; see {@code PendingCount}
 * 128   cursor              anyone, by CAS
 * 136   closed              the holder of the group's lock: nothing new may be taken
 *  144 untold               anyone, atomically: trimmed entries that were taken out of lines, and that no consumer knows of
 *  152 deaths               anyone, by adding one, after taking the role of a consumer that died
 *  192 the lock's holder
 *  256 starts               a twin record: ordinal, floor ms, floor sequence, for even epochs and then for odd
 *  512 checkpoint           a twin record: the cursor as of the last sync
 * 1176  due bounds          anyone, by CAS: see {@code DueSearch}; zero means "not known"
 * 1944  keeps entries       the holder of the group's lock: there may be {@code KeptSegments}
 * 1952  trimmed IDs noted   anyone, by adding one: see {@code GroupNotes}
 * 2048  Agrona counters
 * 2816  settings            see {@link StoredSettings}
 * 4096  {@link Seats}
 * </pre>
 *
 * <p>The twin records are written under the group's lock.
 */
public final class GroupControl {
    public static final String FILE_NAME = "group";

    private static final int DELETED = 64;
    private static final int CHUNKS_VERSION = 72;
    private static final int HIGH_WATER = 80;
    private static final int REVIVALS = 88;
    private static final int LAST_OUTBOX_NUMBER = 104;
    private static final int CHANGED_CHUNKS = 112;
    private static final int DUE_BOUNDS = 1176;
    private static final int KEEPS_ENTRIES = 1944;
    private static final int TRIMMED_NOTED = 1952;
    private static final int LOCK = 192;

    private static final int NEXT_DUE = 96;
    private static final int CURSOR = 128;
    private static final int CLOSED = 136;
    private static final int UNTOLD = 144;
    private static final int DEATHS = 152;
    private static final int STARTS = 256;
    private static final int CHECKPOINT = 512;
    private static final int COUNTERS = 2048;

    public static final int BUCKETS = Integer.SIZE;

    private static final int RECORD_WORDS = 8;

    private static final int START_WORDS = 3;
    private static final int DUE_SHIFT = 16;
    private static final long NEVER_DUE = SlotState.LATEST_MILLIS;

    /** A counter's ID is its position here, so new ones go last. */
    public enum Counter {
        REDELIVERIES,
        TRIMMED_UNREAD,
        DEAD_LETTERS,
        TRIMMED_PENDING
    }

    /** Where an epoch began. Entries up to {@code floor}, which can lie beyond the log's end, are not delivered. */
    public record Start(long ordinal, StreamId floor) {}

    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final WatchedWord cursorWord;
    private final WatchedWord closedWord;
    private final WatchedWord dueWord;
    private final WatchedWord changedWord;
    private final TwinRecord starts;
    private final TwinRecord checkpoint;
    private final StoredSettings settings;
    private final Bounds[] dueBounds = new Bounds[DueQueue.COUNT];

    private final AtomicCounter[] counters = new AtomicCounter[Counter.values().length];

    /** With {@code mayBeTorn}, a power loss has gone unrecovered. */
    public GroupControl(Disk disk, MappedRegion region, boolean mayBeTorn) {
        this.region = region;
        words = region.buffer();
        cursorWord = new WatchedWord(words, CURSOR);
        closedWord = new WatchedWord(words, CLOSED);
        dueWord = new WatchedWord(words, NEXT_DUE);
        changedWord = new WatchedWord(words, CHANGED_CHUNKS);
        starts = new TwinRecord(words, STARTS, RECORD_WORDS);
        checkpoint = new TwinRecord(words, CHECKPOINT, RECORD_WORDS);
        settings = new StoredSettings(disk, region, mayBeTorn);
        UnsafeBuffer values = new UnsafeBuffer(words, COUNTERS, StoredSettings.OFFSET - COUNTERS);
        Arrays.setAll(dueBounds, queue -> new Bounds(words, DUE_BOUNDS + queue * BUCKETS * Long.BYTES, 0));
        Arrays.setAll(counters, id -> new AtomicCounter(values, id));
    }

    public static byte[] newHead(long serial, Start start) {
        return newHead(serial, start, CursorWord.of(0, start.ordinal));
    }

    /** {@code start} is that of this cursor's epoch. */
    public static byte[] newHead(long serial, Start start, long cursor) {
        UnsafeBuffer head = FileHeader.GROUP.newHead(MappedRegion.PAGE_BYTES, Seats.GROUP_FILE_BYTES, serial);
        head.putLong(NEXT_DUE, NEVER_DUE << DUE_SHIFT);
        head.putLong(CURSOR, cursor);
        TwinRecord.initialise(
                head, STARTS, RECORD_WORDS, with(new long[RECORD_WORDS], CursorWord.epoch(cursor), start));
        TwinRecord.initialise(head, CHECKPOINT, RECORD_WORDS, cursor);
        StoredSettings.initialise(head);
        return head.byteArray();
    }

    public MappedRegion region() {
        return region;
    }

    public Role lock(StoreContext store, long serial, Supplier<String> description) {
        return store.role(serial, 0, words, LOCK, description);
    }

    public void flush(StoreContext store) {
        store.flusher().flush(region, 0, MappedRegion.PAGE_BYTES);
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

    public long deaths() {
        return words.getLongVolatile(DEATHS);
    }

    public void countDeath() {
        words.getAndAddLong(DEATHS, 1);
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

    public Bounds dueBounds(DueQueue queue) {
        return dueBounds[queue.place()];
    }

    public static int bucketOf(long rank) {
        return (int) rank & (BUCKETS - 1);
    }

    public void markChanged(long rank) {
        Words.setBits(words, CHANGED_CHUNKS, ChangeWatch.bitOf(rank));
    }

    public boolean isMarkedChanged(long rank) {
        return (changedWord.peek() & ChangeWatch.bitOf(rank)) != 0;
    }

    public long takeChanged(ChangeWatch watch, boolean clears) {
        return watch.take(words, CHANGED_CHUNKS, clears);
    }

    public void countUntold() {
        words.getAndAddLong(UNTOLD, 1);
    }

    public long takeUntold() {
        return words.getAndSetLong(UNTOLD, 0);
    }

    public boolean keepsEntries() {
        return words.getLongVolatile(KEEPS_ENTRIES) != 0;
    }

    public void setKeepsEntries(boolean keeps) {
        words.putLongVolatile(KEEPS_ENTRIES, keeps ? 1 : 0);
    }

    public long trimmedIds() {
        return words.getLongVolatile(TRIMMED_NOTED);
    }

    /** Returns the count before. */
    public long countTrimmedId() {
        return words.getAndAddLong(TRIMMED_NOTED, 1);
    }

    @SuppressWarnings("EnumOrdinal")
    public AtomicCounter counter(Counter counter) {
        return counters[counter.ordinal()];
    }

    public long cursor() {
        return cursorWord.get();
    }

    public WatchedWord watchCursor() {
        return cursorWord;
    }

    /** True while an epoch is being started under new rules or gates, or if whoever was doing so died. */
    public boolean isClosed() {
        return closedWord.get() != 0;
    }

    public void setClosed(boolean closed) {
        words.putLongVolatile(CLOSED, closed ? 1 : 0);
    }

    /** No record is at or above this ordinal. Slots are taken before the cursor moves over them. */
    public long recordsEnd() {
        return Math.max(CursorWord.blockEnd(cursor()), words.getLongVolatile(HIGH_WATER));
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
        starts.write(with(Failures.intact(starts, region), epoch, start));
    }

    private static long[] with(long[] saved, int epoch, Start start) {
        int at = (epoch & 1) * START_WORDS;
        saved[at] = start.ordinal;
        saved[at + 1] = start.floor.millis();
        saved[at + 2] = start.floor.sequence();
        return saved;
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
        return settings.read();
    }

    public boolean isOrdered() {
        return settings().orderBy().isPresent();
    }

    public @Nullable Filter filter() {
        return settings.filter();
    }

    /** For recovery. */
    public void undoTornSettings() {
        settings.undoTornWrite();
    }

    /** Needs the group's lock. */
    public void write(StoreContext store, GroupSettings changed) {
        settings.write(changed);
        flush(store);
    }

    /** Changes whenever the settings do. */
    public long settingsVersion() {
        return settings.version();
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
