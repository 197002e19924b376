package dev.millrace.internal.append;

import dev.millrace.EntryBuilder;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamWriter;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneDrain;
import dev.millrace.internal.append.lane.NumberedBatches;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.StepWords;
import dev.millrace.internal.log.write.Appender;
import dev.millrace.internal.log.write.BatchCalls;
import dev.millrace.internal.log.write.LogTail;
import dev.millrace.internal.log.write.OpenEntry;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.RoleLock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The holder of a stream's writer role. */
public final class LogWriter
        implements StreamWriter, NumberedBatches, Appender.Rules, LaneDrain.Sink, Timetable.Target {
    private final Appender appender;
    private final OpenEntry entry;
    private final BatchCalls batches;
    private final LogTail tail;
    private final Inlet inlet;
    private final RefCounted pin;
    private final StreamLog log;
    private final IdChooser ids;
    private final EntryTags.Builder tags = new EntryTags.Builder();
    private final LaneDrain lanes;
    private final BacklogLimit backlog;
    private final Timetable timetable;
    private final StepWords steps;
    // The backlog was looked at before its transaction began.
    private boolean isInStep;

    private LogWriter(Inlet inlet, RoleLock.Held role) {
        this.timetable = inlet.newTimetable();
        this.appender = new Appender(inlet.log(), inlet.log(), role, "writer", this);
        this.entry = new OpenEntry(appender);
        this.batches = new BatchCalls(appender, entry);
        this.tail = appender.tail();
        this.inlet = inlet;
        this.log = inlet.log();
        this.ids = new IdChooser(log, tail);
        this.lanes = new LaneDrain(inlet.lanes(), this);
        this.backlog = new BacklogLimit(inlet);
        this.steps = new StepWords(log.control());
        this.pin = inlet.owner();
        pin.retain();
    }

    /** Takes over {@code role}, and gives it up if this throws. */
    static LogWriter open(Inlet inlet, RoleLock.Held role) {
        LogWriter writer;
        try {
            LaneDrain.completeLastSequenced(inlet.log(), inlet.lanes());
            completeLastStep(inlet.log());
            writer = new LogWriter(inlet, role);
        } catch (RuntimeException | Error e) {
            role.close();
            throw e;
        }
        inlet.log().store().handles().add(writer.appender);
        return writer;
    }

    /** For a writer that died between a step's entry and its word. */
    private static void completeLastStep(StreamLog log) {
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekOrdinal(log.lastOrdinal());
            if (cursor.load()) {
                new StepWords(log.control()).raiseAppended(StepWords.stepOf(cursor.node()));
            }
        }
    }

    @Override
    public EntryBuilder begin() {
        return entry.begin();
    }

    @Override
    public EntryBuilder beginAt(long idMillis) {
        appender.enter();
        try {
            entry.prepare();
            ids.chooseIn(idMillis);
            entry.open(ids.millis(), ids.sequence());
            return entry;
        } finally {
            appender.pause();
        }
    }

    @Override
    public EntryBuilder begin(long idMillis, long idSequence) {
        appender.enter();
        try {
            entry.prepare();
            ids.choose(idMillis, idSequence);
            entry.open(idMillis, idSequence);
            return entry;
        } finally {
            appender.pause();
        }
    }

    /** Appends as XADD does. */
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
        try {
            isInStep = request.step() != 0;
            entry.putAll(fields).commit();
        } finally {
            isInStep = false;
        }
        return appended(request);
    }

    private Appended appended(AppendRequest request) {
        if (request.step() != 0) {
            steps.raiseAppended(request.step());
        }
        return new Appended(lastId(), false);
    }

    /** Opens an entry as {@code request} asks, unless it repeats an earlier one, whose ID is then returned. */
    private @Nullable StreamId open(AppendRequest request, EntryTags.Builder entryTags) {
        entry.prepare();
        if (request.step() < 0 && !backlog.admits(tail.nextOrdinal())) {
            appender.throwIfRefused(appender.refuse(EntryBuilder.BACK_PRESSURED));
        }
        if (request.step() != 0 && request.step() <= steps.appended()) {
            return lastId();
        }
        AppendRequest.Key key = request.key();
        StreamId earlier = key == null ? null : inlet.keys().find(key, tail.nextOrdinal() - 1);
        if (earlier != null) {
            log.control().counter(LogControl.Counter.IDEMPOTENT_REPEATS).increment();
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

    @Override
    public long now() {
        return ids.now();
    }

    @Override
    public boolean sequence(Lane lane, NodeCursor source, boolean first) {
        entry.prepare();
        ids.chooseAutomatic();
        entry.open(ids.millis(), ids.sequence());
        if (first) {
            entry.putTags(lane.tag().addTo(tags.clear(), source.sequence()).add(EntryTags.FIRST));
        } else {
            putOrigin(lane, source.sequence());
        }
        entry.putFieldsOf(source);
        if (entry.commitInCall() <= 0) {
            return false;
        }
        lane.writeReceipt(source.ordinal(), source.sequence(), Lane.APPENDED, ids.millis(), ids.sequence());
        return true;
    }

    private void putOrigin(Lane lane, long number) {
        if (!entry.tryPutOrigin(lane.tag(), number)) {
            entry.putTags(lane.tag().addTo(tags.clear(), number));
        }
    }

    @Override
    public boolean beginSequencing() {
        boolean hasRoom = hasRoomInCall();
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
        // Its sender is still waiting to hear whether it is accepted, unless it is a step of a transaction.
        tail.setDraining(StepWords.stepOf(source) > 0);
        try {
            return appendRelayed(lane, source);
        } finally {
            tail.setDraining(true);
        }
    }

    private Appended appendRelayed(Lane lane, NodeCursor source) {
        AppendRequest request = AppendRequest.of(source);
        StreamId earlier = open(request, lane.tag().addTo(tags.clear(), source.sequence()));
        if (earlier != null) {
            return new Appended(earlier, true);
        }
        entry.putFieldsOf(source);
        try {
            isInStep = request.step() != 0;
            appender.throwIfRefused(entry.commitInCall());
        } finally {
            isInStep = false;
        }
        return appended(request);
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

    @Override
    public int drain(int limit) {
        appender.enter();
        try {
            log.requireNotDeleted();
            boolean suspended = appender.suspendBatch();
            entry.discard();
            tail.setDraining(true);
            try {
                int due = steps.isHeld(log.store().journal()) ? 0 : timetable.appendDue(this, limit);
                entry.discard();
                return due + lanes.drain(limit - due);
            } finally {
                tail.setDraining(false);
                appender.resumeBatch(suspended);
            }
        } finally {
            appender.pause();
        }
    }

    @Override
    public void beginBatch() {
        batches.begin();
    }

    @Override
    public long commitBatch() {
        batches.commit();
        return tail.nextOrdinal() - 1;
    }

    @Override
    public void abortBatch() {
        batches.abort();
    }

    @Override
    public boolean hasRoom() {
        if (!appender.hasNewSettings() && tail.nextOrdinal() <= backlog.allowedUpTo()) {
            return true;
        }
        appender.enter();
        try {
            return hasRoomInCall();
        } finally {
            appender.pause();
        }
    }

    private boolean hasRoomInCall() {
        entry.prepare();
        boolean admits = backlog.admits(tail.nextOrdinal());
        if (!admits) {
            appender.refuse(EntryBuilder.BACK_PRESSURED);
        }
        return admits;
    }

    @Override
    public EntryBuilder beginNumbered(Lane lane, long number) {
        return beginNumbered(lane, number, false, 0, 0);
    }

    /** As {@link #beginNumbered(Lane, long)}, under this ID if it {@code hasId}. */
    public EntryBuilder beginNumbered(Lane lane, long number, boolean hasId, long idMillis, long idSequence) {
        appender.enterToStage();
        try {
            tail.setDraining(true);
            appender.beginAdmitted();
            entry.prepare();
            if (hasId) {
                ids.choose(idMillis, idSequence);
                entry.open(idMillis, idSequence);
            } else {
                entry.open();
            }
            putOrigin(lane, number);
            return entry;
        } finally {
            appender.pause();
        }
    }

    @Override
    public boolean commitNumbered() {
        return batches.commitAdmitted();
    }

    /** Makes IDs go on from just above {@code id}. If that is below the last stored one, nothing stored may be live. */
    void continueFrom(StreamId id, Runnable saveFloor) {
        appender.enter();
        try {
            appender.idsChanged();
            if (StreamId.compare(id.millis(), id.sequence(), tail.lastMillis(), tail.lastSequence()) < 0) {
                if (!tail.restartAt(id)) {
                    throw log.store().space().full(tail.bytesLacked());
                }
            }
            saveFloor.run();
            ids.setFloor(id);
        } finally {
            appender.pause();
        }
    }

    @Override
    public long lastIdMillis() {
        return ids.lastMillis();
    }

    @Override
    public long lastIdSequence() {
        return ids.lastSequence();
    }

    @Override
    public StreamId lastId() {
        return new StreamId(lastIdMillis(), lastIdSequence());
    }

    @Override
    public void chooseId() {
        ids.chooseAutomatic();
        appender.setId(ids.millis(), ids.sequence());
    }

    @Override
    public void settingsChanged(StreamSettings settings) {
        backlog.setLimit(settings.maxBacklog());
    }

    @Override
    public boolean admits(long ordinal) {
        return backlog.admits(ordinal) || isInStep;
    }

    @Override
    public long plainUpTo() {
        return backlog.allowedUpTo();
    }

    @Override
    public long resultOf(long ordinal) {
        return ordinal;
    }

    @Override
    public MillraceException backPressure() {
        return backlog.refusal(log);
    }

    @Override
    public Optional<Name> slowestGroup() {
        appender.enter();
        try {
            return Optional.ofNullable(backlog.slowestGroup());
        } finally {
            appender.pause();
        }
    }

    @Override
    public void closed() {
        lanes.close();

        entry.discard();
        pin.close();
    }

    @Override
    public void close() {
        appender.close();
    }

    /** As {@link #close}, for a caller that holds the lock under which all calls are made. */
    public void closeAsOwner() {
        appender.closeAsOwner();
    }
}
