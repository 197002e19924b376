package dev.millrace.cli.internal.export;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryHandler;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.archive.Archive;
import dev.millrace.archive.ArchivedStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Entries to read: a live stream, an archived one, or one and then the other. */
record Source(
        Name name,
        @Nullable MappedStream live,
        @Nullable ArchivedStream archived,
        @Nullable Archive continued) {
    StreamReader readerAfter(StreamId id) {
        StreamReader reader = live == null
                ? Objects.requireNonNull(archived).readerAfter(id)
                : continued == null ? live.readerAfter(id) : continued.reader(live);
        reader.seekAfter(id);
        return reader;
    }

    StreamId lastId() {
        return live != null ? live.lastId() : Objects.requireNonNull(archived).lastId();
    }

    /** The live stream's, if there is one. */
    int reverseRange(StreamId last, int count, EntryHandler handler) {
        return live != null
                ? live.reverseRange(last, StreamId.MIN, count, handler)
                : Objects.requireNonNull(archived).reverseRange(last, StreamId.MIN, count, handler);
    }

    /** Shows {@code handler} the oldest entry that is left, if any can be read. */
    boolean peekOldest(EntryHandler handler) {
        try (StreamReader reader = readerAfter(StreamId.MIN)) {
            return reader.peek(handler);
        } catch (DamagedStoreException reportedByTheReader) {
            return false;
        }
    }

    /** How many entries were once ahead of the oldest that is left. */
    long removedFromStart() {
        long[] removed = {live == null ? 0 : live.lastOrdinal()};
        peekOldest(entry -> removed[0] = entry.ordinal() - 1);
        return removed[0];
    }
}
