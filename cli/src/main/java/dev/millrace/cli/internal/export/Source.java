package dev.millrace.cli.internal.export;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.archive.ArchivedStream;
import dev.millrace.archive.internal.History;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Entries to read: a live stream, a name's history in an archive, or that history and then what the store has of it. */
record Source(
        Name name, @Nullable MappedStream live, @Nullable ArchivedStream archived, Supplier<StreamReader> readers) {
    StreamReader readerAfter(StreamId id) {
        StreamReader reader = readers.get();
        reader.seekAfter(id);
        return reader;
    }

    /** For an ID among the last entries, which earlier streams of the name may have used too. */
    StreamReader latestReaderAfter(StreamId id) {
        StreamReader reader = readerAfter(id);
        if (reader instanceof History history) {
            history.seekInLatest(id);
        }
        return reader;
    }

    /** The newest entry's. */
    StreamId lastId() {
        return live != null ? live.lastId() : archived != null ? archived.lastId() : StreamId.MIN;
    }

    /**
     * Where a walk that starts now ends in each source, at {@code last} or before. It looks twice, or a source that was asked
     * later could have the effect of an entry that has been left out.
     */
    static List<StreamId> endsOf(List<Source> sources, StreamId last) {
        StreamId now = Collections.max(sources.stream().map(Source::highestId).toList());
        return sources.stream()
                .map(source -> Collections.min(List.of(last, now, source.highestId())))
                .toList();
    }

    private StreamId highestId() {
        try (StreamReader reader = readers.get()) {
            return reader instanceof History history ? history.highestId() : lastId();
        }
    }

    /** The live stream's, if there is one. */
    int reverseRange(StreamId last, int count, EntryHandler handler) {
        return live != null
                ? live.reverseRange(last, StreamId.MIN, count, handler)
                : archived != null ? archived.reverseRange(last, StreamId.MIN, count, handler) : 0;
    }

    /** Shows {@code handler} the oldest entry that is left, if any can be read. */
    boolean peekOldest(EntryHandler handler) {
        try (StreamReader reader = readerAfter(StreamId.MIN)) {
            return reader.peek(new EntryHandler() {
                @Override
                public void onEntry(EntryView entry) {
                    handler.onEntry(entry);
                }

                @Override
                public void onGap(long reportedByTheReader) {}
            });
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
