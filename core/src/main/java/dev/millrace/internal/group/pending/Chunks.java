package dev.millrace.internal.group.pending;

import dev.millrace.StoreFullException;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.MappedFiles;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.group.control.Territory;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.threads.ChoreQueue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.agrona.CloseHelper;
import org.agrona.collections.LongArrayList;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Finds, maps and creates the files of one pending list. Thread-safe, and takes no OS lock. */
public final class Chunks {
    static final long NONE = -1;
    private static final int MOST_SLOTS_AHEAD = 1 << 18;

    // A consumer is in a rush if it takes this many between asking for a chunk and the housekeeper's coming.
    private static final int SLOTS_OF_A_RUSH = 1 << 12;

    private record Listing(long version, LongArrayList ranks) {}

    private final StreamLog log;
    private final StoreContext store;
    private final Path directory;
    private final long serial;
    private final GroupControl control;
    private final Disk disk;
    private final KeptSegments kept;
    private final SpareChunks spares;
    private final MappedFiles<PendingChunk> mapped = new MappedFiles<>();
    private final ChoreQueue.Chore preparing;
    private volatile long wanted;
    private volatile boolean inUse;
    private volatile @Nullable Gates gates;
    private final Territory territory;
    private volatile Listing listing = new Listing(-1, new LongArrayList());

    /** {@code owner} keeps the log and the control file mapped. */
    public Chunks(StreamLog log, Path directory, long serial, GroupControl control, RefCounted owner) {
        this.log = log;
        this.store = log.store();
        this.directory = directory;
        this.serial = serial;
        this.control = control;
        this.disk = store.disk();
        this.kept = new KeptSegments(disk, directory, log.serial());
        this.spares = new SpareChunks(store, directory, serial);
        this.territory = store.isClustered() ? new Shares(disk, directory, serial) : Territory.WHOLE;
        this.preparing = store.promptChores().chore(owner, this::prepare);
    }

    public StreamLog log() {
        return log;
    }

    public GroupControl control() {
        return control;
    }

    public Path directory() {
        return directory;
    }

    public KeptSegments kept() {
        return kept;
    }

    public SpareChunks spares() {
        return spares;
    }

    /** Of a group that is ordered, or has been. */
    public Gates gates() {
        Gates known = gates;
        return known != null ? known : mapGates();
    }

    private synchronized Gates mapGates() {
        Gates mappedGates = gates != null ? gates : new Gates(disk, directory, serial);
        gates = mappedGates;
        return mappedGates;
    }

    public Territory territory() {
        return territory;
    }

    public boolean mayDeliver() {
        return territory.mayDeliver(store);
    }

    long serial() {
        return serial;
    }

    public boolean isDeleted() {
        return control.isDeleted() || log.isDeleted();
    }

    /** Tells consumers, and wakes those that are asleep, to look for released entries from this time on. */
    public void announceDue(long millis) {
        control.announceDue(millis);
        // That was a CAS, so it needs no fence of its own to learn that nobody is asleep.
        if (log.control().hints().sleepers() != 0) {
            log.wakeSleepers();
        }
    }

    public Path fileOf(long rank) {
        return directory.resolve(rank + PendingChunk.SUFFIX);
    }

    public Path successorOf(long rank) {
        return directory.resolve(rank + PendingChunk.SUCCESSOR_SUFFIX);
    }

    /** The ranks of the chunks that may hold records, in order. Do not change it. */
    public LongArrayList ranks() {
        long version = control.chunksVersion();
        Listing known = listing;
        while (known.version != version) {
            long[] ranks = RankedFiles.listWhileRenaming(disk, directory, PendingChunk.SUFFIX);
            known = new Listing(version, new LongArrayList(ranks, ranks.length, LongArrayList.DEFAULT_NULL_VALUE));
            version = control.chunksVersion();
            if (known.version == version) {
                listing = known;
            }
        }
        return known.ranks;
    }

    boolean isMapped(long rank) {
        return mapped.contains(rank);
    }

    /** The first chunk from this one on that may hold records; {@link #NONE} if there is none. */
    long firstFrom(long rank) {
        // A search near the cursor then need not list the directory each time that a chunk is added ahead of it.
        if (mapped.contains(rank)) {
            return rank;
        }
        LongArrayList ranks = ranks();
        int lowest = 0;
        int end = ranks.size();
        while (lowest < end) {
            int middle = (lowest + end) >>> 1;
            if (ranks.getLong(middle) < rank) {
                lowest = middle + 1;
            } else {
                end = middle;
            }
        }
        return lowest < ranks.size() ? ranks.getLong(lowest) : NONE;
    }

    /** As {@link #ranks}, from the directory itself. Needs the group's lock. */
    public LongArrayList list(String suffix) {
        long[] ranks = RankedFiles.list(disk, directory, suffix);
        return new LongArrayList(ranks, ranks.length, LongArrayList.DEFAULT_NULL_VALUE);
    }

    /** Pins the file that had this chunk's name when this process last looked; null if there is none. */
    @Nullable
    public PendingChunk pin(long rank) {
        PendingChunk chunk = mapped.pin(rank);
        if (chunk != null) {
            return chunk;
        }
        chunk = map(fileOf(rank), rank);
        if (chunk == null) {
            return null;
        }
        // Before anyone can put a record there, since whoever linked the file may have died without a word.
        if (!chunk.isAnnounced() && !store.isReadOnly()) {
            control.countChunkChange();
            chunk.markAnnounced();
        }
        return mapped.addAndPin(chunk);
    }

    /** Pins the file that has this chunk's name now; null if there is none. */
    @Nullable
    public PendingChunk pinCurrent(long rank) {
        while (true) {
            PendingChunk chunk = pin(rank);
            if (chunk == null || !chunk.isSuperseded() || stillHasName(chunk)) {
                return chunk;
            }
            chunk.close();
        }
    }

    /** Maps the chunk's successor for the caller alone; null if there is none. */
    @Nullable
    public PendingChunk mapSuccessor(long rank) {
        return map(successorOf(rank), rank);
    }

    /** Asks the file system whether this file is still the chunk, and forgets it if not. */
    boolean stillHasName(PendingChunk chunk) {
        byte[] head = disk.read(fileOf(chunk.rank()), 0, FileHeader.BYTES);
        if (head != null
                && head.length == FileHeader.BYTES
                && PendingChunk.identityOf(new UnsafeBuffer(head)) == chunk.identity()) {
            return true;
        }
        forget(chunk);
        return false;
    }

    void forget(PendingChunk chunk) {
        mapped.forget(chunk::equals);
    }

    /** Links an empty full chunk, unless there is one of this rank. */
    public void create(long rank) {
        if (!spares.tryTake(rank, fileOf(rank))) {
            link(fileOf(rank), rank);
        }
    }

    /** As {@link #create}, behind the cursor. Recovery would take a torn chunk there for lost records, and deliver all again. */
    public void createDurably(long rank) {
        if (store.flusher().isActive()) {
            disk.createFlushed(
                    fileOf(rank), Arrays.copyOf(PendingChunk.newFullHead(serial, rank), PendingChunk.fullLength(rank)));
        }
        if (!Files.exists(fileOf(rank))) {
            create(rank);
        }
    }

    void link(Path file, long rank) {
        if (!disk.create(file, PendingChunk.newFullHead(serial, rank), PendingChunk.fullLength(rank))
                && !Files.isDirectory(directory)) {
            if (isDeleted()) {
                throw Failures.deleted("group of " + log.description());
            }
            throw Failures.missing(directory);
        }
    }

    /** Asks the housekeeper to have this chunk ready. */
    public void wantReady(long rank) {
        if (wanted != rank) {
            wanted = rank;
            preparing.request();
        }
    }

    /** Whether a consumer of this process has attached or taken an entry, so that chunks are worth mapping ahead. */
    public boolean isInUse() {
        return inUse;
    }

    /** As a consumer attaches: does what its first delivery would have had to. */
    public void prepareForCursor() {
        inUse = true;
        try {
            long rank = PendingChunk.rankOf(CursorWord.ordinal(control.cursor()));
            prepare(rank);
            prepareAfter(rank, rank);
            prepareGates();
        } catch (StoreFullException theFirstDeliveryToReport) {
            // It may yet have entries of its own to acknowledge.
        }
    }

    /** A stream with a reserve gets room for all its keys at once. */
    public void prepareGates() {
        if (control.isOrdered()) {
            gates().regions(log.control().hints().reservations() != 0).forEach(store.space()::touchForWriting);
        }
    }

    private boolean prepare() {
        long rank = wanted;
        inUse = true;
        try {
            prepare(rank);
            prepareAfter(rank, store.space().isShort() ? rank : lastWanted(rank));
        } catch (StoreFullException theConsumersToReport) {
            return false;
        }
        keepUp();
        log.upkeep().requestTidying();
        return false;
    }

    /** A consumer on a backlog gets through a chunk in less time than the housekeeper takes to wake. */
    private long lastWanted(long rank) {
        long passed = CursorWord.ordinal(control.cursor()) - PendingChunk.firstOrdinalOf(rank - 1);
        long usual = PendingChunk.isLargest(rank) ? rank + 1 : rank;
        return passed < SLOTS_OF_A_RUSH ? usual : Math.max(usual, PendingChunk.rankOf(log.lastOrdinal()));
    }

    /** Prepares the chunks up to {@code last}, and those that have spares, but none far ahead. */
    private void prepareAfter(long rank, long last) {
        long end = PendingChunk.firstOrdinalOf(rank + 1) + MOST_SLOTS_AHEAD;
        boolean reserved = log.control().hints().reservations() != 0;
        for (long next = rank + 1; PendingChunk.firstOrdinalOf(next) < end; next++) {
            if (next <= last || (reserved && !mapped.contains(next) && spares.has(next))) {
                prepare(next);
            }
        }
    }

    private void prepare(long rank) {
        if (isDeleted() || PendingChunk.firstOrdinalOf(rank + 1) <= CursorWord.ordinal(control.cursor())) {
            return;
        }
        if (!Files.exists(fileOf(rank))) {
            create(rank);
        }
        try (PendingChunk chunk = pin(rank)) {
            if (chunk != null) {
                store.space().touchForWriting(chunk.region());
            }
        }
    }

    /** For the housekeeper: lists and maps new chunks, so that a hot thread that searches the pending list need not. */
    public void keepUp() {
        if (listing.version == control.chunksVersion()) {
            return;
        }
        long first = PendingChunk.rankOf(CursorWord.ordinal(control.cursor()));
        ranks().forEachLong(rank -> {
            PendingChunk chunk = rank >= first ? pin(rank) : null;
            if (chunk != null) {
                chunk.close();
            }
        });
    }

    /** Unmaps the files that other processes have packed or replaced, so that the kernel can free their space. */
    public void forgetSuperseded() {
        mapped.forget(PendingChunk::isSuperseded);
        kept.unmap();
    }

    public void closeIdle() {
        mapped.closeIdle(PendingChunk.rankOf(CursorWord.ordinal(control.cursor())));
    }

    public void closeAll() {
        mapped.closeAll();
        kept.unmap();
        CloseHelper.closeAll(gates, territory);
    }

    private @Nullable PendingChunk map(Path file, long rank) {
        MappedRegion region = FileHeader.PENDING.map(disk, file, serial, rank);
        return region == null ? null : new PendingChunk(rank, region);
    }
}
