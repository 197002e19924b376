package dev.millrace.internal.catalogue;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.threads.Independent;
import dev.millrace.internal.threads.Words;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The store's names: a file of {@link Binding}s, {@code catalogue-<generation>}, that each process replays. One word of
 * the store's header says which file and how much of it counts, so a change is atomic and looking up takes no OS lock.
 */
public final class Catalogue {
    static final String FILE_PREFIX = "catalogue-";
    static final int LENGTH_BITS = 40;
    private static final int SPARE_RECORDS = 1024;

    private final StoreContext store;
    private final UnsafeBuffer header;
    private final Role lock;
    private final Object flushing = new Object();
    private Bindings bindings = new Bindings();
    private long replayedWord;
    private int replayedRecords;
    private long soundWord = -1;
    private volatile boolean isExpectationFlushed;

    public Catalogue(StoreContext store) {
        this.store = store;
        this.header = store.header().buffer();
        this.lock = store.catalogueLock();
    }

    /** Held around {@link #newSerial} and around every change. */
    public Role lock() {
        return lock;
    }

    /** Changes with every binding. */
    public long version() {
        // Acquire: pairs with the release in publish.
        return soundWord >= 0 && areInDoubt(store) ? soundWord : header.getLongAcquire(StoreHeader.CATALOGUE_OFFSET);
    }

    /** Whether names were left unflushed before a reboot, and nobody has finished recovering them. */
    public static boolean areInDoubt(StoreContext store) {
        long madeIn = store.header().buffer().getLongVolatile(StoreHeader.UNFLUSHED_IN_OFFSET);
        return madeIn != 0 && madeIn != store.incarnation();
    }

    /** For a read-only opening, before any other use: hides the names beyond this word until someone has recovered the store. */
    public void showOnly(long word) {
        soundWord = word;
    }

    public synchronized @Nullable Long serialOf(Scope scope, Name name) {
        return current().serialOf(scope, name);
    }

    public synchronized @Nullable Name nameOf(Scope scope, long serial) {
        return current().nameOf(scope, serial);
    }

    public synchronized NavigableMap<Name, Long> list(Scope scope) {
        return current().list(scope);
    }

    public synchronized int count(Scope scope) {
        return current().count(scope);
    }

    public synchronized long scanStreams(long cursor, int count, Collection<Name> found) {
        return current().scanStreams(cursor, count, found);
    }

    public synchronized long[] serialsIn(Scope scope) {
        return current().serialsIn(scope);
    }

    /** Null if there is no such group. */
    public synchronized @Nullable Long streamOf(long group) {
        return current().streamOf(group);
    }

    /** The streams that have any name of these kinds. */
    public synchronized Set<Long> parentsOf(Set<Integer> kinds) {
        return current().scopes().stream()
                .filter(scope -> kinds.contains(scope.kind()))
                .map(Scope::parent)
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** Reads the file, and checks the header's words against it: a wrong one would hide names or reuse a serial. */
    public synchronized void verify() {
        long highest = current().all().stream()
                .filter(binding -> binding.scope().namesSerials())
                .mapToLong(Binding::serial)
                .max()
                .orElse(0);
        if (header.getLongVolatile(StoreHeader.NEXT_SERIAL_OFFSET) <= highest) {
            throw new DamagedStoreException(
                    store.header().path(), StoreHeader.NEXT_SERIAL_OFFSET, "the next number is one that is in use");
        }
    }

    public static void checkName(Name name) {
        int length = name.toBytes().length;
        if (length > Name.MAX_BYTES) {
            throw new MillraceException(
                    MillraceException.Reason.TOO_LARGE,
                    "A name of %d bytes is over the limit of %d. Use a shorter one.".formatted(length, Name.MAX_BYTES));
        }
    }

    /** A serial that no stream, group or producer has ever had. */
    public long newSerial() {
        return header.getAndAddLong(StoreHeader.NEXT_SERIAL_OFFSET, 1);
    }

    public void bind(Scope scope, long serial, Name name) {
        append(new Binding(scope, serial, name));
    }

    public void unbind(Scope scope, long serial) {
        append(new Binding(scope, serial, null));
    }

    /** Makes all these changes or none. */
    public void append(Binding... changes) {
        flushDeferred();
        long word = version();
        if (lengthOf(word) == 0 || isMostlyOutdated()) {
            rewrite(word, changes);
            return;
        }
        byte[] record = Binding.encode(List.of(changes));

        store.disk().write(fileOf(word), lengthOf(word), record);
        store.flusher().flush(fileOf(word));
        publish(word + record.length);
    }

    /** Whether {@link #bindUnflushed} may be used now. */
    public boolean mayDeferFlush() {
        return store.flusher().isActive() && !store.isClustered() && lengthOf(version()) > 0;
    }

    /** Before the files of a stream or group that will be bound unflushed are made, so that recovery knows to look for them. */
    public void expectUnflushed() {
        if (isMostlyOutdated()) {
            append();
        }
        // Whoever rewrote the file may have died before saying so.
        if (header.getLongVolatile(StoreHeader.UNFLUSHED_IN_OFFSET) != store.incarnation()
                || !areOfOneFile(flushedWord(), version())) {
            header.putLongVolatile(StoreHeader.FLUSHED_NAMES_OFFSET, version());
        }
        // Each opening sees to it, since another may have set the word and then failed to flush it.
        if (!isExpectationFlushed) {
            header.putLongVolatile(StoreHeader.UNFLUSHED_IN_OFFSET, store.incarnation());
            store.flusher().flush(store.header());
            isExpectationFlushed = true;
        }
    }

    /** Names a stream or group whose files have not been flushed, or dooms a stream. The next sync, or the next other change, flushes all such at once. */
    public void bindUnflushed(Scope scope, long serial, Name name) {
        byte[] record = Binding.encode(List.of(new Binding(scope, serial, name)));
        long word = version();
        store.disk().write(fileOf(word), lengthOf(word), record);
        // Release: pairs with the acquire in version.
        header.putLongRelease(StoreHeader.CATALOGUE_OFFSET, word + record.length);
    }

    /** Makes sure that every name is on the device, with the first files of its stream or group. It takes no lock. */
    public void flushNames() {
        flushDeferred();
        store.flusher().flushNames();
    }

    private long flushedWord() {
        return header.getLongVolatile(StoreHeader.FLUSHED_NAMES_OFFSET);
    }

    public boolean hasUnflushed() {
        return flushedWord() != version()
                && header.getLongVolatile(StoreHeader.UNFLUSHED_IN_OFFSET) == store.incarnation();
    }

    private void flushDeferred() {
        long wanted = version();
        if (hasUnflushed()) {
            // Many streams may be syncing side by side, and one round serves all that have waited for it.
            synchronized (flushing) {
                // Read first, or a compaction between the two loads would hide the new names that follow it.
                long word = version();
                if (hasUnflushed() && flushedWord() < wanted) {
                    flushBetween(flushedWord(), word);
                }
            }
        }
    }

    private void flushBetween(long flushed, long word) {
        Independent.sideBySide(
                unflushed(store, flushed, word).values(), binding -> flushFiles(binding.scope(), binding.serial()));
        store.flusher().flush(store.directory());
        rewriteNames(word);
        Words.raise(header, StoreHeader.FLUSHED_NAMES_OFFSET, word);
        store.flusher().flush(store.header());
    }

    /** Flushes a new stream's directory, or a new group's with its name there. */
    public void flushFiles(Scope scope, long serial) {
        if (scope.equals(Scope.STREAMS)) {
            rewrite(store.directory().resolve("s" + serial));
        } else if (scope.kind() == Scope.GROUP && store.flusher().isActive()) {
            Path stream = store.directory().resolve("s" + scope.parent());
            rewrite(stream.resolve("g" + serial));
            store.disk().flushIfPresent(stream);
        }
    }

    /** An earlier flush of these files may have failed, and left their pages taken for clean. */
    private void rewrite(Path directory) {
        for (String name : store.disk().list(directory)) {
            try (MappedRegion file =
                    name.matches("stream|group|0\\.seg") ? store.disk().map(directory.resolve(name)) : null) {
                Optional.ofNullable(file).ifPresent(MappedRegion::markDirty);
            }
        }
        store.disk().flushTree(directory);
    }

    /** As {@link #rewrite(Path)}, for the catalogue's own file, which another process may have replaced. */
    private void rewriteNames(long word) {
        try (MappedRegion file = store.disk().map(fileOf(word))) {
            // It is empty if it was compacted when there were no names.
            if (file != null && lengthOf(word) > 0) {
                file.markDirty();
                // Its last page may be too short for that. A published byte never changes.
                int last = (int) lengthOf(word) - 1;
                file.buffer().putByteVolatile(last, file.buffer().getByte(last));
            }
        }
        store.disk().flushTree(fileOf(word));
    }

    /** The whole records between two words of one file, by the word that follows each. */
    public static NavigableMap<Long, Binding> unflushed(StoreContext store, long from, long to) {
        NavigableMap<Long, Binding> found = new TreeMap<>();
        byte[] bytes = !areOfOneFile(from, to)
                ? null
                : store.disk().read(store.directory().resolve(FILE_PREFIX + (to >>> LENGTH_BITS)), lengthOf(from), (int)
                        Math.min(to - from, Integer.MAX_VALUE));
        PacketReader records = new PacketReader(bytes == null ? new byte[0] : bytes);
        for (Binding binding = Binding.decode(records); binding != null; binding = Binding.decode(records)) {
            found.put(from + records.offset(), binding);
        }
        return found;
    }

    public static boolean areOfOneFile(long word, long other) {
        return word >>> LENGTH_BITS == other >>> LENGTH_BITS;
    }

    private synchronized boolean isMostlyOutdated() {
        int inForce = current().size();
        return replayedRecords > 2 * inForce + SPARE_RECORDS;
    }

    private void rewrite(long word, Binding[] last) {
        List<Binding> all;
        synchronized (this) {
            all = current().all();
        }
        all.addAll(List.of(last));
        byte[] records = Binding.encode(all);
        long next = ((word >>> LENGTH_BITS) + 1) << LENGTH_BITS | records.length;
        store.disk().replace(fileOf(next), records, store.flusher().isPromised());
        store.flusher().flush(store.directory());
        publish(next);
        for (String name : store.disk().list(store.directory())) {
            Path file = store.directory().resolve(name);
            if (name.startsWith(Disk.TEMPORARY_PREFIX)
                    || (name.startsWith(FILE_PREFIX) && !file.equals(fileOf(next)))) {
                store.disk().delete(file);
            }
        }
    }

    private void publish(long word) {
        // Release: pairs with the acquire in version.
        header.putLongRelease(StoreHeader.CATALOGUE_OFFSET, word);
        if (header.getLongVolatile(StoreHeader.UNFLUSHED_IN_OFFSET) != 0) {
            Words.raise(header, StoreHeader.FLUSHED_NAMES_OFFSET, word);
        }
        store.flusher().flushNames();
    }

    private Bindings current() {
        for (long word = version(); word != replayedWord; word = version()) {
            long from = areOfOneFile(word, replayedWord) ? lengthOf(replayedWord) : 0;
            byte[] bytes =
                    store.disk().read(fileOf(word), from, (int) Math.min(lengthOf(word) - from, Integer.MAX_VALUE));
            if (bytes != null) {
                replay(word, from, new PacketReader(bytes));
            } else if (version() == word) {
                throw Failures.missing(fileOf(word));
            }
        }
        return bindings;
    }

    private void replay(long word, long from, PacketReader records) {
        List<Binding> added = new ArrayList<>();
        while (from + records.offset() < lengthOf(word)) {
            Binding binding = Binding.decode(records);
            if (binding == null) {
                throw new DamagedStoreException(
                        fileOf(word), from + records.offset(), "a name is cut short or fails its checksum");
            }
            added.add(binding);
        }
        if (from == 0) {
            bindings = new Bindings();
            replayedRecords = 0;
        }
        added.forEach(bindings::apply);
        replayedRecords += added.size();
        replayedWord = word;
    }

    private Path fileOf(long word) {
        return store.directory().resolve(FILE_PREFIX + (word >>> LENGTH_BITS));
    }

    private static long lengthOf(long word) {
        return word & ((1L << LENGTH_BITS) - 1);
    }
}
