package dev.millrace.archive.internal;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.StreamId;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Reads a chapter, and follows it as files are added. It throws once for each file or block that is lost, and then goes on after that. */
final class ArchiveReader implements AutoCloseable {
    private static final long LOOK_AGAIN_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private Parts parts = new Parts(Path.of(""));
    private final BlockCursor cursor = new BlockCursor();
    private @Nullable PartFile file;
    // The last that it has entered, even if that could not be read.
    private @Nullable Part part;
    private int nextBlock;
    // Until an entry above it has been found. Null after that.
    private @Nullable StreamId sought = StreamId.MIN;
    private long untoldGap;
    private long lookAtNs = System.nanoTime();
    private boolean followsEntries;

    /** Seek before anything else. */
    boolean load(EntryHandler handler) {
        return (sought == null && cursor.load()) || search(handler);
    }

    EntryView view() {
        return cursor.view();
    }

    void advance() {
        cursor.advance();
    }

    private boolean search(EntryHandler handler) {
        while (true) {
            if (untoldGap > 0) {
                handler.onGap(untoldGap);
                untoldGap = 0;
            }
            for (StreamId after = sought; cursor.load(); cursor.advance()) {
                if (after == null
                        || StreamId.compare(
                                        cursor.view().idMillis(),
                                        cursor.view().idSequence(),
                                        after.millis(),
                                        after.sequence())
                                > 0) {
                    sought = null;
                    return true;
                }
            }
            PartFile open = file;
            if (open != null && nextBlock < open.contents().blocks().size()) {
                StreamId after = sought;
                if (after == null
                        || open.contents().blocks().get(nextBlock).lastId().compareTo(after) > 0) {
                    cursor.enter(open, nextBlock++);
                } else {
                    nextBlock++;
                }
            } else if (!enterNextFile()) {
                return false;
            }
        }
    }

    private boolean enterNextFile() {
        Part before = part;
        StreamId after = before != null ? before.lastId() : Objects.requireNonNull(sought);
        Part next = System.nanoTime() - lookAtNs < 0 ? null : parts.firstAfter(after);
        if (next == null) {
            lookAtNs = System.nanoTime() - lookAtNs < 0 ? lookAtNs : System.nanoTime() + LOOK_AGAIN_NS;
            return false;
        }
        leaveFile();
        part = next;
        PartFile opened = new PartFile(parts.directory(), next);
        file = opened;
        Contents contents = opened.contents();
        boolean startsHere = before != null || after.compareTo(contents.firstId()) < 0;
        untoldGap = startsHere ? contents.missed() : 0;
        Part previous = contents.previous();
        if (previous != null && previous.lastId().compareTo(after) > 0) {
            // A copy or a restore can have brought it since the files were listed.
            parts = new Parts(parts.directory());
            if (!next.equals(parts.firstAfter(after))) {
                leaveFile();
                part = before;
                untoldGap = 0;
                return true;
            }
            reportMissing(
                    before != null ? before : parts.lastBefore(next),
                    previous,
                    next,
                    startsHere && (followsEntries || !after.equals(StreamId.MIN)));
        }
        return true;
    }

    /** Whole days at the start have been removed on purpose, as a trim would have. */
    private void reportMissing(@Nullable Part present, Part previous, Part next, boolean wasWanted) {
        if (present == null && !previous.day().equals(next.day())) {
            untoldGap += wasWanted ? previous.lastOrdinal() : 0;
        } else if (!previous.equals(present)) {
            long earlier = present == null ? 0 : previous.firstOrdinal() - present.lastOrdinal() - 1;
            throw PartFile.damage(
                    parts.directory(),
                    previous,
                    earlier > 0
                            ? "it is missing, as is any file between it and ID "
                                    + Objects.requireNonNull(present).lastId()
                            : "it is missing");
        }
    }

    /** At the end: the last ID of the last file that it has passed, even if that could not be read, or the ID that was sought. */
    StreamId passedId() {
        return part != null ? part.lastId() : Objects.requireNonNull(sought);
    }

    /** If it {@code followsEntries} of an earlier chapter, days that have been removed from the start of this one are a gap. */
    void seekAfter(Path chapter, StreamId id, boolean followsEntries) {
        this.followsEntries = followsEntries;
        leaveFile();
        parts = new Parts(chapter);
        part = null;
        untoldGap = 0;
        sought = id;
        lookAgain();
    }

    void lookAgain() {
        lookAtNs = System.nanoTime();
    }

    private void leaveFile() {
        CloseHelper.close(file);
        file = null;
        nextBlock = 0;
        cursor.clear();
    }

    @Override
    public void close() {
        leaveFile();
        cursor.close();
    }
}
