package dev.millrace.internal.group;

import dev.millrace.ConsumerGroup;
import dev.millrace.StreamId;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.platform.Failures;
import dev.millrace.internal.platform.FileHeader;
import dev.millrace.internal.platform.Words;
import java.util.Arrays;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.status.AtomicCounter;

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
 *  104 last dead letter     the holder of the group's lock: the highest number given to one
 *  128 cursor               anyone, by CAS
 *  192 the lock's holder
 *  256 starts               a twin record: ordinal, floor ms, floor sequence, for even epochs and then for odd
 *  512 checkpoint           a twin record: the cursor as of the last sync
 *  768 settings             a twin record
 * 2048 Agrona counters
 * 4096 consumers, 128 bytes each from seat 0: the role's holder | 64 seen ms | 72 active ms
 * </pre>
 *
 * <p>The twin records are written under the group's lock. The consumer table is a hole until a consumer is created.
 */
public final class GroupControl {
    public static final String FILE_NAME = "group";

    public static final int DELETED = 64;
    static final int CHUNKS_VERSION = 72;
    static final int HIGH_WATER = 80;
    static final int REVIVALS = 88;
    static final int LAST_DEAD_LETTER = 104;
    static final int LOCK = 192;
    static final int CONSUMER_BYTES = 128;
    static final int SEEN = 64;
    static final int ACTIVE = 72;

    private static final int NEXT_DUE = 96;
    static final int CURSOR = 128;
    private static final int STARTS = 256;
    private static final int CHECKPOINT = 512;
    private static final int SETTINGS = 768;
    private static final int COUNTERS = 2048;
    private static final int CONSUMERS = 4096;
    static final int FILE_BYTES = CONSUMERS + (ConsumerGroup.MAX_CONSUMERS + 1) * CONSUMER_BYTES;

    /** About how much of the file takes no space, until there are many consumers. */
    public static final int SPARSE_BYTES = FILE_BYTES - 3 * MappedRegion.PAGE_BYTES;

    private static final int RECORD_WORDS = 8;
    private static final int SETTINGS_WORDS = 24;
    private static final int START_WORDS = 3;
    private static final int DUE_SHIFT = 16;
    private static final long NEVER_DUE = SlotState.LATEST_MILLIS;

    /** A counter's ID is its position here, so new ones go last. */
    enum Counter {
        REDELIVERIES,
        TRIMMED_UNREAD,
        DEAD_LETTERS
    }

    /** Where an epoch began. Entries up to {@code floor}, which can lie beyond the log's end, are not delivered. */
    record Start(long ordinal, StreamId floor) {}

    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final WatchedWord cursorWord;
    private final WatchedWord dueWord;
    private final TwinRecord starts;
    private final TwinRecord checkpoint;
    private final TwinRecord settings;
    private final AtomicCounter[] counters = new AtomicCounter[Counter.values().length];

    GroupControl(MappedRegion region) {
        this.region = region;
        words = region.buffer();
        cursorWord = new WatchedWord(words, CURSOR);
        dueWord = new WatchedWord(words, NEXT_DUE);
        starts = new TwinRecord(words, STARTS, RECORD_WORDS);
        checkpoint = new TwinRecord(words, CHECKPOINT, RECORD_WORDS);
        settings = new TwinRecord(words, SETTINGS, SETTINGS_WORDS);
        UnsafeBuffer values = new UnsafeBuffer(words, COUNTERS, CONSUMERS - COUNTERS);
        Arrays.setAll(counters, id -> new AtomicCounter(values, id));
    }

    static byte[] newHead(long serial, Start start) {
        UnsafeBuffer head = FileHeader.GROUP.newHead(CONSUMERS, FILE_BYTES, serial);
        head.putLong(NEXT_DUE, NEVER_DUE << DUE_SHIFT);
        head.putLong(CURSOR, CursorWord.of(0, start.ordinal));
        new TwinRecord(head, STARTS, RECORD_WORDS).write(start.ordinal, start.floor.millis(), start.floor.sequence());
        new TwinRecord(head, CHECKPOINT, RECORD_WORDS).write(CursorWord.of(0, start.ordinal));
        new TwinRecord(head, SETTINGS, SETTINGS_WORDS).write();
        return head.byteArray();
    }

    public MappedRegion region() {
        return region;
    }

    long get(int word) {
        return words.getLongVolatile(word);
    }

    WatchedWord watch(int word) {
        return new WatchedWord(words, word);
    }

    void raise(int word, long value) {
        Words.raise(words, word, value);
    }

    void increment(int word) {
        words.getAndAddLong(word, 1);
    }

    @SuppressWarnings("EnumOrdinal")
    AtomicCounter counter(Counter counter) {
        return counters[counter.ordinal()];
    }

    long cursor() {
        return cursorWord.get();
    }

    /** No record is at or above this ordinal. The cursor's own slot is taken before the cursor moves. */
    long recordsEnd() {
        return Math.max(CursorWord.ordinal(cursor()) + 1, get(HIGH_WATER));
    }

    boolean compareAndSetCursor(long expected, long cursor) {
        return words.compareAndSetLong(CURSOR, expected, cursor);
    }

    /** The start of this cursor's epoch. Read the cursor again afterwards: two SETIDs overwrite it. */
    Start startOf(long cursor) {
        long[] saved = Failures.intact(starts, region);
        int at = (CursorWord.epoch(cursor) & 1) * START_WORDS;
        return new Start(saved[at], new StreamId(saved[at + 1], saved[at + 2]));
    }

    void writeStart(int epoch, Start start) {
        long[] saved = Failures.intact(starts, region);
        int at = (epoch & 1) * START_WORDS;
        saved[at] = start.ordinal;
        saved[at + 1] = start.floor.millis();
        saved[at + 2] = start.floor.sequence();
        starts.write(saved);
    }

    long checkpointCursor() {
        long[] saved = checkpoint.read();
        saved = saved != null ? saved : checkpoint.readPrevious();
        return (saved != null ? saved : Failures.intact(checkpoint, region))[0];
    }

    void writeCheckpoint(long cursor) {
        checkpoint.write(cursor);
    }

    TwinRecord settings() {
        return settings;
    }

    long dueWord() {
        return dueWord.get();
    }

    static boolean isAnythingReleased(long dueWord) {
        return dueMillis(dueWord) != NEVER_DUE;
    }

    static long dueMillis(long dueWord) {
        return dueWord >>> DUE_SHIFT;
    }

    /** Tells consumers to look for released entries from this time on. */
    void announceDue(long millis) {
        long old;
        do {
            old = dueWord();
        } while (!replaceDue(old, Math.min(dueMillis(old), millis)));
    }

    /** Fails if anything was released since {@code dueWord} was read. */
    boolean replaceDue(long dueWord, long millis) {
        long count = (dueWord + 1) & ((1L << DUE_SHIFT) - 1);
        return words.compareAndSetLong(NEXT_DUE, dueWord, Math.min(millis, NEVER_DUE) << DUE_SHIFT | count);
    }

    static int consumerOffset(int consumer) {
        return CONSUMERS + consumer * CONSUMER_BYTES;
    }

    long consumerTime(int consumer, int which) {
        // Acquire: pairs with the release in setConsumerTime.
        return words.getLongAcquire(consumerOffset(consumer) + which);
    }

    void setConsumerTime(int consumer, int which, long millis) {
        // Release: pairs with the acquire in consumerTime.
        words.putLongRelease(consumerOffset(consumer) + which, millis);
    }
}
