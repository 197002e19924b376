package dev.millrace.internal.values;

import static dev.millrace.internal.values.Renewal.MOST_LIVE_BYTES;
import static dev.millrace.internal.values.Renewal.SMALLEST_BYTES;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Value;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.threads.ChoreQueue;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * A store's small values. When half the room in their file has gone, a {@link Renewal} starts in the background. Whoever finds the file full
 * makes one too. Thread-safe.
 */
public final class ValueStore implements AutoCloseable {
    // What new values leave of a file that cannot grow, for the records of deletions.
    private static final int HEADROOM_BYTES = 160 << 10;
    private static final long RECOUNT_NS = TimeUnit.SECONDS.toNanos(1);
    private static final int HALF = 2;
    // In the last eighth, changes slow down until the next file is ready. Otherwise one of them would wait for all of
    // it.
    private static final int CRAMPED = 8;
    private static final long CRAMPED_NS_PER_BYTE = 2_000;
    private static final long LONGEST_PAUSE_NS = TimeUnit.MILLISECONDS.toNanos(5);

    /** What to expect of a key whose value is damaged, so as to replace that. No key has this value, which expired in 1970. */
    public static final Optional<Value> DAMAGED =
            Optional.of(Value.of(new byte[0]).expiringAt(Instant.ofEpochMilli(1)));

    private final StoreContext store;
    // Apart, so that neither a flush nor a new generation keeps readers waiting.
    private final Current used = new Current();
    private final Current flushed = new Current();
    private final Renewal renewal;
    private final ChoreQueue.Chore renewing;
    private volatile Renewal.Moment latest = new Renewal.Moment(0, 0);
    // Unmapping a large file takes long, so it is left for the housekeeper.
    private final AtomicReference<@Nullable ValueFile> former = new AtomicReference<>();
    // Under the monitor of the file that is used.
    private long expiredBytes;
    private long countedIn;
    private long countedAtNs;

    /** The file that the header names. Use it only under its own monitor. */
    private final class Current implements AutoCloseable {
        private @Nullable ValueFile file;

        @Nullable
        ValueFile get() {
            for (long id = id(); id != (file == null ? 0 : file.id()); id = id()) {
                retire();
                file = ValueFile.open(store, id);
                if (file == null && id == id()) {
                    throw Failures.missing(ValueFile.pathOf(store, id));
                }
            }
            return file;
        }

        private void retire() {
            ValueFile retired = file;
            file = null;
            CloseHelper.close(retired == null ? null : former.getAndSet(retired));
        }

        synchronized @Nullable ValueFile takeUnless(long id) {
            ValueFile taken = file == null || file.id() == id ? null : file;
            file = taken == null ? file : null;
            return taken;
        }

        @Override
        public synchronized void close() {
            CloseHelper.close(file);
            file = null;
        }
    }

    public ValueStore(StoreContext store) {
        this.store = store;
        this.renewal = new Renewal(store);
        this.renewing = store.indexChores().chore(store, () -> {
            renewal.renewAhead(latest);
            keepUp();
            return false;
        });
    }

    private long id() {
        return renewal.currentId();
    }

    public static Path fileOf(StoreContext store, long id) {
        return ValueFile.pathOf(store, id);
    }

    private <T> T read(T ifNone, Function<ValueFile, T> look) {
        synchronized (used) {
            return read(used, ifNone, look);
        }
    }

    private static <T> T read(Current current, T ifNone, Function<ValueFile, T> look) {
        ValueFile file = current.get();
        if (file == null) {
            return ifNone;
        }
        file.catchUp();
        return look.apply(file);
    }

    /** Through a mapping of its own, so that nobody waits for it. */
    private <T> T readAll(T ifNone, Function<ValueFile, T> look) {
        try (Current own = new Current()) {
            return read(own, ifNone, look);
        }
    }

    public Optional<Value> get(Name key) {
        return id() == 0 ? Optional.empty() : read(Optional.empty(), file -> file.get(key.toBytes(), store.now()));
    }

    public List<Name> keys() {
        return readAll(List.of(), file -> {
            List<Name> keys = new ArrayList<>();
            file.forEachLive(store.now(), place -> keys.add(Name.of(file.keyAt(place))));
            return Collections.unmodifiableList(keys);
        });
    }

    public long count() {
        return readAll(0L, file -> file.sumOfLive(store.now(), place -> 1));
    }

    public long scan(long cursor, int count, Collection<Name> keys) {
        return cursor < 0 || cursor >= ValueIndex.HASHES
                ? 0
                : read(
                        0,
                        file -> file.stride(
                                (int) cursor, count, store.now(), place -> keys.add(Name.of(file.keyAt(place)))));
    }

    /** Whether a change would have to wait for a new file. */
    public boolean isCramped() {
        synchronized (used) {
            ValueFile file = used.get();
            return file == null || file.hasLessThan(CRAMPED);
        }
    }

    /** Gives {@code action} the values that are sound, and {@code damage} the rest. Use this store for nothing else. */
    public void forEach(long nowMillis, DamageLog damage, BiConsumer<Name, Value> action) {
        synchronized (used) {
            ValueFile file = damage.read(store.directory(), used::get);
            if (file == null) {
                return;
            }
            file.indexPrivately();
            if (!damage.passes(store.directory(), file::catchUp)) {
                file.readPastDamage();
            }
            file.forEachLive(
                    nowMillis,
                    place -> Optional.ofNullable(damage.read(store.directory(), () -> file.valueAt(place)))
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
            long most = Math.min(MOST_LIVE_BYTES, renewal.largestAfter(file) - HEADROOM_BYTES);
            if (file.storedBytes() > most && (countedIn != file.id() || System.nanoTime() - countedAtNs > RECOUNT_NS)) {
                expiredBytes = file.storedBytes() - file.sumOfLive(store.now(), file::spaceOf);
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
                                "The key-value table is at its limit of 256 MiB. Delete some keys, or give them a shorter life.");
            }
        }
    }

    /** Stores {@code next} if the key has {@code expected} at this time, and returns what it had. */
    public Optional<Value> compareAndExchange(
            Name key, Optional<Value> expected, Optional<Value> next, long nowMillis, long command) {
        long stamp = store.isClustered() ? command : store.journal().stamp();
        byte[] name = key.toBytes();
        keepAhead(
                nowMillis,
                stamp,
                name.length + next.map(value -> value.bytes().length).orElse(0));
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

    private void keepAhead(long nowMillis, long stamp, int bytes) {
        boolean pauses;
        synchronized (used) {
            ValueFile file = used.get();
            if (file == null || !file.hasLessThan(HALF)) {
                return;
            }
            pauses = file.isBeingRenewed() && file.hasLessThan(CRAMPED);
            if (!file.isBeingRenewed() && file.isWritable()) {
                latest = new Renewal.Moment(nowMillis, Math.max(1, stamp));
                renewing.request();
                store.indexChores().wake();
            }
        }
        if (pauses) {
            LockSupport.parkNanos(Math.min(LONGEST_PAUSE_NS, CRAMPED_NS_PER_BYTE * (ValueRecord.KEY + bytes)));
        }
    }

    private void renew(long id, long nowMillis, long stamp) {
        if (renewal.renew(id, new Renewal.Moment(nowMillis, stamp))) {
            keepUp();
        }
    }

    /** Has room kept for the file that is current, and unmaps any earlier one, whose space comes back only then. */
    public void keepUp() {
        long id = id();
        store.space().keepForValues(id == 0 ? 0 : store.disk().size(ValueFile.pathOf(store, id)));
        CloseHelper.closeAll(used.takeUnless(id), flushed.takeUnless(id), former.getAndSet(null));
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
        CloseHelper.close(former.getAndSet(null));
    }
}
