package dev.millrace.internal.log;

import dev.millrace.StreamId;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.ReadAhead;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.file.Segments;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.offheap.record.NodeChecksums;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Steps forward through a log's entries and segments, for one thread. It keeps its segment pinned.
 *
 * <p>It checks each node as it comes to it, from each seek until it meets the live end, and again whenever it falls a segment behind.
 * Entries that it sees arrive have never left memory, and checking them would only add latency.
 */
public abstract class LogWalk {

    private static final int LIVE = Integer.MAX_VALUE;

    final Segments segments;
    final LogControl control;
    private final @Nullable ReadAhead readAhead;
    private final boolean follows;
    final NodeCursor node = new NodeCursor();
    private final NodeChecksums checksums = new NodeChecksums();
    private final EntryWindow view;
    private @Nullable Segment segment;

    // The segment's, at hand because it is read with every entry.
    private @Nullable WatchedWord tombstoneCount;

    // The records from here up to this offset need no check. It is LIVE once the walk has met the end.
    private int soundUntil;
    private int lookAheadOffset;

    LogWalk(Segments segments, Upkeep stream, @Nullable ReadAhead readAhead) {
        this.view = new EntryWindow(node, stream);
        this.segments = segments;
        this.control = segments.control();
        this.readAhead = readAhead;
        this.follows = readAhead != null;
    }

    final boolean isPinned() {
        return segment != null;
    }

    final boolean isVerifying() {
        return soundUntil != LIVE;
    }

    final int soundUntil() {
        return soundUntil;
    }

    /** Asks for the segments ahead only once the walk has gone some way from here. */
    final void deferLookAhead() {
        lookAheadOffset = Math.max(lookAheadOffset, node.offset() + MappedRegion.PAGE_BYTES);
    }

    /** The ordinal of the entry here, or of the next to be appended. */
    public long ordinal() {
        return node.ordinal();
    }

    /** The loaded entry. */
    public NodeCursor node() {
        return node;
    }

    /** The loaded entry, as handlers see it. */
    public EntryWindow view() {
        return view;
    }

    public Segment segment() {
        return Objects.requireNonNull(segment);
    }

    /** Reads the entry here, deleted or not; false if there is none yet. The ordinal jumps over unlinked segments. */
    public boolean load() {
        return node.tryLoad(soundUntil) || loadUnusual();
    }

    /** The quick half of {@link #load}. A loop that calls this first gets it inlined, whatever the compiler has made of the other. */
    public boolean tryLoad() {
        return node.tryLoad(soundUntil);
    }

    private boolean loadUnusual() {
        int word = node.peek();
        if (word == 0 && soundUntil == LIVE) {
            return false;
        }
        return (word > 0 && node.offset() < soundUntil && node.load(word)) || loadCarefully();
    }

    private boolean loadCarefully() {
        int word = peekChecked();
        if (word != 0 && !node.load(word)) {
            throw segment()
                    .damage(node.offset(), "entry number %d, or its shape, is not sound".formatted(node.ordinal()));
        }
        return word != 0;
    }

    /** As {@link #load}, for the ID alone. */
    final boolean loadId() {
        int word = node.peek();
        return (word > 0 && node.offset() < soundUntil && node.loadId(word)) || loadCarefully();
    }

    /** Steps over the loaded entry. */
    public void advance() {
        node.advance();
        if (node.offset() >= lookAheadOffset) {
            lookAheadOffset = Integer.MAX_VALUE;
            Objects.requireNonNull(readAhead).readerIsIn(segment());
        }
    }

    /** Whether the loaded entry has a tombstone. Trimming is not looked at. */
    public boolean isDeleted() {
        return Objects.requireNonNull(tombstoneCount).peek() != 0
                && segment().tombstones().contains(node.ordinal() - segment().firstOrdinal());
    }

    /** Whether the loaded entry is neither trimmed nor deleted. */
    public boolean isLive() {
        return node.ordinal() >= control.firstLive() && !isDeleted();
    }

    /** Compares the loaded entry's ID with another. */
    public int compareTo(long millis, long sequence) {
        return StreamId.compare(node.millis(), node.sequence(), millis, sequence);
    }

    /** Loads another record of the node that was loaded last, which follows the entry with this ID. */
    public void loadWithinNode(int offset, long ordinal, long millisBefore, long sequenceBefore) {
        node.moveWithin(offset, ordinal, millisBefore, sequenceBefore);
        loadCarefully();
    }

    /** Steps to the start of the next node, or past {@code lastOrdinal}. Returns the last ID passed; null if none. */
    public @Nullable StreamId skipNode(long lastOrdinal) {
        if (!load()) {
            return null;
        }
        long millis;
        long sequence;
        do {
            millis = node.millis();
            sequence = node.sequence();
            advance();
        } while (node.ordinal() <= lastOrdinal && load() && !RecordLayout.isMaster(node.word()));
        return new StreamId(millis, sequence);
    }

    /** The word of the next record, in this segment or a later one, once its node has been checked; 0 if there is none yet. */
    private int peekChecked() {
        while (!isVerifying() || isVisible()) {
            int word = node.peek();
            if (word == RecordLayout.END_MARK) {
                enterNext();
            } else if (word < 0) {
                throw segment().damage(node.offset(), "there is no entry here");
            } else if (word > 0 || !isVerifying()) {
                if (node.offset() >= soundUntil) {
                    check(word);
                }
                return word;
            } else if (!isKnownToGoOn()) {
                soundUntil = LIVE;
                return 0;
            } else if (node.peek() == 0) {
                throw segment().damage(node.offset(), "entry number %d is missing".formatted(node.ordinal()));
            }
        }
        return 0;
    }

    private void check(int word) {
        // Otherwise it has joined a node that was open when that was checked.
        int master = RecordLayout.isMaster(word) ? node.offset() : node.masterOffset();
        LogEnd cut = segments.unrecoveredEnd();
        int end = cut != null && cut.segment() == segment().rank() && cut.nodeOffset() == master
                ? cut.offset()
                : checksums.endOf(node.buffer(), master);
        if (end <= node.offset()
                || (master == node.offset() && RecordLayout.ordinalAt(node.buffer(), master) != node.ordinal())) {
            throw segment()
                    .damage(master, "the node with entry number %d fails its checksum".formatted(node.ordinal()));
        }
        soundUntil = end;
    }

    private boolean isKnownToGoOn() {
        return node.ordinal() <= control.knownOrdinal() || segment().rank() < segments.tail();
    }

    private boolean isVisible() {
        LogEnd end = segments.unrecoveredEnd();
        return end == null || node.ordinal() <= end.lastOrdinal();
    }

    private void enterNext() {
        long rank = segment().rank() + 1;
        long ordinal = node.ordinal();
        if (follows) {
            try (Segment ready = segments.pinIfMapped(rank)) {
                if (ready == null) {
                    segments.countStall();
                }
            }
        }
        Segment next = segments.pinFrom(rank);
        if (next.rank() == rank && next.firstOrdinal() != ordinal) {
            next.close();
            throw segment().damage(node.offset(), "the next segment does not start where this one ends");
        }
        enter(next, isVerifying() || next.rank() < segments.tail());
    }

    /** Stands before the first record of a segment, and takes over its pin. */
    final void enter(Segment pinned, boolean verify) {
        unpin();
        soundUntil = verify ? 0 : LIVE;
        segment = pinned;
        tombstoneCount = pinned.tombstones().summaryWord();
        pinned.moveToNode(node, RadixTree.NONE);

        lookAheadOffset = follows ? pinned.lookAheadOffset() : Integer.MAX_VALUE;
    }

    /** Lets go of the segment. The cursor must seek before it is used again. */
    public void unpin() {
        if (segment != null) {
            view.invalidate();
            node.forget();
            soundUntil = 0;
            segment.close();
            segment = null;
            tombstoneCount = null;
        }
    }
}
