package dev.millrace.cli.internal.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The entries from {@code first} to {@code last}. {@link StreamId#MIN} starts at the oldest that is left. */
record Range(MappedStream stream, StreamId first, StreamId last, boolean withOrigin) {
    private static final int POLL_LIMIT = 256;

    interface Visitor {
        void visit(Entry entry) throws IOException;
    }

    /** Visits the entries, and returns how many were missed because they had been trimmed. */
    long forEach(Visitor visitor) {
        Walk walk = new Walk(last, withOrigin, visitor);
        try (StreamReader reader = stream.readerAfter(first.equals(StreamId.MIN) ? first : first.previous())) {
            boolean more = first.compareTo(last) <= 0;
            while (more) {
                long missedBefore = walk.missed;
                more = (reader.poll(walk, POLL_LIMIT) > 0 || walk.missed > missedBefore) && !walk.finished;
            }
        }
        return walk.missed;
    }

    /** Passes on the entries up to an ID, and counts those missed on the way. */
    static final class Walk implements EntryHandler {
        private final StreamId last;
        private final boolean withOrigin;
        private final Visitor visitor;
        private long missed;
        private boolean finished;

        Walk(StreamId last, boolean withOrigin, Visitor visitor) {
            this.withOrigin = withOrigin;
            this.last = last;
            this.visitor = visitor;
        }

        long missed() {
            return missed;
        }

        @Override
        public void onEntry(EntryView entry) {
            int order = entry.id().compareTo(last);
            finished = order >= 0;
            try {
                if (order <= 0) {
                    visitor.visit(withOrigin && entry.producer().isPresent() ? withOrigin(entry) : entry.toEntry());
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private static Entry withOrigin(EntryView entry) {
            Fields fields = entry.toEntry().fields();
            Stream<byte[]> origin = Stream.of(
                    "@producer".getBytes(UTF_8),
                    entry.producer().orElseThrow().toBytes(),
                    "@number".getBytes(UTF_8),
                    Long.toString(entry.producerNumber()).getBytes(UTF_8));
            return new Entry(
                    entry.id(),
                    Fields.ofBytes(Stream.concat(
                                    origin,
                                    IntStream.range(0, fields.size())
                                            .boxed()
                                            .flatMap(i -> Stream.of(fields.name(i), fields.value(i))))
                            .toList()));
        }

        @Override
        public void onGap(long count) {
            missed += finished ? 0 : count;
        }
    }
}
