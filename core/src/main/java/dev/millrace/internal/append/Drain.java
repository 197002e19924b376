package dev.millrace.internal.append;

import dev.millrace.EntryBuilder;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneDrain;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.StepWords;
import dev.millrace.internal.log.write.Appender;
import dev.millrace.internal.log.write.LogTail;
import dev.millrace.internal.log.write.OpenEntry;
import dev.millrace.internal.offheap.record.NodeCursor;

/** Appends what others have left for the holder of the writer role: scheduled entries that are due, and those in lanes. */
final class Drain implements LaneDrain.Sink, Timetable.Target {
    /** The most entries that are moved at a time, unless a caller says otherwise. */
    static final int LIMIT = 256;

    private final StreamLog log;
    private final Appender appender;
    private final OpenEntry entry;
    private final LogTail tail;
    private final IdChooser ids;
    private final BacklogLimit backlog;
    private final Requests requests;
    private final StepWords steps;
    private final Timetable timetable;
    private final LaneDrain lanes;
    private final EntryTags.Builder tags = new EntryTags.Builder();

    Drain(
            Inlet inlet,
            Timetable timetable,
            Appender appender,
            OpenEntry entry,
            IdChooser ids,
            BacklogLimit backlog,
            Requests requests) {
        this.log = inlet.log();
        this.appender = appender;
        this.entry = entry;
        this.tail = appender.tail();
        this.ids = ids;
        this.backlog = backlog;
        this.requests = requests;
        this.steps = new StepWords(log.control());
        this.timetable = timetable;
        this.lanes = new LaneDrain(inlet.lanes(), this);
    }

    /** Inside a call, while nothing has a claim on the log's end. */
    int run(int limit) {
        log.requireNotDeleted();
        boolean suspended = appender.suspendBatch();
        tail.setDraining(true);
        try {
            int due = steps.isHeld(log.store().journal()) ? 0 : timetable.appendDue(this, limit);
            entry.discard();
            return due + lanes.drain(limit - due);
        } finally {
            entry.discard();
            tail.setDraining(false);
            appender.resumeBatch(suspended);
        }
    }

    boolean wasRefused() {
        return lanes.wasRefused();
    }

    @Override
    public boolean sequence(Lane lane, NodeCursor source, boolean first) {
        if (!entry.isPlain()) {
            entry.prepare();
        }
        entry.open();
        if (first) {
            entry.putTags(lane.tag().addTo(tags.clear(), source.sequence()).add(EntryTags.FIRST));
        } else {
            entry.putOrigin(lane.tag(), source.sequence());
        }
        entry.putFieldsOf(source);
        if (entry.commitInCall() <= 0) {
            return false;
        }
        lane.writeReceipt(source.ordinal(), source.sequence(), Lane.APPENDED, tail.lastMillis(), tail.lastSequence());
        return true;
    }

    /** Inside a call. */
    boolean hasRoom() {
        entry.prepare();
        boolean admits = backlog.admits(tail.nextOrdinal());
        if (!admits) {
            appender.refuse(EntryBuilder.BACK_PRESSURED);
        }
        return admits;
    }

    @Override
    public boolean beginSequencing() {
        boolean hasRoom = hasRoom();
        if (hasRoom) {
            appender.beginAdmitted();
        }
        return hasRoom;
    }

    @Override
    public boolean commitSequenced() {
        return appender.commitAdmitted() > 0;
    }

    @Override
    public void abortSequenced() {
        entry.discard();
        appender.abortBatch();
    }

    @Override
    public Appended sequenceRelayed(Lane lane, NodeCursor source) {
        return requests.appendRelayed(lane, source);
    }

    @Override
    public StreamId lastId() {
        return ids.lastId();
    }

    @Override
    public long now() {
        return ids.now();
    }

    @Override
    public long openScheduled(NodeCursor source, EntryTags.Builder entryTags) {
        entry.prepare();
        if (!backlog.admits(tail.nextOrdinal())) {
            return 0;
        }
        ids.chooseAutomatic();
        entry.open(ids.millis(), ids.sequence());
        entry.putTags(entryTags);
        entry.putFieldsOf(source);
        return tail.nextOrdinal();
    }

    @Override
    public boolean commitScheduled() {
        return entry.commitInCall() > 0;
    }

    void close() {
        lanes.close();
    }
}
