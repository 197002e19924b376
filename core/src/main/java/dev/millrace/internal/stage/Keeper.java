package dev.millrace.internal.stage;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.StageState;
import dev.millrace.internal.context.StoreContext;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.agrona.io.ExpandableDirectBufferOutputStream;
import org.jspecify.annotations.Nullable;

/** Saves and restores the place and the state of a stage that has a journal, on the stage's thread. */
final class Keeper {
    private static final long USUAL_STEPS = 250_000;
    // A large state is saved no more often than this many of its bytes to a step.
    private static final int BYTES_FOR_A_STEP = 8;
    private static final long WITH_STATE_NS = TimeUnit.MINUTES.toNanos(1);
    // Such a snapshot is tiny, and the inputs are held back until it is taken.
    private static final long WITHOUT_STATE_NS = TimeUnit.SECONDS.toNanos(1);

    final StageJournal journal;
    final StageTimers timers;
    final TimerCheck check;

    private final Wiring wiring;
    private final Managed.Rules rules;
    private final @Nullable StageState state;
    private final Plan plan;
    private final Snapshots snapshots;
    private final Course course;
    private final Outputs outputs;
    private final StoreContext store;
    private final SnapshotWriter writer;
    private final SnapshotWriter.Saved latest;
    private final ExpandableDirectBufferOutputStream bodyStream = new ExpandableDirectBufferOutputStream();
    private final DataOutputStream out = new DataOutputStream(bodyStream);
    private boolean hasLatest;
    private long savedStep;
    private long dueAt = Long.MAX_VALUE;
    private long savedAtNs = System.nanoTime();
    private int seenTicks;

    Keeper(Wiring wiring, Managed managed, StageJournal journal, Course course, Outputs outputs) {
        this.wiring = wiring;
        this.rules = managed.rules();
        this.state = rules.state();
        this.plan = managed.plan();
        this.snapshots = managed.snapshots();
        this.timers = managed.timers();
        this.check = new TimerCheck(wiring, rules.checksReplay());
        this.journal = journal;
        this.course = course;
        this.outputs = outputs;
        this.store = wiring.store();
        this.latest = new SnapshotWriter.Saved(managed);
        this.writer = new SnapshotWriter(wiring, snapshots);
    }

    /** Whether the handler must be given the steps that every output has had. */
    boolean replays() {
        return state != null || journal.usesTimers();
    }

    boolean hasState() {
        return state != null;
    }

    /** Ends a step for its timers, once the journal has it. */
    void endStep(long step) {
        if (timers.hasChanges()) {
            publishTimers(step);
        }
        if (check.isDue(step)) {
            check.compare(step, timers.digest(), course.lossyUpTo());
            timers.confirm(step);
        }
    }

    private void publishTimers(long step) {
        if (!outputs.isActive()) {
            timers.keep();
            return;
        } else if (!journal.usesTimers()) {
            // From now on, even a stage without state must replay.
            course.note(StageJournal.noteOfTimers());
            readNotes();
        }
        boolean hasEdits = timers.hasEdits();
        timers.publish(check.isPending());
        if (hasEdits) {
            check.note(step, timers.digest());
        }
    }

    /** Goes back to the latest snapshot that can be loaded, or to the start. */
    void restore() {
        List<Snapshots.Stored> stored = snapshots.list(this::reportUnusable);
        outputs.rejoin(plan);
        check.reset();
        Snapshot from = loadLatest(stored, outputs.accepted().min().orElseThrow());
        journal.readFrom(from == null ? null : from.bookmark());
        requireSamePlan();
        long[] next = plan.inputs().stream().mapToLong(Plan.Input::start).toArray();
        if (from != null) {
            System.arraycopy(from.next(), 0, next, 0, from.next().length);
        }
        savedStep = from == null ? next[0] - 1 : from.step();
        course.goTo(savedStep, next, plan.soloUntil(), plan.skips());
        Arrays.stream(course.feeds).forEach(feed -> feed.position.holdFrom(feed.next));
        outputs.replayFrom(plan, from, state != null && rules.checksReplay());
        outputs.uncheckUpTo(course.lossyUpTo());
        dueAt = Math.min(dueAt, nextDue());
    }

    private @Nullable Snapshot loadLatest(List<Snapshots.Stored> stored, long published) {
        if (hasLatest
                && (stored.isEmpty() || stored.get(0).snapshot().step() <= latest.step)
                && tryLoad(latest.snapshot(), latest.body.byteArray(), latest.length)) {
            return latest.snapshot();
        }
        for (Snapshots.Stored each : stored) {
            // An output that is an older copy needs the steps before it.
            if (each.snapshot().step() <= published
                    && (state == null || each.snapshot().hasState())) {
                try {
                    byte[] bytes = snapshots.read(each);
                    if (tryLoad(each.snapshot(), bytes, bytes.length)) {
                        return each.snapshot();
                    }
                } catch (IOException | DamagedStoreException e) {
                    reportUnusable(e);
                }
            }
        }
        reset();
        return null;
    }

    private void reset() {
        timers.reset();
        if (state != null) {
            state.reset();
        }
    }

    private boolean tryLoad(Snapshot snapshot, byte[] bytes, int length) {
        reset();
        try {
            DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes, 0, length));
            timers.load(in);
            if (state != null) {
                state.load(in);
                if (in.available() > 0) {
                    throw new IOException("load has left %d of the bytes that save wrote at step %d."
                            .formatted(in.available(), snapshot.step()));
                }
            }
            return true;
        } catch (IOException | RuntimeException e) {
            reportUnusable(e);
            return false;
        }
    }

    private void reportUnusable(Throwable cause) {
        store.options()
                .errorHandler()
                .onError(new MillraceException(
                        MillraceException.Reason.DAMAGED,
                        "Stage '%s' cannot use a snapshot, so it takes another or replays from its start: %s"
                                .formatted(wiring.name, cause),
                        cause));
    }

    /** Takes in what the journal has gained from others, or from this stage's own notes. */
    void readNotes() {
        if (journal.readNotes()) {
            requireSamePlan();
            course.turnsChanged();
            outputs.uncheckUpTo(course.lossyUpTo());
            if (wiring.everywhere && course.hasMissedTurn()) {
                throw OutOfStep.of(
                        wiring.name,
                        "was moved on another machine while it went on here",
                        "Close it on every machine before you move it");
            }
        }
    }

    private void requireSamePlan() {
        if (!plan.equals(journal.plan())) {
            throw OutOfStep.of(
                    wiring.name, "has been opened elsewhere with other inputs or outputs", "Open it again with those");
        }
    }

    private long nextDue() {
        long steps = rules.snapshotEvery() > 0
                ? rules.snapshotEvery()
                : Math.max(USUAL_STEPS, latest.length / BYTES_FOR_A_STEP);
        return savedStep + Math.min(steps, Long.MAX_VALUE - savedStep);
    }

    /** The step at which the next snapshot is due. */
    long dueAt() {
        return dueAt;
    }

    void saveBy(long step) {
        dueAt = Math.min(dueAt, step);
    }

    /** For an active stage, between steps, when it has passed its outputs and closed its run. */
    void saveIfDue() {
        if (course.step > savedStep && (course.step >= dueAt || isOverdue()) && !writer.isBusy() && canSave()) {
            writer.writeSoon(save());
        }
    }

    private boolean isOverdue() {
        if (store.ticks() == seenTicks || rules.snapshotEvery() > 0) {
            return false;
        }
        seenTicks = store.ticks();
        return System.nanoTime() - savedAtNs > (replays() ? WITH_STATE_NS : WITHOUT_STATE_NS);
    }

    boolean canSave() {
        return course.hasTakenAll() && outputs.haveHad(course.step) && journal.isSettled(course.feeds);
    }

    void saveNow() {
        writer.cancel();
        writer.writeNow(save());
    }

    private SnapshotWriter.Saved save() {
        hasLatest = false;
        savedStep = course.step;
        savedAtNs = System.nanoTime();
        // First, so that a save that throws is not tried again at once.
        dueAt = nextDue();
        bodyStream.wrap(latest.body);
        try {
            timers.save(out);
            if (state != null) {
                state.save(out);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        latest.length = bodyStream.position();
        latest.step = savedStep;
        latest.journalFrom =
                course.feeds.length == 1 ? journal.end() : journal.nextRun() - (course.stepsInRun() > 0 ? 1 : 0);
        latest.lastRun = journal.lastRun();
        latest.usesTimers = journal.usesTimers();
        for (Feed feed : course.feeds) {
            latest.next[feed.slot] = feed.next;
        }
        outputs.findFirstOrdinalsAfter(savedStep, latest.outputsFrom);
        hasLatest = true;
        dueAt = nextDue();
        return latest;
    }

    /** As an active stage is closed. The application's state is not touched, since this may be any thread. */
    void finish(boolean isSound) {
        if (writer.tryWrite() && isSound && !replays() && course.step > savedStep && canSave()) {
            writer.writeSoon(save());
            writer.tryWrite();
        }
    }
}
