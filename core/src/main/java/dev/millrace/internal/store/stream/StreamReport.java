package dev.millrace.internal.store.stream;

import dev.millrace.Entry;
import dev.millrace.StreamId;
import dev.millrace.StreamInfo;
import dev.millrace.StreamStats;
import dev.millrace.internal.append.request.KeyMemory;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Checkpoint;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.inspect.NodeCensus;
import dev.millrace.internal.log.read.Ranges;
import dev.millrace.internal.log.trim.Deleter;
import java.util.ArrayList;
import java.util.List;

/** XINFO STREAM, and a stream's counters. */
public final class StreamReport {
    private StreamReport() {}

    public static StreamInfo info(OpenStream stream) {
        StreamLog log = stream.log();
        long last = log.lastOrdinal();
        List<Entry> first = new ArrayList<>();
        List<Entry> newest = new ArrayList<>();
        Ranges.forward(log, StreamId.MIN, StreamId.MAX, 1, entry -> first.add(entry.toEntry()));
        try (LogCursor cursor = log.borrowCursor()) {
            if (cursor.loadLive(last)) {
                newest.add(cursor.view().toEntry());
            } else {
                Ranges.backward(log, StreamId.MAX, StreamId.MIN, 1, entry -> newest.add(entry.toEntry()));
            }
        }
        KeyMemory.Counts keys = stream.keys().counts();
        NodeCensus.Counts nodes = stream.nodes().count(last);
        return new StreamInfo(
                LiveEntries.count(log, 0, last),
                nodes.nodes(),
                nodes.inIndexes(),
                log.lastId(),
                Deleter.maxDeletedId(log),
                last + log.control().idMarks().addedOffset(),
                stream.groups().all().size(),
                first.isEmpty() ? null : first.get(0),
                newest.isEmpty() ? null : newest.get(0),
                keys.producers(),
                keys.keys(),
                keys.added(),
                log.control().counter(LogControl.Counter.IDEMPOTENT_REPEATS).get());
    }

    public static StreamStats stats(StreamLog log) {
        LogControl control = log.control();
        Checkpoint checkpoint = control.checkpoints().flushed();
        LogEnd end = log.end();
        return new StreamStats(
                end.lastOrdinal(),
                end.logBytes(),
                log.store().disk().size(log.directory()),
                control.counter(LogControl.Counter.BACK_PRESSURED).get(),
                control.counter(LogControl.Counter.REFUSED_FULL).get(),
                control.counter(LogControl.Counter.HOT_THREAD_STALLS).get(),
                checkpoint.atMillis(),
                Math.max(0, end.lastOrdinal() - checkpoint.ordinal()),
                log.writerRole().owner());
    }
}
