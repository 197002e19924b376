package dev.millrace.internal.log;

import dev.millrace.Recovery;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.platform.Failures;
import dev.millrace.internal.platform.FileHeader;
import dev.millrace.internal.platform.Words;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.status.AtomicCounter;

/**
 * A log's file {@code stream}: one page of shared words. Its header's first fact is the log's serial.
 *
 * <pre>
 * offset                        written by
 *   64 deleted                  the holder of the catalogue lock
 *   72 trimmed below            anyone, by CAS: lower ordinals are trimmed
 *   80 deleted below            anyone, by CAS: lower ordinals are trimmed or tombstoned
 *   88 incarnation              recovery
 *   96 hand over until, ms      anyone who waits for the writer role
 *  128 first segment            the holder of the sync lock
 *  136 tail segment             the writer, after the end mark that leads there, so it may lag
 *  144 ordered from segment     the writer: IDs start afresh there, after XSETID lowered the top
 *  152 known ordinal            anyone, by CAS: a log that ends below it is damaged
 *  160 batch end                the writer: segment rank and offset, while it publishes a batch
 *  192 highest tombstone        anyone, by CAS, before setting one
 *  200 highest deleted by ID    anyone, by CAS
 *  208 tombstones changed       anyone, by adding one, after setting one
 *  256 first keyed ordinal      the writer, before the first entry with an idempotency key
 *  264 last keyed ordinal       the writer, before each such entry
 *  272 keys saved               the holder of the sync lock: the file "keys" covers ordinals up to this
 *  280 sealing                  the holder of the sync lock: a seal exists or is being written
 *  288 durable checkpoint       the holder of the sync lock: the checkpoint's version, once it has been flushed
 *  320, 384, 448                holders of the writer role, the settings lock and the sync lock
 *  512 settings                 a twin record, under the settings lock
 * 1024 checkpoint               a twin record, under the sync lock
 * 1280 ID marks                 a twin record, under the settings lock
 * 1536 last recovery            a twin record, under the sync lock
 * 2048 Agrona counters
 * </pre>
 *
 * <p>Ordering: every word is read and written as volatile. Words 64 to 127 are read with every entry and change rarely.
 */
public final class LogControl {
    public static final String FILE_NAME = "stream";

    public static final int DELETED = 64;
    public static final int TRIMMED_BELOW = 72;
    public static final int DELETED_BELOW = 80;
    public static final int INCARNATION = 88;
    public static final int HAND_OVER_UNTIL = 96;
    public static final int FIRST_SEGMENT = 128;
    public static final int TAIL_SEGMENT = 136;
    public static final int ORDERED_FROM_SEGMENT = 144;
    public static final int KNOWN_ORDINAL = 152;
    public static final int BATCH_END = 160;
    public static final int HIGHEST_TOMBSTONE = 192;
    public static final int HIGHEST_DELETED = 200;
    public static final int TOMBSTONES_CHANGED = 208;
    public static final int FIRST_KEYED = 256;
    public static final int LAST_KEYED = 264;
    public static final int KEYS_SAVED = 272;
    public static final int SEALING = 280;
    public static final int DURABLE_CHECKPOINT = 288;

    static final int WRITER_ROLE = 320;
    static final int SETTINGS_LOCK = 384;
    static final int SYNC_LOCK = 448;
    private static final int SETTINGS = 512;
    private static final int CHECKPOINT = 1024;
    private static final int ID_MARKS = 1280;
    private static final int LAST_RECOVERY = 1536;
    private static final int COUNTERS = 2048;

    private static final int SETTINGS_WORDS = 28;
    private static final int RECORD_WORDS = 12;

    /** A counter's ID is its position here, so new ones go last. */
    public enum Counter {
        HOT_THREAD_STALLS,
        REFUSED_FULL,
        BACK_PRESSURED,
        IDEMPOTENT_REPEATS
    }

    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final TwinRecord settings;
    private final TwinRecord checkpoint;
    private final TwinRecord idMarks;
    private final TwinRecord lastRecovery;
    private final AtomicCounter[] counters = new AtomicCounter[Counter.values().length];

    LogControl(MappedRegion region) {
        this.region = region;
        words = region.buffer();
        settings = new TwinRecord(words, SETTINGS, SETTINGS_WORDS);
        checkpoint = new TwinRecord(words, CHECKPOINT, RECORD_WORDS);
        idMarks = new TwinRecord(words, ID_MARKS, RECORD_WORDS);
        lastRecovery = new TwinRecord(words, LAST_RECOVERY, RECORD_WORDS);
        UnsafeBuffer values = new UnsafeBuffer(words, COUNTERS, words.capacity() - COUNTERS);
        Arrays.setAll(counters, id -> new AtomicCounter(values, id));
    }

    static byte[] newFile(long serial, long incarnation, StreamSettings settings) {
        UnsafeBuffer head = FileHeader.STREAM.newHead(MappedRegion.PAGE_BYTES, MappedRegion.PAGE_BYTES, serial);
        head.putLong(TRIMMED_BELOW, 1);
        head.putLong(DELETED_BELOW, 1);
        head.putLong(DURABLE_CHECKPOINT, 1);
        head.putLong(INCARNATION, incarnation);
        new TwinRecord(head, SETTINGS, SETTINGS_WORDS).write(SettingsCodec.encode(settings));
        new TwinRecord(head, CHECKPOINT, RECORD_WORDS).write();
        new TwinRecord(head, ID_MARKS, RECORD_WORDS).write();
        new TwinRecord(head, LAST_RECOVERY, RECORD_WORDS).write();
        return head.byteArray();
    }

    public MappedRegion region() {
        return region;
    }

    public long get(int word) {
        return words.getLongVolatile(word);
    }

    public WatchedWord watch(int word) {
        return new WatchedWord(words, word);
    }

    public WatchedWord watchSettings() {
        return settings.watchVersion();
    }

    public void set(int word, long value) {
        words.putLongVolatile(word, value);
    }

    /** Returns what the word was. */
    public long raise(int word, long value) {
        return Words.raise(words, word, value);
    }

    public boolean compareAndSet(int word, long expected, long value) {
        return words.compareAndSetLong(word, expected, value);
    }

    public void lower(int word, long value) {
        Words.lower(words, word, value);
    }

    public void increment(int word) {
        words.getAndAddLong(word, 1);
    }

    @SuppressWarnings("EnumOrdinal")
    public AtomicCounter counter(Counter counter) {
        return counters[counter.ordinal()];
    }

    /** Changes whenever the settings do. */
    public long settingsVersion() {
        return settings.version();
    }

    StreamSettings readSettings() {
        return SettingsCodec.decode(Failures.intact(settings, region));
    }

    public void write(StreamSettings changed) {
        settings.write(SettingsCodec.encode(changed));
    }

    /** The older copy stands in for one that a power loss tore: it only claims less. */
    public Checkpoint checkpoint() {
        long[] saved = checkpoint.read();
        saved = saved != null ? saved : checkpoint.readPrevious();
        return Checkpoint.decode(saved != null ? saved : Failures.intact(checkpoint, region));
    }

    public long checkpointVersion() {
        return checkpoint.version();
    }

    /** The checkpoint for callers who are promised durability: the one before, while the latest is being flushed. */
    public Checkpoint flushedCheckpoint() {
        while (true) {
            long version = checkpoint.version();
            long[] previous = get(DURABLE_CHECKPOINT) == version ? null : checkpoint.readPrevious();
            Checkpoint flushed = previous == null ? checkpoint() : Checkpoint.decode(previous);
            if (checkpoint.version() == version) {
                return flushed;
            }
        }
    }

    public void write(Checkpoint saved) {
        checkpoint.write(saved.encode());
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
