package dev.millrace.archive.internal;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import java.io.Serial;
import java.nio.file.Path;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Reads an archive and then its live stream. If retention overtakes it there, it goes back to the archive, which by then has those entries. */
public final class Continuation implements StreamReader, EntryHandler {
    @SuppressWarnings("StaticAssignmentOfThrowable") // A signal, with no stack trace.
    private static final Overtaken OVERTAKEN = new Overtaken();

    private final ArchiveReader archive;
    private final Parts parts;
    private final MappedStream stream;
    private final StreamReader live;
    private EntryHandler caller = this;
    private boolean isLive;
    private boolean isPeeking;
    private int handled;
    // Of the last entry that was passed, or the ID that was sought.
    private long millis;
    private long sequence;

    public Continuation(Path directory, MappedStream stream) {
        this.stream = stream;
        this.archive = new ArchiveReader(directory);
        this.parts = new Parts(directory);
        this.live = stream.readerAfter(StreamId.MIN);
    }

    @Override
    public int poll(EntryHandler handler, int limit) {
        return read(handler, limit, false);
    }

    @Override
    public boolean peek(EntryHandler handler) {
        return read(handler, 1, true) > 0;
    }

    private int read(EntryHandler handler, int limit, boolean peeks) {
        caller = handler;
        isPeeking = peeks;
        handled = 0;
        while (true) {
            StreamReader source = isLive ? live : archive;
            try {
                boolean unused = peeks ? source.peek(this) : source.poll(this, limit - handled) > 0;
                if (isLive || handled == limit) {
                    return handled;
                }
                goLive();
            } catch (Overtaken e) {
                isLive = false;
                archive.seekAfter(millis, sequence);
            }
        }
    }

    private void goLive() {
        // Its last entries may have been unreadable.
        Part passed = archive.passed();
        if (passed != null
                && StreamId.compare(passed.lastId().millis(), passed.lastId().sequence(), millis, sequence) > 0) {
            millis = passed.lastId().millis();
            sequence = passed.lastId().sequence();
        }
        live.seekAfter(millis, sequence);
        isLive = true;
        // A seek to 0-0 starts at whatever is left, and tells of no gap.
        requireNothingNewer();
    }

    private void requireNothingNewer() {
        if (parts.firstAfter(new StreamId(millis, sequence)) != null) {
            throw OVERTAKEN;
        }
    }

    @Override
    public void onEntry(EntryView entry) {
        caller.onEntry(entry);
        handled++;
        if (!isPeeking) {
            millis = entry.idMillis();
            sequence = entry.idSequence();
        }
    }

    @Override
    public void onGap(long missed) {
        if (isLive) {
            requireNothingNewer();
        }
        caller.onGap(missed);
    }

    @Override
    public void recordError(@Nullable String error) {
        archive.recordError(error);
    }

    @Override
    public void seekAfter(long idMillis, long idSequence) {
        millis = idMillis;
        sequence = idSequence;
        isLive = false;
        archive.seekAfter(idMillis, idSequence);
    }

    @Override
    public void seekToEnd() {
        seekAfter(stream.lastId());
    }

    @Override
    public void close() {
        CloseHelper.closeAll(archive, live);
    }

    private static final class Overtaken extends RuntimeException {
        @Serial
        private static final long serialVersionUID = 1;

        Overtaken() {
            super(null, null, false, false);
        }
    }
}
