package dev.millrace;

import dev.millrace.internal.clock.EventOrder;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Reads several streams as one, in order of ID, which for automatic IDs is the order of events. Of entries with the same ID,
 * that of the reader that is earlier in the list comes first. Even on live streams an effect never comes before its cause, though an
 * entry that is published late, as at the end of a batch, can follow unrelated ones with higher IDs. It belongs to one thread, and
 * allocates nothing.
 */
public final class MergedReader implements StreamReader {
    private final Head[] heads;
    private EntryHandler caller = entry -> {};
    private long choices;
    private int source;

    /** Takes over the readers, which may be of live streams or of archives, and goes on from where they stand. */
    public MergedReader(List<? extends StreamReader> readers) {
        heads = IntStream.range(0, readers.size())
                .mapToObj(index -> new Head(readers.get(index), index))
                .toArray(Head[]::new);
    }

    /** While a handler runs: the place in the list of the reader that its entry or gap is from. */
    public int source() {
        return source;
    }

    @Override
    public int poll(EntryHandler handler, int limit) {
        int count = 0;
        for (Head head; count < limit && (head = lowest(handler)) != null; ) {
            head.forget();
            count += head.reader.poll(handler, 1);
        }
        return count;
    }

    @Override
    public boolean peek(EntryHandler handler) {
        Head head = lowest(handler);
        return head != null && head.reader.peek(handler);
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable Head lowest(EntryHandler handler) {
        // Stored only when it changes, to spare the collector's write barrier.
        if (caller != handler) {
            caller = handler;
        }
        choices++;
        while ((source = EventOrder.first(heads)) != EventOrder.NONE) {
            Head head = heads[source];
            if (head.seenInChoice == choices) {
                return head;
            }
            // It has waited its turn, and may have been deleted or trimmed meanwhile.
            head.forget();
        }
        return null;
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
            head.forget();
            head.reader.seekAfter(idMillis, idSequence);
        }
    }

    @Override
    public void seekToEnd() {
        for (Head head : heads) {
            head.forget();
            head.reader.seekToEnd();
        }
    }

    /** Closes the readers. */
    @Override
    public void close() {
        CloseHelper.closeAll(Stream.of(heads).map(head -> head.reader).toList());
    }

    private final class Head extends EventOrder.Input implements EntryHandler {
        final StreamReader reader;
        long seenInChoice;
        private final int index;

        Head(StreamReader reader, int index) {
            this.reader = reader;
            this.index = index;
        }

        @Override
        protected void look() {
            source = index;
            reader.peek(this);
        }

        @Override
        public void onEntry(EntryView entry) {
            seenInChoice = choices;
            found(entry.idMillis(), entry.idSequence());
        }

        @Override
        public void onGap(long missed) {
            caller.onGap(missed);
        }
    }
}
