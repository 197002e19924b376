package dev.millrace.internal.log;

import dev.millrace.StreamId;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.ReadAhead;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.file.Segments;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.RecordChecksum;
import dev.millrace.internal.offheap.RecordLayout;
import dev.millrace.internal.offheap.RunChecksum;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Steps forward through a log's entries and segments, for one thread. It keeps its segment pinned.
 *
 * <p>It checks checksums from each seek until it meets the live end, and again whenever it falls a segment behind.
 * Entries that it sees arrive have never left memory, and checking them would only add latency.
 */
public abstract class LogWalk {
    // A cursor that has read this many entries in a row is taken to be replaying, and checks whole runs.
    private static final int REPLAY_STREAK = 16;

    final Segments segments;
    final LogControl control;
    private final @Nullable ReadAhead readAhead;
    private final boolean follows;
    final NodeCursor node = new NodeCursor();
    private final RecordChecksum checksum = new RecordChecksum();
    private final EntryWindow view;
    private @Nullable Segment segment;
    private @Nullable ByteBuffer checksumView;
    private boolean verifying;
    // The records from here up to this offset have been checked.
    private int soundUntil;
    private int streak;

    private final @Nullable RunChecksum runs;
    private int lookAheadOffset;

    LogWalk(Segments segments, Upkeep stream, @Nullable ReadAhead readAhead) {
        this.view = new EntryWindow(node, stream);
        this.segments = segments;
        this.control = segments.control();
        this.readAhead = readAhead;
        this.follows = readAhead != null;
        this.runs = follows ? new RunChecksum() : null;
    }

    final boolean isPinned() {
        return segment != null;
    }

    final boolean isVerifying() {
        return verifying;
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
        int word = node.peek();
        if (word <= 0 || (verifying && node.offset() >= soundUntil && !isSound(word))) {
            return (word != 0 || verifying) && loadCarefully();
        }
        node.load(word);
        return true;
    }

    private boolean isSound(int word) {
        if (runs != null && RunChecksum.suits(word) && ++streak >= REPLAY_STREAK && segments.unrecoveredEnd() == null) {
            soundUntil = runs.soundUntil(node.buffer(), node.offset(), node.ordinal());
            if (soundUntil - node.offset() > 4 * RecordLayout.strideOf(word)) {
                return true;
            }
            streak = 0;
        }
        return isVisible() && checksum.matches(node.buffer(), node.offset(), word, node.ordinal());
    }

    final boolean loadCarefully() {
        int word = peekAcrossSegments();
        if (word == 0) {
            return false;
        }
        if (verifying) {
            verify(node.offset(), word, node.ordinal());
        }
        node.load(word);
        return true;
    }

    /** Steps over the loaded entry. */
    public void advance() {
        node.advance(node.word());
        if (node.offset() >= lookAheadOffset) {
            lookAheadOffset = Integer.MAX_VALUE;
            Objects.requireNonNull(readAhead).readerIsIn(segment());
        }
    }

    /** Whether the loaded entry has a tombstone. Trimming is not looked at. */
    public boolean isDeleted() {
        Segment current = segment();
        return current.tombstones().peekAny() && current.tombstones().contains(node.ordinal() - current.firstOrdinal());
    }

    /** Whether the loaded entry is neither trimmed nor deleted. */
    public boolean isLive() {
        return node.ordinal() >= control.firstLive() && !isDeleted();
    }

    /** Compares the loaded entry's ID with another. */
    public int compareTo(long millis, long sequence) {
        return StreamId.compare(node.millis(), node.sequence(), millis, sequence);
    }

    /** Loads and checks another record of the node that was loaded last. */
    public void loadWithinNode(int offset, long ordinal) {
        node.moveWithinNode(offset, ordinal);
        soundUntil = 0;
        int word = node.peek();
        verify(offset, word, ordinal);
        node.load(word);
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
        } while (node.ordinal() <= lastOrdinal && load() && (node.word() & RecordLayout.MASTER) == 0);
        return new StreamId(millis, sequence);
    }

    private int peekAcrossSegments() {
        while (!verifying || isVisible()) {
            int word = node.peek();
            if (word == RecordLayout.END_MARK) {
                enterNext();
            } else if (word < 0) {
                throw segment().damage(node.offset(), "there is no entry here");
            } else if (word > 0 || !verifying) {
                return word;
            } else if (!isKnownToGoOn()) {
                verifying = false;
                return 0;
            } else if (node.peek() == 0) {
                throw segment().damage(node.offset(), "entry number %d is missing".formatted(node.ordinal()));
            }
        }
        return 0;
    }

    private boolean isKnownToGoOn() {
        return node.ordinal() <= control.knownOrdinal() || segment().rank() < segments.tail();
    }

    final boolean isVisible() {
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
        enter(next, verifying || next.rank() < segments.tail());
        soundUntil = follows ? next.takeCheckedOffset() : 0;
    }

    /** Stands before the first record of a segment, and takes over its pin. */
    final void enter(Segment pinned, boolean verify) {
        verifying = verify;
        unpin();
        segment = pinned;
        pinned.moveToNode(node, RadixTree.NONE);
        if (follows) {
            checksumView = pinned.borrowView();
            checksum.readThrough(checksumView);
        }
        lookAheadOffset = follows ? pinned.lookAheadOffset() : Integer.MAX_VALUE;
    }

    final void verify(int offset, int word, long ordinal) {
        if (!checksum.matches(node.buffer(), offset, word, ordinal)) {
            throw segment().damage(offset, "entry number %d fails its checksum".formatted(ordinal));
        }
    }

    /** Lets go of the segment. The cursor must seek before it is used again. */
    public void unpin() {
        view.invalidate();
        node.forget();
        soundUntil = 0;

        streak = 0;
        if (segment != null) {
            if (checksumView != null) {
                segment.handBack(checksumView);
                checksumView = null;
                checksum.readThrough(null);
            }
            segment.close();
            segment = null;
        }
    }
}
