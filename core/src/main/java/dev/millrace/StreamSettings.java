package dev.millrace;

import dev.millrace.internal.text.Checks;
import java.time.Duration;

/** Settings stored with a stream. The defaults behave as Redis does. Immutable: each {@code with} method returns a copy. */
public final class StreamSettings {
    private static final StreamSettings DEFAULTS = new StreamSettings();

    // Set only on a fresh copy, before it is returned.
    private int nodeMaxEntries = 100;
    private int nodeMaxBytes = 4096;
    private int maxEntryBytes = 16 << 20;
    private int maxSegmentBytes = 16 << 20;
    private int laneCapacity = 16_384;
    private Duration idempotenceWindow = Duration.ofSeconds(100);
    private int idempotenceKeys = 100;
    private long retainEntries;
    private long retainBytes;
    private Duration retainAge = Duration.ZERO;
    private boolean keepUnacknowledged;
    private boolean noDelete;
    private long maxBacklog;
    private long reserveBytes;
    private boolean wakeSleepers;

    private StreamSettings() {}

    /** The defaults. */
    public static StreamSettings defaults() {
        return DEFAULTS;
    }

    /** Closes a node at this many entries; 0 means no limit. */
    public StreamSettings withNodeMaxEntries(int entries) {
        StreamSettings copy = copy();
        copy.nodeMaxEntries = Checks.between("nodeMaxEntries", entries, 0, Integer.MAX_VALUE);
        return copy;
    }

    /** Closes a node at this many bytes; 0 means no limit. */
    public StreamSettings withNodeMaxBytes(int bytes) {
        StreamSettings copy = copy();
        copy.nodeMaxBytes = Checks.between("nodeMaxBytes", bytes, 0, Integer.MAX_VALUE);
        return copy;
    }

    /** Refuses larger entries. From 64 bytes to 120 MiB. */
    public StreamSettings withMaxEntryBytes(int bytes) {
        StreamSettings copy = copy();
        copy.maxEntryBytes = Checks.between("maxEntryBytes", bytes, 64, 120 << 20);
        return copy;
    }

    /** Lets segments grow to this size, from 32 KiB to 1 GiB. A larger entry or batch gets a segment that fits it. */
    public StreamSettings withMaxSegmentBytes(int bytes) {
        StreamSettings copy = copy();
        copy.maxSegmentBytes = Checks.between("maxSegmentBytes", bytes, 32 << 10, 1 << 30);
        return copy;
    }

    /** Sizes the lanes created from now on, from 1 to 2^24 entries. A lane keeps 32 bytes on disk for each. */
    public StreamSettings withLaneCapacity(int entries) {
        StreamSettings copy = copy();
        copy.laneCapacity = Checks.between("laneCapacity", entries, 1, 1 << 24);
        return copy;
    }

    /** Remembers idempotency keys for this long, from a second to a day. A change forgets every key. */
    public StreamSettings withIdempotenceWindow(Duration window) {
        StreamSettings copy = copy();
        copy.idempotenceWindow = Duration.ofMillis(Checks.between(
                "idempotenceWindow in ms", Checks.millis("idempotenceWindow", window), 1_000, 86_400_000));
        return copy;
    }

    /** Remembers this many idempotency keys for each producer, from 1 to 10,000. A change forgets every key. */
    public StreamSettings withIdempotenceKeys(int keys) {
        StreamSettings copy = copy();
        copy.idempotenceKeys = Checks.between("idempotenceKeys", keys, 1, 10_000);
        return copy;
    }

    /** Has the housekeeper trim to the newest {@code entries}, every second and at each new segment; 0 turns this off. */
    public StreamSettings withRetainEntries(long entries) {
        StreamSettings copy = copy();
        copy.retainEntries = Checks.atLeast("retainEntries", entries, 0);
        return copy;
    }

    /** Has the housekeeper trim whole segments while the entries take more than this, at least 128 KiB; 0 turns this off. New segments are kept to a quarter of it. */
    public StreamSettings withRetainBytes(long bytes) {
        StreamSettings copy = copy();
        copy.retainBytes = bytes == 0 ? 0 : Checks.atLeast("retainBytes", bytes, 128 << 10);
        return copy;
    }

    /** Has the housekeeper trim entries whose ID's time is older than this, on an idle stream too; zero turns this off. */
    public StreamSettings withRetainAge(Duration age) {
        StreamSettings copy = copy();
        copy.retainAge = Duration.ofMillis(Checks.millis("retainAge", age));
        return copy;
    }

    /** Makes retention stop at the first entry that some group has pending or unread. Explicit trims do not stop. */
    public StreamSettings withKeepUnacknowledged(boolean keep) {
        StreamSettings copy = copy();
        copy.keepUnacknowledged = keep;
        return copy;
    }

    /** Refuses trims, deletes and deleting the stream, with {@code NO_DELETE}. It cannot go with retention. */
    public StreamSettings withNoDelete(boolean noDelete) {
        StreamSettings copy = copy();
        copy.noDelete = noDelete;
        return copy;
    }

    /** Refuses appends while some group has this many entries pending or unread; 0 turns this off. */
    public StreamSettings withMaxBacklog(long entries) {
        StreamSettings copy = copy();
        copy.maxBacklog = Checks.atLeast("maxBacklog", entries, 0);
        return copy;
    }

    /**
     * Has the housekeeper {@link MappedStream#reserve} this much whenever the stream stands still for a second, as far as
     * the disk has room; 0 turns this off. Turning it on upgrades a store in format 1.
     */
    public StreamSettings withReserveBytes(long bytes) {
        StreamSettings copy = copy();
        copy.reserveBytes = Checks.atLeast("reserveBytes", bytes, 0);
        return copy;
    }

    /**
     * Lets blocking reads and {@link Doorbell}s sleep until they are woken, where they would poll. Each commit then costs a
     * fence, and a system call for each thread that is asleep. Turning it on upgrades a store in format 1.
     */
    public StreamSettings withWakeSleepers(boolean wake) {
        StreamSettings copy = copy();
        copy.wakeSleepers = wake;
        return copy;
    }

    /** The entries at which a node closes; 100 by default. */
    public int nodeMaxEntries() {
        return nodeMaxEntries;
    }

    /** The bytes at which a node closes; 4,096 by default. */
    public int nodeMaxBytes() {
        return nodeMaxBytes;
    }

    /** The most bytes in an entry's names and values, with their length prefixes; 16 MiB by default. */
    public int maxEntryBytes() {
        return maxEntryBytes;
    }

    /** The size up to which segments double; 16 MiB by default. */
    public int maxSegmentBytes() {
        return maxSegmentBytes;
    }

    /** The entries that may wait in a producer's lane; 16,384 by default. */
    public int laneCapacity() {
        return laneCapacity;
    }

    /** How long after its entry's ID an idempotency key is remembered; 100 seconds by default. */
    public Duration idempotenceWindow() {
        return idempotenceWindow;
    }

    /** The idempotency keys remembered for each producer; 100 by default. */
    public int idempotenceKeys() {
        return idempotenceKeys;
    }

    /** The entries that retention keeps; 0 for no limit. */
    public long retainEntries() {
        return retainEntries;
    }

    /** The bytes of entries that retention keeps; 0 for no limit. */
    public long retainBytes() {
        return retainBytes;
    }

    /** The age up to which retention keeps entries; zero for no limit. */
    public Duration retainAge() {
        return retainAge;
    }

    /** Whether retention stops at the first entry that some group has not acknowledged. */
    public boolean keepUnacknowledged() {
        return keepUnacknowledged;
    }

    /** Whether trims and deletes are refused. */
    public boolean noDelete() {
        return noDelete;
    }

    /** The unacknowledged entries at which appends are refused; 0 for no limit. */
    public long maxBacklog() {
        return maxBacklog;
    }

    /** The room that the housekeeper keeps ready while the stream stands still; 0 for none. */
    public long reserveBytes() {
        return reserveBytes;
    }

    /** Whether the writer wakes those who wait for the stream. */
    public boolean wakeSleepers() {
        return wakeSleepers;
    }

    private StreamSettings copy() {
        StreamSettings copy = new StreamSettings();
        copy.nodeMaxEntries = nodeMaxEntries;
        copy.nodeMaxBytes = nodeMaxBytes;
        copy.maxEntryBytes = maxEntryBytes;
        copy.maxSegmentBytes = maxSegmentBytes;
        copy.laneCapacity = laneCapacity;
        copy.idempotenceWindow = idempotenceWindow;
        copy.idempotenceKeys = idempotenceKeys;
        copy.retainEntries = retainEntries;
        copy.retainBytes = retainBytes;
        copy.retainAge = retainAge;
        copy.keepUnacknowledged = keepUnacknowledged;
        copy.noDelete = noDelete;
        copy.maxBacklog = maxBacklog;
        copy.reserveBytes = reserveBytes;
        copy.wakeSleepers = wakeSleepers;
        return copy;
    }
}
