package dev.millrace.internal.values;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Value;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.agrona.BitUtil;
import org.agrona.CloseHelper;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A store's small values. When their file is full, whoever finds that seals it, copies what is live to a new one,
 * and names that in the store's header by CAS. Several may race to. Thread-safe.
 */
public final class ValueStore implements AutoCloseable {
    private static final long MOST_LIVE_BYTES = 256 << 20;
    private static final int SMALLEST_BYTES = 256 << 10;
    // What new values leave of a file that cannot grow, for the records of deletions.
    private static final int HEADROOM_BYTES = 160 << 10;
    private static final int GENERATION_SHIFT = 24;
    private static final long RECOUNT_NS = TimeUnit.SECONDS.toNanos(1);

    /** What to expect of a key whose value is damaged, so as to replace that. No key has this value, which expired in 1970. */
    public static final Optional<Value> DAMAGED =
            Optional.of(Value.of(new byte[0]).expiringAt(Instant.ofEpochMilli(1)));

    private final StoreContext store;
    private final UnsafeBuffer header;
    // Apart, so that neither a flush nor a new generation keeps readers waiting.
    private final Current used = new Current();
    private final Current flushed = new Current();
    private final Object renewing = new Object();
    // Under the monitor of the file that is used.
    private long expiredBytes;
    private long countedIn;
    private long countedAtNs;

    /** The file that the header names. Use it only under its own monitor. */
    private final class Current {
        private @Nullable ValueFile file;

        @Nullable
        ValueFile get() {
            for (long id = id(); id != (file == null ? 0 : file.id()); id = id()) {
                close();
                file = ValueFile.open(store, id);
                if (file == null && id == id()) {
                    throw Failures.missing(ValueFile.pathOf(store, id));
                }
            }
            return file;
        }

        synchronized void closeUnless(long id) {
            if (file != null && file.id() != id) {
                close();
            }
        }

        synchronized void close() {
            CloseHelper.close(file);
            file = null;
        }
    }

    public ValueStore(StoreContext store) {
        this.store = store;
        this.header = store.header().buffer();
    }

    private long id() {
        return header.getLongVolatile(StoreHeader.VALUES_OFFSET);
    }

    public static Path fileOf(StoreContext store, long id) {
        return ValueFile.pathOf(store, id);
    }

    private <T> T read(T ifNone, Function<ValueFile, T> look) {
        synchronized (used) {
            ValueFile file = used.get();
            if (file == null) {
                return ifNone;
            }
            file.catchUp();
            return look.apply(file);
        }
    }

    public Optional<Value> get(Name key) {
        return id() == 0 ? Optional.empty() : read(Optional.empty(), file -> file.get(key.toBytes(), store.now()));
    }

    public List<Name> keys() {
        return read(
                List.of(),
                file -> file.live(store.now())
                        .mapToObj(file::keyAt)
                        .map(Name::of)
                        .toList());
    }

    public long count() {
        return read(0L, file -> file.live(store.now()).count());
    }

    /** Gives {@code action} the values that are sound, and {@code damage} the rest. Use this store for nothing else. */
    public void forEach(long nowMillis, DamageLog damage, BiConsumer<Name, Value> action) {
        synchronized (used) {
            ValueFile file = damage.read(store.directory(), used::get);
            if (file == null) {
                return;
            }
            if (!damage.passes(store.directory(), file::catchUp)) {
                file.readPastDamage();
            }
            file.live(nowMillis)
                    .forEach(place -> Optional.ofNullable(damage.read(store.directory(), () -> file.valueAt(place)))
                            .ifPresent(value -> action.accept(Name.of(file.keyAt(place)), value)));
        }
    }

    /** What the latest change was stamped with. After a power loss, all changes up to that one are there, and no other. */
    public long stamp() {
        return read(0L, ValueFile::stamp);
    }

    /** For a store that joins another cluster, whose commands count from the start again. Nobody else may be changing values. */
    public void clearStamp() {
        if (stamp() != 0) {
            renew(id(), 0, 0);
        }
    }

    /** Throws if there is no room for this value, unless it takes the place of one as large. */
    public void requireRoomFor(Name key, Value value) {
        synchronized (used) {
            ValueFile file = used.get();
            if (file == null) {
                if (store.space().room(true) < 2L * SMALLEST_BYTES) {
                    throw store.space().full(2L * SMALLEST_BYTES);
                }
                return;
            }
            file.catchUp();
            if (file.storedBytes() <= Math.min(MOST_LIVE_BYTES, file.capacity() - HEADROOM_BYTES)) {
                return;
            }
            long most = Math.min(MOST_LIVE_BYTES, largestAfter(file) - HEADROOM_BYTES);
            if (file.storedBytes() > most && (countedIn != file.id() || System.nanoTime() - countedAtNs > RECOUNT_NS)) {
                expiredBytes = file.storedBytes() - file.liveBytes(store.now());
                countedIn = file.id();
                countedAtNs = System.nanoTime();
            }
            if (file.storedBytes() > most
                    && file.storedBytes() - expiredBytes > most
                    && file.get(key.toBytes(), store.now())
                            .filter(present -> present.bytes().length >= value.bytes().length)
                            .isEmpty()) {
                throw most < MOST_LIVE_BYTES
                        ? store.space().full(SMALLEST_BYTES)
                        : new MillraceException(
                                MillraceException.Reason.TOO_LARGE,
                                "A store holds 256 MiB of small values, and has that. Delete some, or give them a shorter life.");
            }
        }
    }

    /** The size to which the file may grow and still leave room for its own copy. */
    private long largestAfter(ValueFile file) {
        store.space().keepForValues(file.capacity());
        return file.capacity() + (Math.max(0, store.space().room(true)) / 2 & -MappedRegion.PAGE_BYTES);
    }

    /** Stores {@code next} if the key has {@code expected} at this time, and returns what it had. */
    public Optional<Value> compareAndExchange(
            Name key, Optional<Value> expected, Optional<Value> next, long nowMillis, long command) {
        long stamp = store.isClustered() ? command : store.journal().stamp();
        byte[] name = key.toBytes();
        while (true) {
            long id;
            synchronized (used) {
                ValueFile file = used.get();
                id = file == null ? 0 : file.id();
                for (int place = 0; ; ) {
                    boolean sealed = file == null || file.catchUp();
                    Optional<Value> present = file == null
                            ? Optional.empty()
                            : expected.equals(DAMAGED) && file.isDamaged(name) ? DAMAGED : file.get(name, nowMillis);
                    // What a sealed file says is stale once the next is in use.
                    if (id != id()) {
                        break;
                    }
                    if (!present.equals(expected) || present.equals(next)) {
                        return present;
                    }
                    place = place != 0 || sealed || file == null ? place : file.write(name, next.orElse(null), stamp);
                    if (place == 0 || sealed || file == null) {
                        break;
                    }
                    if (file.tryLink(place)) {
                        return present;
                    }
                }
            }
            renew(id, nowMillis, stamp);
        }
    }

    private void renew(long id, long now, long stamp) {
        synchronized (renewing) {
            try (ValueFile old = id == 0 || id != id() ? null : ValueFile.open(store, id)) {
                if (id == id()) {
                    replace(id, old, now, stamp);
                }
            }
        }
        keepUp();
    }

    private void replace(long id, @Nullable ValueFile old, long now, long stamp) {
        Optional.ofNullable(old).ifPresent(ValueFile::seal);
        long live = old == null ? 0 : old.liveBytes(now);

        long wanted = live + Math.min(live, MOST_LIVE_BYTES / 4) + SMALLEST_BYTES;
        // It is never refused, since this may be a deletion. Room for the largest record keeps it from coming straight
        // back.
        long allowed = Math.max(old == null ? wanted : largestAfter(old), live + ValueFile.MOST_RECORD_BYTES);
        int length = BitUtil.align((int) Math.min(wanted, allowed), MappedRegion.PAGE_BYTES);
        long next = ((id >>> GENERATION_SHIFT) + 1) << GENERATION_SHIFT
                | ThreadLocalRandom.current().nextInt(1 << GENERATION_SHIFT);
        store.journal().flush();
        // An earlier change that was refused must not be tried again, now that what has expired since is gone.
        long reached = stamp == 0 ? 0 : Math.max(stamp - 1, old == null ? 0 : old.stamp());
        ValueFile.create(store, next, length, old, now, reached);

        header.compareAndSetLong(StoreHeader.VALUES_OFFSET, id, next);
        long current = id();
        store.flusher().flush(store.header());
        store.disk().list(store.directory()).stream()
                .filter(name -> name.matches(ValueFile.PREFIX + "[0-9]{1,18}"))
                .map(name -> Long.parseLong(name.substring(ValueFile.PREFIX.length())))
                .filter(other -> other != current && other >>> GENERATION_SHIFT <= current >>> GENERATION_SHIFT)
                .forEach(other -> store.disk().delete(ValueFile.pathOf(store, other)));
    }

    /** Has room kept for the file that is current, and unmaps any earlier one, whose space comes back only then. */
    public void keepUp() {
        long id = id();
        store.space().keepForValues(id == 0 ? 0 : store.disk().size(ValueFile.pathOf(store, id)));
        used.closeUnless(id);
        flushed.closeUnless(id);
    }

    public void sync() {
        synchronized (flushed) {
            Optional.ofNullable(flushed.get()).ifPresent(ValueFile::sync);
        }
    }

    @Override
    public void close() {
        used.close();
        flushed.close();
    }
}
