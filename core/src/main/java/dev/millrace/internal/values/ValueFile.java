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
import dev.millrace.internal.text.ByteArrays;
import dev.millrace.internal.threads.Words;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.agrona.BitUtil;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.IntArrayList;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One generation of the small values, {@code values-<id>}: a chain of records, of which the last for a key counts. Its header's facts: its ID,
 * the incarnation that made it, the stamp of the file before, and the seed of its hashes. Its last fifth is its {@link ValueIndex}. For one
 * thread at a time.
 *
 * <pre>
 *  64 reserved   anyone, by adding: where the next record goes
 *  72 linked     anyone, by adding one after a link, so it may lag
 *  80 synced     whoever syncs: so many records are on the device
 *  88 flushing   whoever syncs: it stays 1 if that fails, since the kernel then takes the pages for clean
 *  96 copied     its maker: where the records from the file before end
 * 104 renewal    whoever copies it ahead of time: when that began, in Unix ms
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
 * <p>Crash: a file from an earlier incarnation ends at the first record that is not whole. Its readers each index the chain for themselves, as
 * they do if the index is damaged, and they add nothing to it.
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
    private static final int RENEWAL = 104;
    private static final int FIRST_LINK = 128;
    private static final int SEALED = -1;
    // A slot of the index for every 32 bytes of records, of which all but one are longer than that.
    private static final int BYTES_PER_SLOT = KEY + Long.BYTES;
    private static final long RENEWAL_LAPSES_MS = 10_000;
    private static final int KEYS_PER_STRIDE = 256;

    private final StoreContext store;
    private final MappedRegion region;
    private final UnsafeBuffer bytes;

    private final long seed;
    private ValueIndex index;
    private boolean isIndexShared = true;
    // By place: the records that have a bad byte, as they were. Their keys are known, and have no value that can be
    // given.
    private final Int2ObjectHashMap<UnsafeBuffer> mended = new Int2ObjectHashMap<>();
    private int last = FIRST_LINK;
    private long records;
    private long flushedAt = -1;
    // Of each key's last record, unless that removes it.
    private long storedBytes;

    private ValueFile(StoreContext store, MappedRegion region) {
        this.store = store;
        this.region = region;
        int slots = region.buffer().capacity() / BYTES_PER_SLOT;
        this.bytes = new UnsafeBuffer(region.buffer(), 0, slots * KEY);
        this.index = new ValueIndex(new UnsafeBuffer(region.buffer(), slots * KEY, slots * Long.BYTES));
        this.seed = FileHeader.fact(bytes, 3);
    }

    static Path pathOf(StoreContext store, long id) {
        return store.directory().resolve(PREFIX + id);
    }

    /** Null if it is not there. */
    static @Nullable ValueFile open(StoreContext store, long id) {
        MappedRegion region = FileHeader.VALUES.map(store.disk(), pathOf(store, id), id);
        return region == null ? null : new ValueFile(store, region);
    }

    /** Makes an empty file with room for this many bytes of records. Null if someone has removed it already. */
    static @Nullable ValueFile create(StoreContext store, long id, long capacity, @Nullable ValueFile old, long stamp) {
        int length = BitUtil.align((int) (capacity + KEY - 1) / KEY * BYTES_PER_SLOT, MappedRegion.PAGE_BYTES);
        long seed = old == null ? ThreadLocalRandom.current().nextLong() : old.seed;
        UnsafeBuffer head = FileHeader.VALUES.newHead(FIRST_RECORD, length, id, store.incarnation(), stamp, seed);
        head.putLong(RESERVED, FIRST_RECORD);
        head.putLong(COPIED, FIRST_RECORD);
        store.disk().create(pathOf(store, id), head.byteArray(), length);
        ValueFile file = open(store, id);
        if (file != null) {
            file.index.clear(FIRST_LINK);
        }
        return file;
    }

    /** For its maker: adds another file's record, if there is room. The stamp of one that is out of its order does not count. */
    void copy(ValueFile from, int place, boolean isInOrder) {
        int length = from.lengthAt(place);
        int own = reserve(length);
        if (own != 0) {
            bytes.putBytes(own + CHECKSUM, from.bytes, place + CHECKSUM, length - CHECKSUM);
            if (!isInOrder) {
                bytes.putLong(COPIED, reserved());
            }
            tryLink(own);
        }
    }

    /** For its maker: adds the records that follow one in another file, as far as that has caught up. Returns their bytes. */
    long copyAfter(ValueFile from, int place) {
        long before = reserved();
        for (int at = place; at != from.last; ) {
            at = from.follow(at, 0);
            if (at == 0) {
                throw from.brokenChain();
            }
            copy(from, at, true);
        }
        return reserved() - before;
    }

    /** For its maker. */
    void flushCopies() {
        bytes.putLong(SYNCED, bytes.getLong(LINKED));
        store.flusher().flushStart(region, bytes.capacity());
    }

    long id() {
        return FileHeader.fact(bytes, 0);
    }

    /** Of the latest change, as of the last {@link #catchUp}. */
    long stamp() {
        return indexed(() -> stampAt(index.latest()));
    }

    private long stampAt(int place) {
        long before = FileHeader.fact(bytes, 2);
        if (place == 0) {
            return before;
        }
        UnsafeBuffer whole = mended.get(examined(place));
        return Math.max(before, whole == null ? bytes.getLong(place + STAMP) : whole.getLong(STAMP));
    }

    /** Of the values, with those that have expired. It costs nothing. */
    long storedBytes() {
        return storedBytes;
    }

    /** For records. */
    long capacity() {
        return bytes.capacity();
    }

    long fileBytes() {
        return region.buffer().capacity();
    }

    /** The place of the last record, as of the last {@link #catchUp}. */
    int last() {
        return last;
    }

    /** Above the capacity once a record has not fitted. */
    long reserved() {
        return bytes.getLongVolatile(RESERVED);
    }

    /** Whether less than this part is left of the room that it was made with, or it takes no records at all. */
    boolean hasLessThan(int divisor) {
        return !isWritable() || (capacity() - reserved()) * divisor < capacity() - bytes.getLong(COPIED);
    }

    boolean isWritable() {
        return isIndexShared && !isStale();
    }

    /** Only a hint, which keeps processes from all making the same copy. It lapses, in case the one that does has died. */
    boolean isBeingRenewed() {
        return Math.abs(System.currentTimeMillis() - bytes.getLongVolatile(RENEWAL)) < RENEWAL_LAPSES_MS;
    }

    void announceRenewal() {
        bytes.putLongVolatile(RENEWAL, System.currentTimeMillis());
    }

    private boolean isStale() {
        return FileHeader.fact(bytes, 1) != store.incarnation();
    }

    /** From now on it reads the chain itself, and so checks all of it. */
    void indexPrivately() {
        index = new ValueIndex(new UnsafeBuffer(new byte[bytes.capacity() / KEY * Long.BYTES]));
        index.clear(FIRST_LINK);
        isIndexShared = false;
        last = FIRST_LINK;
        records = 0;
    }

    /** Looks again, in an index of its own, if the shared one fails. */
    private <T> T indexed(Supplier<T> look) {
        try {
            return look.get();
        } catch (ValueIndex.Unsound damaged) {
            indexPrivately();
            takeInNew();
            return look.get();
        }
    }

    /** Indexes the records that are new. Returns whether the file is sealed. */
    boolean catchUp() {
        if (isIndexShared && isStale()) {
            indexPrivately();
        }
        // A change counts once it is in the index, and its maker or the next writer sees to that.
        return !(isIndexShared && store.isReadOnly()) && indexed(this::takeInNew);
    }

    private boolean takeInNew() {
        long synced = bytes.getLongVolatile(SYNCED);
        long least = isIndexShared ? 0 : isStale() ? synced : Math.max(synced, bytes.getLongVolatile(LINKED));
        while (true) {
            long progress = index.progress();
            if (ValueIndex.placeIn(progress) != last) {
                enter(examined(ValueIndex.placeIn(progress)), progress);
                last = ValueIndex.placeIn(progress);
            }
            storedBytes = ValueIndex.storedBytesIn(progress);
            // Acquire: pairs with the CAS in tryLink.
            int link = bytes.getIntVolatile(last);
            boolean isEnd = link == 0 || link == SEALED;
            int next = isEnd ? 0 : follow(last, synced);
            if (next == 0) {
                if (records < least || (!isEnd && !isStale())) {
                    throw brokenChain();
                }
                return link == SEALED || isStale();
            }
            // Those that were copied from the file before come in any order.
            int latest = index.latest();
            if (next >= bytes.getLong(COPIED) && !isDamaged(next) && bytes.getLong(next + STAMP) > stampAt(latest)) {
                index.replaceLatest(latest, next);
            }
            index.advance(progress, next, storedBytes + spaceOf(next) - spaceOf(placeOf(keyAt(next))));
            records++;
        }
    }

    private DamagedStoreException brokenChain() {
        return new DamagedStoreException(
                region.path(),
                last,
                "values after this one are missing or unreadable, so any key may have lost its latest change");
    }

    /** Checks a place that another process has put in the index. */
    private int examined(int place) {
        if (isIndexShared && !isWhole(place) && !isDamaged(place) && !tryMend(place)) {
            throw new ValueIndex.Unsound();
        }
        return place;
    }

    private boolean tryMend(int place) {
        UnsafeBuffer record = isPlace(place) ? ValueRecord.mend(bytes, place) : null;
        if (record != null) {
            mended.put(place, record);
        }
        return record != null;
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

    /** Where a record's link leads, even past one bad byte in it or in the next record; 0 if that cannot be told. */
    private int follow(int from, long synced) {
        int link = bytes.getIntVolatile(from);
        if (isWhole(link)) {
            return link;
        } else if (isStale() && records >= synced) {
            return 0;
        } else if (tryMend(link)) {
            return link;
        }
        // Unless two processes raced, it led to the record that lies next.
        int following = from == FIRST_LINK ? FIRST_RECORD : from + BitUtil.align(lengthAt(from), Long.BYTES);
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
        return isDamaged(indexed(() -> placeOf(key)));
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
                enter(place, index.progress());
                place += BitUtil.align(lengthAt(place), Long.BYTES) - Long.BYTES;
            }
        }
    }

    private void enter(int place, long progress) {
        byte[] key = keyAt(place);
        // In this order: while the progress stands, the slot that was found holds nothing later.
        if (placeOf(key) != place && index.progress() == progress) {
            index.replaceFound(hashOf(key), place);
        }
    }

    int spaceOf(int place) {
        return isLive(place, 0) ? BitUtil.align(lengthAt(place), Long.BYTES) : 0;
    }

    private int placeOf(byte[] key) {
        return index.find(hashOf(key), place -> Arrays.equals(keyAt(examined(place)), key));
    }

    private int hashOf(byte[] key) {
        long hash = seed;
        for (byte unit : key) {
            hash = Words.mix(hash, unit);
        }
        return (int) (Words.mix(Words.mix(hash, key.length), 0) >>> (Long.SIZE - ValueIndex.HASH_BITS));
    }

    private boolean isLive(int place, long nowMillis) {
        return place != 0
                && (isDamaged(place)
                        || (bytes.getInt(place + VALUE_LENGTH) >= 0
                                && (bytes.getLong(place + EXPIRES) == 0
                                        || bytes.getLong(place + EXPIRES) > nowMillis)));
    }

    /** Gives the places of about {@code count} values, in the order of their hashes. Returns the hash to go on from, or 0 at the end. */
    int stride(int fromHash, int count, long nowMillis, IntConsumer action) {
        IntArrayList places = new IntArrayList();
        int next = indexed(() -> {
            places.clear();
            return index.stride(fromHash, count, place -> isLive(examined(place), nowMillis) && places.addInt(place));
        });
        places.forEachInt(action);
        return next % ValueIndex.HASHES;
    }

    /** Each key that has a value throughout comes once, with any record that it has had meanwhile. */
    void forEachLive(long nowMillis, IntConsumer action) {
        int hash = 0;
        do {
            hash = stride(hash, KEYS_PER_STRIDE, nowMillis, action);
        } while (hash != 0);
    }

    long sumOfLive(long nowMillis, IntUnaryOperator amount) {
        long[] sum = {0};
        forEachLive(nowMillis, place -> sum[0] += amount.applyAsInt(place));
        return sum[0];
    }

    Optional<Value> get(byte[] key, long nowMillis) {
        int place = indexed(() -> placeOf(key));
        return isLive(place, nowMillis) ? Optional.of(valueAt(place)) : Optional.empty();
    }

    Value valueAt(int place) {
        if (isDamaged(place)) {
            throw damageAt(place);
        }
        long expires = bytes.getLong(place + EXPIRES);
        return Value.of(ByteArrays.copyOf(
                        bytes, place + KEY + bytes.getInt(place + KEY_LENGTH), bytes.getInt(place + VALUE_LENGTH)))
                .expiringAt(expires == 0 ? null : Instant.ofEpochMilli(expires));
    }

    private int reserve(int length) {
        int aligned = BitUtil.align(length, Long.BYTES);
        long place = isWritable() ? bytes.getAndAddLong(RESERVED, aligned) : 0;
        return place < FIRST_RECORD || place + aligned > bytes.capacity() ? 0 : (int) place;
    }

    /** Writes a record that is not yet linked, and returns its place; 0 if the file is full. */
    int write(byte[] key, @Nullable Value value, long stampOfChange) {
        byte[] content = value == null ? new byte[0] : value.bytes();
        int place = reserve(KEY + key.length + content.length);
        if (place == 0) {
            return 0;
        }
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
        if (linked) {
            bytes.getAndAddLong(LINKED, 1);
            catchUp();
        }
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
                store.flusher().flush(region, 0, bytes.capacity());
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
