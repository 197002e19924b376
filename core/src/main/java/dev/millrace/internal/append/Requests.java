package dev.millrace.internal.append;

import dev.millrace.EntryBuilder;
import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.StepWords;
import dev.millrace.internal.log.write.Appender;
import dev.millrace.internal.log.write.LogTail;
import dev.millrace.internal.log.write.OpenEntry;
import dev.millrace.internal.offheap.record.NodeCursor;
import org.jspecify.annotations.Nullable;

/** Appends as XADD does, for a caller in this process or behind a relay. For the holder of the writer role. */
final class Requests {
    private final Inlet inlet;
    private final Appender appender;
    private final OpenEntry entry;
    private final LogTail tail;
    private final IdChooser ids;
    private final BacklogLimit backlog;
    private final StepWords steps;
    private final EntryTags.Builder tags = new EntryTags.Builder();

    Requests(Inlet inlet, Appender appender, OpenEntry entry, IdChooser ids, BacklogLimit backlog) {
        this.inlet = inlet;
        this.appender = appender;
        this.entry = entry;
        this.tail = appender.tail();
        this.ids = ids;
        this.backlog = backlog;
        this.steps = new StepWords(inlet.log().control());
    }

    /** For a writer that died between a step's entry and its word. */
    static void completeLastStep(StreamLog log) {
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekOrdinal(log.lastOrdinal());
            if (cursor.load()) {
                new StepWords(log.control()).raiseAppended(StepWords.stepOf(cursor.node()));
            }
        }
    }

    /** A whole call. */
    Appended append(Fields fields, AppendRequest request) {
        appender.enter();
        try {
            StreamId earlier = open(request, tags.clear());
            if (earlier != null) {
                return new Appended(earlier, true);
            }
        } finally {
            appender.pause();
        }
        request.putFields(fields, entry);
        appender.enter();
        try {
            return commit(request);
        } finally {
            appender.pause();
        }
    }

    /** Inside a drain. Throws what the entry's sender should be told. */
    Appended appendRelayed(Lane lane, NodeCursor source) {
        AppendRequest request = AppendRequest.of(source);
        // Its sender is still waiting to hear whether it is accepted, unless it is a step of a transaction.
        tail.setDraining(request.step() > 0);
        try {
            StreamId earlier = open(request, lane.tag().addTo(tags.clear(), source.sequence()));
            if (earlier != null) {
                return new Appended(earlier, true);
            }
            entry.putFieldsOf(source);
            return commit(request);
        } finally {
            tail.setDraining(true);
        }
    }

    /** Opens an entry as {@code request} asks, unless it repeats an earlier one, whose ID is then returned. */
    private @Nullable StreamId open(AppendRequest request, EntryTags.Builder entryTags) {
        entry.prepare();
        if (request.step() < 0 && !backlog.admits(tail.nextOrdinal())) {
            appender.throwIfRefused(appender.refuse(EntryBuilder.BACK_PRESSURED));
        }
        if (request.step() != 0 && request.step() <= steps.appended()) {
            return ids.lastId();
        }
        AppendRequest.Key key = request.key();
        StreamId earlier = key == null ? null : inlet.keys().find(key, tail.nextOrdinal() - 1);
        if (earlier != null) {
            inlet.log().control().counter(LogControl.Counter.IDEMPOTENT_REPEATS).increment();
            return earlier;
        }
        if (key != null) {
            inlet.keys().reserveRoomFor(key);
        }
        ids.choose(request.id());
        tail.closeNodeIfDead();
        entry.open(ids.millis(), ids.sequence());
        if (key != null) {
            inlet.keys().announce(tail.nextOrdinal());
        }
        request.addKeyTo(entryTags);
        if (entryTags.length() > 0) {
            entry.putTags(entryTags);
        }
        return null;
    }

    private Appended commit(AppendRequest request) {
        backlog.setWaived(request.step() != 0);
        try {
            appender.throwIfRefused(entry.commitInCall());
        } finally {
            backlog.setWaived(false);
        }
        if (request.step() != 0) {
            steps.raiseAppended(request.step());
        }
        return new Appended(ids.lastId(), false);
    }
}
