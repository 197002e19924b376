package dev.millrace.cli.internal.export;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A plain reader that the index moves from one entry with a value to the next. It tells of gaps as a plain one does. */
final class IndexedReader implements StreamReader {
    private static final int PAGE = 256;

    private final MappedStream stream;
    private final List<Field> fields;
    private final byte[] value;
    private final StreamReader plain;
    // All the hits that are left, up to and including this ID.
    private final NavigableSet<StreamId> hits = new TreeSet<>();
    private StreamId searched = StreamId.MIN;

    IndexedReader(MappedStream stream, List<Field> fields, byte[] value) {
        this.stream = stream;
        this.fields = fields;
        this.value = value;
        this.plain = stream.readerAfter(StreamId.MIN);
    }

    /** If a hit is deleted just before it is read, the handler gets the entry after it, so it must check each for itself. */
    @Override
    public int poll(EntryHandler handler, int limit) {
        int count = 0;
        while (count < limit && read(handler, true)) {
            count++;
        }
        return count;
    }

    @Override
    public boolean peek(EntryHandler handler) {
        return read(handler, false);
    }

    private boolean read(EntryHandler handler, boolean passes) {
        for (boolean isAtEnd = false; !isAtEnd; ) {
            isAtEnd = hits.isEmpty();
            if (isAtEnd) {
                search();
            }
            // After the search, which says nothing of the entries that a trim took from it.
            StreamId next = nextOfPlain(handler);
            if (next == null) {
                hits.clear();
                return false;
            }
            isAtEnd &= hits.isEmpty();
            hits.headSet(next).clear();
            if (!hits.isEmpty()) {
                if (!next.equals(hits.first())) {
                    plain.seekAfter(hits.first().previous());
                }
                return passes ? plain.poll(handler, 1) > 0 : plain.peek(handler);
            }
            if (next.compareTo(searched) <= 0) {
                plain.seekAfter(searched);
            }
        }
        return false;
    }

    private @Nullable StreamId nextOfPlain(EntryHandler ofGaps) {
        StreamId[] next = new StreamId[1];
        plain.peek(new EntryHandler() {
            @Override
            public void onEntry(EntryView entry) {
                next[0] = entry.id();
            }

            @Override
            public void onGap(long missed) {
                ofGaps.onGap(missed);
            }
        });
        return next[0];
    }

    private void search() {
        StreamId last = stream.lastId();
        if (searched.compareTo(last) >= 0) {
            return;
        }
        for (Field field : fields) {
            NavigableSet<StreamId> page = new TreeSet<>();
            stream.find(field, value, searched.next(), last, PAGE, entry -> page.add(entry.id()));
            last = page.size() < PAGE ? last : Collections.min(List.of(last, page.last()));
            hits.addAll(page);
        }
        hits.tailSet(last, false).clear();
        searched = last;
    }

    @Override
    public void seekAfter(long idMillis, long idSequence) {
        plain.seekAfter(idMillis, idSequence);
        hits.clear();
        searched = new StreamId(idMillis, idSequence);
    }

    @Override
    public void seekToEnd() {
        seekAfter(stream.lastId());
    }

    @Override
    public void recordError(@Nullable String error) {
        plain.recordError(error);
    }

    @Override
    public void close() {
        plain.close();
    }
}
