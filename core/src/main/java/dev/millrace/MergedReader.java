package dev.millrace;

import java.util.List;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Reads several streams as one, in order of ID. Of entries with the same ID, that of the reader that is earlier in the list comes first. It
 * orders the entries that are there as it reads: one that is appended later to a quiet stream can have a lower ID than some already handed out.
 * It belongs to one thread, and allocates nothing.
 */
public final class MergedReader implements StreamReader {
    private final Head[] heads;
    private int source;

    /** Takes over the readers, which may be of live streams or of archives, and goes on from where they stand. */
    public MergedReader(List<? extends StreamReader> readers) {
        heads = readers.stream().map(Head::new).toArray(Head[]::new);
    }

    /** While a handler runs: the place in the list of the reader that its entry or gap is from. */
    public int source() {
        return source;
    }

    @Override
    public int poll(EntryHandler handler, int limit) {
        int count = 0;
        for (Head head; count < limit && (head = lowest(handler)) != null; ) {
            head.isKnown = false;
            count += head.reader.poll(handler, 1);
        }
        return count;
    }

    @Override
    public boolean peek(EntryHandler handler) {
        Head head = lowest(handler);
        return head != null && head.reader.peek(handler);
    }

    private @Nullable Head lowest(EntryHandler handler) {
        while (true) {
            int found = -1;
            for (source = 0; source < heads.length; source++) {
                Head head = heads[source];
                if (head.look(handler)
                        && (found < 0
                                || StreamId.compare(
                                                head.millis, head.sequence, heads[found].millis, heads[found].sequence)
                                        < 0)) {
                    found = source;
                }
            }
            source = found;
            if (found < 0 || heads[found].isFresh) {
                return found < 0 ? null : heads[found];
            }
            // It has waited its turn, and may have been deleted or trimmed meanwhile.
            heads[found].isKnown = false;
        }
    }

    /** Tells each of the readers that is named, since a failure holds them all up. */
    @Override
    public void recordError(@Nullable String error) {
        IllegalStateException refusal = new IllegalStateException("None of the merged readers is named and open.");
        for (Head head : heads) {
            try {
                head.reader.recordError(error);
            } catch (IllegalStateException hasNoPlaceForIt) {
                refusal.addSuppressed(hasNoPlaceForIt);
            }
        }
        if (refusal.getSuppressed().length == heads.length) {
            throw refusal;
        }
    }

    @Override
    public void seekAfter(long idMillis, long idSequence) {
        for (Head head : heads) {
            head.isKnown = false;
            head.reader.seekAfter(idMillis, idSequence);
        }
    }

    @Override
    public void seekToEnd() {
        for (Head head : heads) {
            head.isKnown = false;
            head.reader.seekToEnd();
        }
    }

    /** Closes the readers. */
    @Override
    public void close() {
        CloseHelper.closeAll(Stream.of(heads).map(head -> head.reader).toList());
    }

    /** One reader, and the ID that it has next. */
    private static final class Head implements EntryHandler {
        final StreamReader reader;
        boolean isKnown;
        boolean isFresh;
        long millis;
        long sequence;
        private EntryHandler caller = this;

        Head(StreamReader reader) {
            this.reader = reader;
        }

        @SuppressWarnings("ReferenceEquality")
        boolean look(EntryHandler handler) {
            // Stored only when it changes, to spare the collector's write barrier.
            if (caller != handler) {
                caller = handler;
            }
            isFresh = !isKnown;
            isKnown = isKnown || reader.peek(this);
            return isKnown;
        }

        @Override
        public void onEntry(EntryView entry) {
            millis = entry.idMillis();
            sequence = entry.idSequence();
        }

        @Override
        public void onGap(long missed) {
            caller.onGap(missed);
        }
    }
}
