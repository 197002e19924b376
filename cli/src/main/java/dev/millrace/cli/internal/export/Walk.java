package dev.millrace.cli.internal.export;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.MergedReader;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.archive.internal.History;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;

/** Passes on the selected entries of some sources in order of ID, and notes what it could not read. */
final class Walk implements EntryHandler, AutoCloseable {
    private static final int POLL_LIMIT = 256;

    interface Visitor {
        void visit(Row row) throws IOException;
    }

    private final List<Source> sources;
    private final Selection selection;
    private final Visitor visitor;
    private final List<StreamReader> readers;
    private final MergedReader reader;
    private final long[] missed;
    private final List<String> damage = new ArrayList<>();
    private final Set<Integer> finished = new HashSet<>();
    private final List<StreamId> ends;
    private long previousNanos = Long.MAX_VALUE;

    /** Each source is read after its ID in {@code after}, up to that in {@code ends}. With {@code latest}, those IDs are among its last entries. */
    Walk(
            List<Source> sources,
            List<StreamId> after,
            boolean latest,
            List<StreamId> ends,
            Selection selection,
            Visitor visitor) {
        this.sources = sources;
        this.ends = ends;
        this.selection = selection;
        this.visitor = visitor;
        this.missed = new long[sources.size()];
        this.readers = IntStream.range(0, sources.size())
                .mapToObj(index -> selection
                        .indexedReader(sources.get(index), after.get(index))
                        .orElseGet(() -> latest
                                ? sources.get(index).latestReaderAfter(after.get(index))
                                : sources.get(index).readerAfter(after.get(index))))
                .toList();
        this.reader = new MergedReader(readers);
        IntStream.range(0, sources.size())
                .filter(index -> after.get(index).compareTo(ends.get(index)) >= 0)
                .forEach(finished::add);
    }

    static StreamId before(StreamId first) {
        return first.equals(StreamId.MIN) ? first : first.previous();
    }

    /** Returns false once it has nothing more for now. */
    boolean step() {
        try {
            // A merge reads each entry twice.
            return finished.size() < sources.size()
                    && (readers.size() == 1 ? readers.get(0) : reader).poll(this, POLL_LIMIT) > 0;
        } catch (DamagedStoreException e) {
            // Only an archive's reader gets past it.
            if (!History.isPassed(e)) {
                throw e;
            }
            damage.add(e.file() + ": " + e.problem() + ".");
            return true;
        }
    }

    long takeMissed(int source) {
        long count = missed[source];
        missed[source] = 0;
        return count;
    }

    List<String> takeDamage() {
        List<String> lines = List.copyOf(damage);
        damage.clear();
        return lines;
    }

    @Override
    public void onEntry(EntryView entry) {
        StreamId end = ends.get(reader.source());
        int order = StreamId.compare(entry.idMillis(), entry.idSequence(), end.millis(), end.sequence());
        if (order >= 0 && !(readers.get(reader.source()) instanceof History history && history.leaveEarlierStream())) {
            finished.add(reader.source());
        }
        try {
            if (order <= 0 && selection.matches(entry)) {
                Name stream = sources.size() > 1 ? sources.get(reader.source()).name() : null;
                visitor.visit(selection.rowOf(
                        entry, stream, stream == null ? OptionalLong.empty() : hopTo(entry.timeNanos())));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The first entry has none, and nor has an ID that is too high to be a time. */
    private OptionalLong hopTo(long nanos) {
        long from = previousNanos;
        previousNanos = nanos;
        return Math.max(from, nanos) == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(nanos - from);
    }

    @Override
    public void onGap(long count) {
        missed[reader.source()] += finished.contains(reader.source()) ? 0 : count;
    }

    @Override
    public void close() {
        reader.close();
    }
}
