package dev.millrace;

import static dev.millrace.internal.settings.Check.atLeast;
import static dev.millrace.internal.settings.Check.between;
import static dev.millrace.internal.settings.Check.wholeMillis;
import static dev.millrace.internal.settings.ValueType.COUNT;
import static dev.millrace.internal.settings.ValueType.FIELD;
import static dev.millrace.internal.settings.ValueType.INT_COUNT;
import static dev.millrace.internal.settings.ValueType.INT_SIZE;
import static dev.millrace.internal.settings.ValueType.SIZE;
import static dev.millrace.internal.settings.ValueType.SWITCH;
import static dev.millrace.internal.settings.ValueType.TIME;

import dev.millrace.internal.settings.FieldList;
import dev.millrace.internal.settings.Option;
import dev.millrace.internal.settings.Options;
import dev.millrace.internal.settings.Schema;
import dev.millrace.internal.settings.Words;
import dev.millrace.internal.text.Checks;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Settings stored with a stream.  Immutable: each {@code with} method returns a copy. */
public final class StreamSettings extends Options<StreamSettings> {
    private static final Schema<StreamSettings> SCHEMA = new Schema<>(StreamSettings::new);

    private static final Option<Long> RETAIN_ENTRIES = SCHEMA.declare("retainEntries", 0L, atLeast(0))
            .storedAt(7, Words.LONG)
            .typed(COUNT.orOff(0L), "Keep the newest N entries");
    private static final Option<Long> RETAIN_BYTES = SCHEMA.declare(
                    "retainBytes", 0L, (name, bytes) -> bytes == 0 ? 0 : Checks.atLeast(name, bytes, 128 << 10))
            .storedAt(8, Words.LONG)
            .typed(SIZE.orOff(0L), "Keep about this much");
    private static final Option<Duration> RETAIN_AGE = SCHEMA.declare("retainAge", Duration.ZERO, wholeMillis())
            .storedAt(9, Words.MILLIS)
            .typed(TIME.orOff(Duration.ZERO), "Keep entries for this long");
    private static final Option<Boolean> KEEP_UNACKNOWLEDGED = SCHEMA.declare("keepUnacknowledged", true)
            .storedAt(10, Words.FLAG)
            .typed(SWITCH, "Retention spares what a group still needs");
    private static final Option<Boolean> NO_DELETE =
            SCHEMA.declare("noDelete", false).storedAt(11, Words.FLAG).typed(SWITCH, "Refuse trims and deletes");
    private static final Option<Long> MAX_BACKLOG = SCHEMA.declare("maxBacklog", 0L, atLeast(0))
            .storedAt(12, Words.LONG)
            .typed(COUNT.orOff(0L), "Refuse appends at N unacknowledged");
    private static final Option<Long> RESERVE_BYTES = SCHEMA.declare("reserveBytes", 0L, atLeast(0))
            .storedAt(13, Words.LONG)
            .typed(SIZE.orOff(0L), "Keep this much room ready");
    private static final Option<Boolean> WAKE_SLEEPERS = SCHEMA.declare("wakeSleepers", false)
            .storedAt(14, Words.FLAG)
            .typed(SWITCH, "The writer wakes blocked readers");
    private static final Option<List<Field>> INDEX = SCHEMA.declare("index", List.of(), FieldList.check(64))
            .storedAt(16, FieldList.words(64))
            .typed(FieldList.TEXT, "Index entries by these fields");
    private static final Option<Optional<Field>> KEEP_LATEST = SCHEMA.optional("keepLatest", FieldList.checkOfOne(24))
            .storedAt(24, FieldList.wordsOfOne(24))
            .typed(FIELD, "Keep each value's latest entry");
    private static final Option<Integer> MAX_KEPT_KEYS = SCHEMA.declare("maxKeptKeys", 100_000, between(1, 2_000_000))
            .storedAt(15, Words.intOr(100_000))
            .typed(INT_COUNT, "Retention stops at N kept keys");
    private static final Option<Integer> MAX_ENTRY_BYTES = SCHEMA.declare(
                    "maxEntryBytes", 16 << 20, between(64, 120 << 20))
            .storedAt(2, Words.INT)
            .typed(INT_SIZE, "Refuse larger entries");
    private static final Option<Integer> MAX_SEGMENT_BYTES = SCHEMA.declare(
                    "maxSegmentBytes", 16 << 20, between(32 << 10, 1 << 30))
            .storedAt(3, Words.INT)
            .typed(INT_SIZE, "Segments double up to this size");
    private static final Option<Integer> NODE_MAX_ENTRIES = SCHEMA.declare(
                    "nodeMaxEntries", 100, between(0, Integer.MAX_VALUE))
            .storedAt(0, Words.INT)
            .typed(INT_COUNT.orOff(0), "A block closes at N entries");
    private static final Option<Integer> NODE_MAX_BYTES = SCHEMA.declare(
                    "nodeMaxBytes", 4096, between(0, Integer.MAX_VALUE))
            .storedAt(1, Words.INT)
            .typed(INT_SIZE.orOff(0), "A block closes at this size");
    private static final Option<Integer> LANE_CAPACITY = SCHEMA.declare("laneCapacity", 16_384, between(1, 1 << 24))
            .storedAt(4, Words.INT)
            .typed(INT_COUNT, "Entries that may wait in a new lane");
    private static final Option<Duration> IDEMPOTENCE_WINDOW = SCHEMA.declare(
                    "idempotenceWindow", Duration.ofSeconds(100), StreamSettings::secondToDay)
            .storedAt(5, Words.MILLIS)
            .typed(TIME, "How long idempotency keys are kept");
    private static final Option<Integer> IDEMPOTENCE_KEYS = SCHEMA.declare(
                    "idempotenceKeys", 10_000, between(1, 10_000))
            .storedAt(6, Words.INT)
            .typed(INT_COUNT, "Keys kept for each producer");

    private static final StreamSettings DEFAULTS = SCHEMA.defaults();

    private StreamSettings(Object[] values) {
        super(SCHEMA, values);
    }

    /** The defaults. */
    public static StreamSettings defaults() {
        return DEFAULTS;
    }

    /** Closes a block, which Redis calls a node, at this many entries; 0 means no limit. */
    public StreamSettings withNodeMaxEntries(int entries) {
        return with(NODE_MAX_ENTRIES, entries);
    }

    /** Closes a block at this many bytes; 0 means no limit. */
    public StreamSettings withNodeMaxBytes(int bytes) {
        return with(NODE_MAX_BYTES, bytes);
    }

    /** Refuses larger entries. From 64 bytes to 120 MiB. */
    public StreamSettings withMaxEntryBytes(int bytes) {
        return with(MAX_ENTRY_BYTES, bytes);
    }

    /** Lets segments grow to this size, from 32 KiB to 1 GiB. A larger entry or batch gets a segment that fits it. */
    public StreamSettings withMaxSegmentBytes(int bytes) {
        return with(MAX_SEGMENT_BYTES, bytes);
    }

    /** Sizes the lanes created from now on, from 1 to 2^24 entries. A lane keeps 32 bytes on disk for each. */
    public StreamSettings withLaneCapacity(int entries) {
        return with(LANE_CAPACITY, entries);
    }

    /** Remembers idempotency keys for this long, from a second to a day. A change forgets every key. */
    public StreamSettings withIdempotenceWindow(Duration window) {
        return with(IDEMPOTENCE_WINDOW, window);
    }

    /** Remembers this many idempotency keys for each producer, from 1 to 10,000. A change forgets every key. */
    public StreamSettings withIdempotenceKeys(int keys) {
        return with(IDEMPOTENCE_KEYS, keys);
    }

    /** Has the housekeeper trim to the newest {@code entries}, every second and at each new segment; 0 turns this off. */
    public StreamSettings withRetainEntries(long entries) {
        return with(RETAIN_ENTRIES, entries);
    }

    /** Has the housekeeper trim whole segments while the entries take more than this, at least 128 KiB; 0 turns this off. New segments are kept to a quarter of it. */
    public StreamSettings withRetainBytes(long bytes) {
        return with(RETAIN_BYTES, bytes);
    }

    /** Has the housekeeper trim entries whose ID's time is older than this, on an idle stream too; zero turns this off. */
    public StreamSettings withRetainAge(Duration age) {
        return with(RETAIN_AGE, age);
    }

    /** Makes retention stop at the first entry that some group has pending or unread. On by default. Explicit trims do not stop. */
    public StreamSettings withKeepUnacknowledged(boolean keep) {
        return with(KEEP_UNACKNOWLEDGED, keep);
    }

    /** Refuses trims, deletes and deleting the stream, with {@code NO_DELETE}. It cannot go with retention. */
    public StreamSettings withNoDelete(boolean noDelete) {
        return with(NO_DELETE, noDelete);
    }

    /** Refuses appends while some group has this many entries pending or unread; 0 turns this off. */
    public StreamSettings withMaxBacklog(long entries) {
        return with(MAX_BACKLOG, entries);
    }

    /**
     * Has the housekeeper {@link MappedStream#reserve} this much whenever the stream stands still for a second, as far as
     * the disk has room; 0 turns this off.
     */
    public StreamSettings withReserveBytes(long bytes) {
        return with(RESERVE_BYTES, bytes);
    }

    /**
     * Lets blocking reads and {@link Doorbell}s sleep until they are woken, where they would poll. Each commit then costs a
     * fence, and a system call for each thread that is asleep.
     */
    public StreamSettings withWakeSleepers(boolean wake) {
        return with(WAKE_SLEEPERS, wake);
    }

    /**
     * Has these fields indexed in the background, for {@link MappedStream#find} and {@link MappedStream#latest}; none turns this off.
     * Their names may take 64 bytes in all, counting a comma between each two.
     */
    public StreamSettings withIndex(Field... fields) {
        return with(INDEX, List.of(fields));
    }

    /**
     * Keeps the newest entry of each of this field's values through retention and trims, for {@link MappedStream#latest} and
     * {@link MappedStream#latestReader}, and indexes the field. Its name may take 24 bytes. Null turns this off, and discards the
     * trimmed entries that were kept. To change the field, turn it off first.
     */
    public StreamSettings withKeepLatest(@Nullable Field field) {
        return with(KEEP_LATEST, Optional.ofNullable(field));
    }

    /** Stops retention, and holds trimmed segments, when more keys than this would have to be kept. From 1 to 2,000,000. */
    public StreamSettings withMaxKeptKeys(int keys) {
        return with(MAX_KEPT_KEYS, keys);
    }

    /** The fields that are indexed, apart from that of {@link #keepLatest}. */
    public List<Field> index() {
        return get(INDEX);
    }

    /** Whether the field is in {@link #index}, or is that of {@link #keepLatest}. */
    public boolean isIndexed(Field field) {
        return index().contains(field) || keepLatest().equals(Optional.of(field));
    }

    /** The field whose values each keep their newest entry. */
    public Optional<Field> keepLatest() {
        return get(KEEP_LATEST);
    }

    /** The most keys that are kept through trims; 100,000 by default. */
    public int maxKeptKeys() {
        return get(MAX_KEPT_KEYS);
    }

    /** The entries at which a block closes; 100 by default. */
    public int nodeMaxEntries() {
        return get(NODE_MAX_ENTRIES);
    }

    /** The bytes at which a block closes; 4,096 by default. */
    public int nodeMaxBytes() {
        return get(NODE_MAX_BYTES);
    }

    /** The most bytes in an entry's names and values, with their length prefixes; 16 MiB by default. */
    public int maxEntryBytes() {
        return get(MAX_ENTRY_BYTES);
    }

    /** The size up to which segments double; 16 MiB by default. */
    public int maxSegmentBytes() {
        return get(MAX_SEGMENT_BYTES);
    }

    /** The entries that may wait in a producer's lane; 16,384 by default. */
    public int laneCapacity() {
        return get(LANE_CAPACITY);
    }

    /** How long after its entry's ID an idempotency key is remembered; 100 seconds by default. */
    public Duration idempotenceWindow() {
        return get(IDEMPOTENCE_WINDOW);
    }

    /** The idempotency keys remembered for each producer; 10,000 by default. */
    public int idempotenceKeys() {
        return get(IDEMPOTENCE_KEYS);
    }

    /** The entries that retention keeps; 0 for no limit. */
    public long retainEntries() {
        return get(RETAIN_ENTRIES);
    }

    /** The bytes of entries that retention keeps; 0 for no limit. */
    public long retainBytes() {
        return get(RETAIN_BYTES);
    }

    /** The age up to which retention keeps entries; zero for no limit. */
    public Duration retainAge() {
        return get(RETAIN_AGE);
    }

    /** Whether retention stops at the first entry that some group has not acknowledged. */
    public boolean keepUnacknowledged() {
        return get(KEEP_UNACKNOWLEDGED);
    }

    /** Whether trims and deletes are refused. */
    public boolean noDelete() {
        return get(NO_DELETE);
    }

    /** The unacknowledged entries at which appends are refused; 0 for no limit. */
    public long maxBacklog() {
        return get(MAX_BACKLOG);
    }

    /** The room that the housekeeper keeps ready while the stream stands still; 0 for none. */
    public long reserveBytes() {
        return get(RESERVE_BYTES);
    }

    /** Whether the writer wakes those who wait for the stream. */
    public boolean wakeSleepers() {
        return get(WAKE_SLEEPERS);
    }

    private static Duration secondToDay(String name, Duration value) {
        return Duration.ofMillis(Checks.between(name + " in ms", Checks.millis(name, value), 1_000, 86_400_000));
    }
}
