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
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.write.Appender;
import dev.millrace.internal.log.write.BatchCalls;
import dev.millrace.internal.log.write.LogTail;
import dev.millrace.internal.log.write.OpenEntry;
import dev.millrace.internal.log.write.StepEntries;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.RoleLock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The holder of a stream's writer role. */
public final class LogWriter implements StreamWriter, NumberedBatches, Appender.Rules {
    private final Appender appender;
    private final OpenEntry entry;
    private final BatchCalls batches;
    private final LogTail tail;

    private final RefCounted pin;
    private final StreamLog log;
    private final IdChooser ids;
    private final BacklogLimit backlog;
    private final Requests requests;
    private final Drain drain;
    private final Intake intake;
    private final StandIn standIn;
    private @Nullable StepEntries step;

    private LogWriter(Inlet inlet, RoleLock.Held role, int ownLanes) {
        Timetable timetable = inlet.newTimetable();
        this.log = inlet.log();
        this.appender = new Appender(log, log, role, "writer", this);
        this.entry = new OpenEntry(appender);
        this.batches = new BatchCalls(appender, entry);
        this.tail = appender.tail();
        this.ids = new IdChooser(log, tail);
        this.backlog = new BacklogLimit(inlet);
        // Of their own, so that the application may have an entry open meanwhile.
        OpenEntry others = new OpenEntry(appender);
        this.requests = new Requests(inlet, appender, others, ids, backlog);
        this.drain = new Drain(inlet, timetable, appender, others, ids, backlog, requests);
        this.intake = new Intake(inlet, ownLanes);
        this.standIn = new StandIn(log, appender, drain, intake);
        this.pin = inlet.owner();
        pin.retain();
    }

    /** Takes over {@code role}, and gives it up if this throws. A stage has one of the stream's lanes as its own. */
    static LogWriter open(Inlet inlet, RoleLock.Held role, int ownLanes) {
        LogWriter writer;
        try {
            LaneDrain.completeLastSequenced(inlet.log(), inlet.lanes());
            Requests.completeLastStep(inlet.log());
            writer = new LogWriter(inlet, role, ownLanes);
        } catch (RuntimeException | Error e) {
            role.close();
            throw e;
        }
        inlet.log().store().handles().add(writer.appender);
        return writer;
    }

    /** From now on, others drain when the holder does not. */
    StandIn startStandIn() {
        standIn.start(pin);
        return standIn;
    }

    Intake intake() {
        return intake;
    }

    @Override
    public EntryBuilder begin() {
        return entry.begin();
    }

    /** As {@link #begin()}, for an entry that only records work on what the store has, and so may use its margin. */
    public EntryBuilder beginInMargin() {
        tail.setDraining(true);
        return entry.begin();
    }

    @Override
    public EntryBuilder beginAt(long idMillis) {
        appender.enter();
        try {
            entry.prepare();
            ids.chooseIn(idMillis);
            entry.open(ids.millis(), ids.sequence());
            appender.promiseOrdinal();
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
            appender.promiseOrdinal();
            return entry;
        } finally {
            appender.pause();
        }
    }

    /** Appends as XADD does. */
    Appended append(Fields fields, AppendRequest request) {
        return requests.append(fields, request);
    }

    @Override
    public int drain(int limit) {
        standIn.stepAside();
        return drain(limit, true);
    }

    /** With {@code isDuty}, the caller goes on draining, and so wants its doorbell rung. */
    int drain(int limit, boolean isDuty) {
        appender.enter();
        try {
            if (isDuty) {
                intake.joinThisThread();
            }
            if (!appender.isBatching()) {
                entry.discard();
            }
            int moved = drain.run(limit);
            intake.setRefused(drain.wasRefused());
            return moved;
        } finally {
            appender.pause();
        }
    }

    @Override
    public void drainOnlyWhenAsked() {
        standIn.stop();
        // Waits for a drain that is under way.
        appender.enter();
        appender.pause();
    }

    @Override
    public void beginBatch() {
        batches.begin();
    }

    @Override
    public long commitBatch() {
        return batches.commit();
    }

    @Override
    public void abortBatch() {
        batches.abort();
    }

    @Override
    public boolean hasRoom() {
        if (appender.hasPlainRoom()) {
            return true;
        }
        appender.enter();
        try {
            return drain.hasRoom();
        } finally {
            appender.pause();
        }
    }

    @Override
    public EntryBuilder beginNumbered(Lane lane, long number) {
        StepEntries output = step();
        tail.setDraining(true);
        output.prepareNext();
        output.open();
        output.putOrigin(lane.tag(), number);
        return output;
    }

    /** As {@link #beginNumbered(Lane, long)}, under this ID. */
    public EntryBuilder beginNumbered(Lane lane, long number, long idMillis, long idSequence) {
        beginNumbered(lane, number);
        try {
            ids.choose(idMillis, idSequence);
        } catch (RuntimeException e) {
            step().abortAsFailed();
            throw e;
        }
        step().setId(idMillis, idSequence);
        return step();
    }

    private StepEntries step() {
        if (step == null) {
            step = new StepEntries(appender);
        }
        return step;
    }

    @Override
    public boolean commitNumbered() {
        return step().publish();
    }

    @Override
    public void abortNumbered() {
        step().abortStep();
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
        long millis = ids.lastMillis();
        StreamId own = standIn.ownLastId();
        return own == null ? millis : own.millis();
    }

    @Override
    public long lastIdSequence() {
        long sequence = ids.lastSequence();
        StreamId own = standIn.ownLastId();
        return own == null ? sequence : own.sequence();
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
        return backlog.admits(ordinal);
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
    public void published() {
        log.wakeSleepers();
    }

    @Override
    public void closed() {
        intake.close();
        drain.close();
        entry.discard();
        if (step != null) {
            step.discard();
        }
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
