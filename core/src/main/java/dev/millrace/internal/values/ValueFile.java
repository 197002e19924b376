package dev.millrace.internal.values;

import static dev.millrace.internal.values.ValueRecord.CHECKSUM;
import static dev.millrace.internal.values.ValueRecord.EXPIRES;
import static dev.millrace.internal.values.ValueRecord.KEY;
import static dev.millrace.internal.values.ValueRecord.KEY_LENGTH;
import static dev.millrace.internal.values.ValueRecord.STAMP;
import static dev.millrace.internal.values.ValueRecord.VALUE_LENGTH;

import dev.millrace.DamagedStoreException;
import dev.millrace.Name;
import dev.millrace.Value;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.threads.Words;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.agrona.BitUtil;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One generation of the small values, {@code values-<id>}: a chain of records, of which the last for a key counts. Its header's facts: its ID,
 * the incarnation that made it, and the stamp of the file before. For one thread at a time.
 *
 * <pre>
 *  64 reserved   anyone, by adding: where the next record goes
 *  72 linked     anyone, by adding one after a link, so it may lag
 *  80 synced     whoever syncs: so many records are on the device
 *  88 flushing   whoever syncs: it stays 1 if that fails, since the kernel then takes the pages for clean
 *  96 copied     its maker: where the records from the file before end
 * 128 first link
 *
 * 0      4          8            16      24           28                   32
 * +------+----------+------------+-------+------------+--------------------+-----+-------+
 * | link | checksum | expires ms | stamp | key length | value length or -1 | key | value |
 * +------+----------+------------+-------+------------+--------------------+-----+-------+
 * </pre>
 *
 * <p>Owner: a process writes a record in the space that it has reserved, and then links it to the last by CAS. So one that is paused or
 * dead holds nobody up. A link of -1 seals the file.
 *
 * <p>Crash: a file from an earlier incarnation counts as sealed, at the first record that is not whole.
 */
final class ValueFile implements AutoCloseable {
    static final String PREFIX = "values-";
    static final int FIRST_RECORD = 136;
    // With the file's own words.
    static final int MOST_RECORD_BYTES = FIRST_RECORD + ValueRecord.MOST_BYTES + Long.BYTES;

    private static final int RESERVED = 64;
    private static final int LINKED = 72;
    private static final int SYNCED = 80;
    private static final int FLUSHING = 88;
    private static final int COPIED = 96;
    private static final int FIRST_LINK = 128;
    private static final int SEALED = -1;

    private final StoreContext store;
    private final MappedRegion region;
    private final UnsafeBuffer bytes;

    private final long seed = ThreadLocalRandom.current().nextLong();
    // Open addressing: where each key's last record is.
    private int[] places = new int[64];
    // By place: the records that have a bad byte, as they were. Their keys are known, and have no value that can be
    // given.
    private final Int2ObjectHashMap<UnsafeBuffer> mended = new Int2ObjectHashMap<>();
    private int keys;
    private int last = FIRST_LINK;
    private long records;
    private long stamp;
    private long flushedAt = -1;
    // Of each key's last record, unless that removes it.
    private long storedBytes;

    private ValueFile(StoreContext store, MappedRegion region) {
        this.store = store;
        this.region = region;
        this.bytes = region.buffer();
        this.stamp = FileHeader.fact(bytes, 2);
    }

    static Path pathOf(StoreContext store, long id) {
        return store.directory().resolve(PREFIX + id);
    }

    /** Null if it is not there. */
    static @Nullable ValueFile open(StoreContext store, long id) {
        MappedRegion region = FileHeader.VALUES.map(store.disk(), pathOf(store, id), id);
        return region == null ? null : new ValueFile(store, region);
    }

    /** Makes a file with the live records of a sealed one, on the device. */
    static void create(
            StoreContext store, long id, int length, @Nullable ValueFile sealed, long nowMillis, long stamp) {
        UnsafeBuffer head = FileHeader.VALUES.newHead(FIRST_RECORD, length, id, store.incarnation(), stamp);
        store.disk().create(pathOf(store, id), head.byteArray(), length);
        try (ValueFile file = open(store, id)) {
            if (file != null) {
                file.fill(sealed, nowMillis);
                store.flusher().flush(file.region);
                store.flusher().flush(store.directory());
            }
        }
    }

    private void fill(@Nullable ValueFile sealed, long nowMillis) {
        int end = FIRST_RECORD;
        for (int place : sealed == null ? new int[0] : sealed.live(nowMillis).toArray()) {
            int length = Objects.requireNonNull(sealed).lengthAt(place);
            bytes.putBytes(end + CHECKSUM, sealed.bytes, place + CHECKSUM, length - CHECKSUM);
            bytes.putInt(last, end);
            last = end;
            end += BitUtil.align(length, Long.BYTES);
            records++;
        }
        bytes.putLong(RESERVED, end);
        bytes.putLong(COPIED, end);
        bytes.putLong(LINKED, records);
        bytes.putLong(SYNCED, records);
    }

    long id() {
        return FileHeader.fact(bytes, 0);
    }

    /** Of the latest change, as of the last {@link #catchUp}. */
    long stamp() {
        return stamp;
    }

    /** As {@link #liveBytes}, but with the values that have expired. It costs nothing. */
    long storedBytes() {
        return storedBytes;
    }

    long capacity() {
        return bytes.capacity();
    }

    private boolean isStale() {
        return FileHeader.fact(bytes, 1) != store.incarnation();
    }

    /** Reads the records that are new. Returns whether the file is sealed. */
    boolean catchUp() {
        long synced = bytes.getLongVolatile(SYNCED);
        long least = isStale() ? synced : Math.max(synced, bytes.getLongVolatile(LINKED));
        // Acquire: pairs with the CAS in tryLink.
        int next = bytes.getIntVolatile(last);
        for (; next != 0 && next != SEALED; next = bytes.getIntVolatile(last)) {
            int place = follow(next, synced);
            if (place == 0) {
                break;
            }
            index(place);
            // Those that were copied from the file before come in any order.
            stamp = place < bytes.getLong(COPIED) || isDamaged(place)
                    ? stamp
                    : Math.max(stamp, bytes.getLong(place + STAMP));
            last = place;
            records++;
        }
        if (records < least || (next != 0 && next != SEALED && !isStale())) {
            throw new DamagedStoreException(
                    region.path(),
                    last,
                    "values after this one are missing or unreadable, so any key may have lost its latest change");
        }
        return next == SEALED || isStale();
    }

    private boolean isWhole(int place) {
        return isPlace(place) && ValueRecord.isWhole(bytes, place) && !isLost(place);
    }

    private boolean isPlace(int place) {
        return place >= FIRST_RECORD
                && place % Long.BYTES == 0
                && place <= bytes.capacity() - KEY
                && records < bytes.capacity() / KEY;
    }

    /** Where a link leads, even past one bad byte in it or in the record; 0 if that cannot be told. */
    private int follow(int link, long synced) {
        if (isWhole(link)) {
            return link;
        } else if (isStale() && records >= synced) {
            return 0;
        }
        UnsafeBuffer record = isPlace(link) ? ValueRecord.mend(bytes, link) : null;
        if (record != null) {
            mended.put(link, record);
            return link;
        }
        // Unless two processes raced, it led to the record that lies next.
        int following = last == FIRST_LINK ? FIRST_RECORD : last + BitUtil.align(lengthAt(last), Long.BYTES);
        int flips = link ^ following;
        boolean oneByte = flips >>> (Integer.numberOfTrailingZeros(flips) & -Byte.SIZE) >>> Byte.SIZE == 0;
        return oneByte && isWhole(following) ? following : 0;
    }

    /** Whether it follows a transaction that a power loss took. */
    private boolean isLost(int place) {
        return isStale()
                && records >= bytes.getLongVolatile(SYNCED)
                && store.journal().isLost(bytes.getLong(place + STAMP));
    }

    private int lengthAt(int place) {
        return isDamaged(place)
                ? Objects.requireNonNull(mended.get(place)).capacity()
                : ValueRecord.length(bytes, place);
    }

    byte[] keyAt(int place) {
        return isDamaged(place)
                ? ValueRecord.key(Objects.requireNonNull(mended.get(place)), 0)
                : ValueRecord.key(bytes, place);
    }

    boolean isDamaged(int place) {
        return mended.containsKey(place);
    }

    boolean isDamaged(byte[] key) {
        return !mended.isEmpty() && isDamaged(places[slotOf(key)]);
    }

    DamagedStoreException damageAt(int place) {
        return new DamagedStoreException(
                region.path(),
                place,
                "the value of '%s' fails its checksum (deleting that key clears this, and no other is affected)"
                        .formatted(Name.of(keyAt(place))));
    }

    /** After damage that has broken the chain: takes in the whole records that lie beyond it, in the order in which they lie. */
    void readPastDamage() {
        for (int place = Math.max(last, FIRST_RECORD); place <= bytes.capacity() - KEY; place += Long.BYTES) {
            if (ValueRecord.isWhole(bytes, place)) {
                index(place);
                place += BitUtil.align(lengthAt(place), Long.BYTES) - Long.BYTES;
            }
        }
    }

    private void index(int place) {
        if (2 * keys >= places.length) {
            int[] old = places;
            places = new int[2 * old.length];
            Arrays.stream(old).filter(each -> each != 0).forEach(each -> places[slotOf(keyAt(each))] = each);
        }
        int slot = slotOf(keyAt(place));
        keys += places[slot] == 0 ? 1 : 0;
        storedBytes += spaceOf(place) - spaceOf(places[slot]);
        places[slot] = place;
    }

    private int spaceOf(int place) {
        return isLive(place, 0) ? BitUtil.align(lengthAt(place), Long.BYTES) : 0;
    }

    private int slotOf(byte[] key) {
        long hash = seed;
        for (byte unit : key) {
            hash = Words.mix(hash, unit);
        }

        int slot = (int) (Words.mix(hash, key.length) >>> Integer.SIZE) & (places.length - 1);
        while (places[slot] != 0 && !Arrays.equals(keyAt(places[slot]), key)) {
            slot = (slot + 1) & (places.length - 1);
        }
        return slot;
    }

    private boolean isLive(int place, long nowMillis) {
        return place != 0
                && (isDamaged(place)
                        || (bytes.getInt(place + VALUE_LENGTH) >= 0
                                && (bytes.getLong(place + EXPIRES) == 0
                                        || bytes.getLong(place + EXPIRES) > nowMillis)));
    }

    /** Where the values are, as of the last {@link #catchUp}. */
    IntStream live(long nowMillis) {
        return Arrays.stream(places).filter(place -> isLive(place, nowMillis));
    }

    long liveBytes(long nowMillis) {
        return live(nowMillis).mapToLong(this::spaceOf).sum();
    }

    Optional<Value> get(byte[] key, long nowMillis) {
        return Optional.of(places[slotOf(key)])
                .filter(place -> isLive(place, nowMillis))
                .map(this::valueAt);
    }

    Value valueAt(int place) {
        if (isDamaged(place)) {
            throw damageAt(place);
        }
        long expires = bytes.getLong(place + EXPIRES);
        return Value.of(ValueRecord.copy(
                        bytes, place + KEY + bytes.getInt(place + KEY_LENGTH), bytes.getInt(place + VALUE_LENGTH)))
                .expiringAt(expires == 0 ? null : Instant.ofEpochMilli(expires));
    }

    /** Writes a record that is not yet linked, and returns its place; 0 if the file is full. */
    int write(byte[] key, @Nullable Value value, long stampOfChange) {
        byte[] content = value == null ? new byte[0] : value.bytes();
        int length = BitUtil.align(KEY + key.length + content.length, Long.BYTES);
        long reserved = bytes.getAndAddLong(RESERVED, length);
        if (reserved < FIRST_RECORD || reserved + length > bytes.capacity()) {
            return 0;
        }
        int place = (int) reserved;
        bytes.putLong(
                place + EXPIRES,
                value == null ? 0 : value.expiresAt().map(Instant::toEpochMilli).orElse(0L));
        bytes.putLong(place + STAMP, stampOfChange);
        bytes.putInt(place + KEY_LENGTH, key.length);
        bytes.putInt(place + VALUE_LENGTH, value == null ? -1 : content.length);
        bytes.putBytes(place + KEY, key);
        bytes.putBytes(place + KEY + key.length, content);
        bytes.putInt(place + CHECKSUM, ValueRecord.checksum(bytes, place));
        return place;
    }

    /** Fails if another has been linked since the last {@link #catchUp}. */
    boolean tryLink(int place) {
        boolean linked = bytes.compareAndSetInt(last, 0, place);
        bytes.getAndAddLong(LINKED, linked ? 1 : 0);
        return linked;
    }

    void seal() {
        while (!catchUp()) {
            bytes.compareAndSetInt(last, 0, SEALED);
        }
    }

    /** It needs no {@link #catchUp}. */
    void sync() {
        long linked = bytes.getLongVolatile(LINKED);
        if (linked != flushedAt && !isStale() && store.flusher().isPromised()) {
            store.journal().flush();
            if (flushedAt < 0) {
                // Whoever made this file the current one may have died first.
                store.flusher().flush(store.header());
            }
            if (bytes.getAndSetLong(FLUSHING, 1) != 0) {
                store.flusher().rewrite(region);
            } else {
                store.flusher().flush(region);
            }
            store.flusher().requireStillNamed(store.header());
            bytes.putLongVolatile(FLUSHING, 0);
            Words.raise(bytes, SYNCED, linked);
            flushedAt = linked;
        }
    }

    @Override
    public void close() {
        region.close();
    }
}
