package dev.millrace.internal.stage;

import dev.millrace.MillraceException;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StreamId;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.RoleLock;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** A stage, or a standby for one: it takes each step of its {@link Course} to the handler, and what that gives to its {@link Outputs}. */
public final class RunningStage extends OwnedHandle implements Stage {
    public static final String IF_OPEN = "Close it there, or wait for it as a standby.";

    // Steps with no output move the position at the end of a poll, or after this many.
    private static final int LONGEST_SILENCE = 4096;

    private final Wiring wiring;
    private final int attempts;
    private final Course course;
    private final Outputs outputs;
    private final Setbacks setbacks;
    // It has the first of these if it has a journal, and otherwise the second.
    private final @Nullable Keeper keeper;
    private final @Nullable OwnState own;
    private final Finishing finish = new Finishing();
    // Its positions', and then its lanes'.
    private final List<Role> roles;
    private final List<RoleLock.Held> held = new ArrayList<>();
    private boolean needsRestore;
    private boolean needsRejoining;
    private long checkpointAt;
    // The last step that had set or cancelled a timer when it took over.
    private long timedUpTo;
    private long triedAtNs = System.nanoTime();

    /** Takes over a reference to {@code wiring}. {@code managed} is null if that has no journal. */
    public RunningStage(Wiring wiring, @Nullable Managed managed) {
        super(wiring.store(), "stage");
        StageJournal journal = wiring.journal == null
                ? null
                : new StageJournal(wiring.name, wiring.journal.end().log());
        this.wiring = wiring;
        this.attempts = managed == null ? 0 : managed.rules().attempts();
        this.course = new Course(wiring, journal);
        this.outputs = new Outputs(wiring, course.feeds, managed);
        this.setbacks = new Setbacks(wiring);
        this.keeper =
                journal == null ? null : new Keeper(wiring, Objects.requireNonNull(managed), journal, course, outputs);
        this.own = journal == null ? new OwnState(wiring, course, outputs) : null;
        this.needsRestore = journal != null;
        this.roles = Stream.concat(
                        wiring.places().stream().map(place -> place.position().role()),
                        wiring.outputs.stream()
                                .map(output -> output.lane().log().writerRole()))
                .toList();
    }

    /** Closes it if this throws. */
    public Stage start(boolean waits) {
        try {
            wiring.stores().forEach(store -> store.handles().add(this));
            enter();
            try {
                if (!tryTakeOver(waits)) {
                    outputs.rehearse();
                }
                catchUpWithOthers();
                return this;
            } catch (RuntimeException e) {
                noteFailure(e);
                throw e;
            } finally {
                leave();
            }
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    private boolean tryTakeOver(boolean waits) {
        triedAtNs = System.nanoTime();
        int places = roles.size() - wiring.outputs.size();
        // The kernel frees the roles of a dead process one after the other.
        while (held.size() < roles.size()) {
            Role role = roles.get(held.size());
            RoleLock.Held taken =
                    waits ? role.tryTake(false) : held.size() < places ? role.take(() -> {}, IF_OPEN) : role.await();
            if (taken == null) {
                return false;
            }
            held.add(taken);
        }
        try {
            outputs.takeOver(held.subList(places, held.size()));
            wiring.requireNamed();
            setbacks.takeOver(outputs.most());
            course.takeOver();
            timedUpTo = keeper == null ? 0 : keeper.timers.takeOver();
            if (own != null) {
                own.resume();
                follow(outputs.least());
            }
        } catch (RuntimeException | Error e) {
            noteFailure(e);
            CloseHelper.closeAll(course::giveUp, outputs::giveUp);
            throw e;
        }
        needsRejoining = keeper != null;
        // As a standby it left the queues to a stage that may have died before its replay had mended them.
        needsRestore |= keeper != null && keeper.timers.isAnyLost();
        return true;
    }

    private void follow(long published) {
        outputs.replayUpTo(published);
        course.follow(
                Math.max(published, timedUpTo),
                keeper == null || keeper.replays() ? 0 : Math.min(published, outputs.least()));
    }

    /** Brings in what has happened outside this stage's polls: before its start, before a failure, or in another process. */
    private void catchUpWithOthers() {
        if (needsRestore) {
            Objects.requireNonNull(keeper).restore();
            needsRejoining = true;
            needsRestore = false;
            checkpointAt = 0;
        }
        if (!outputs.isActive()) {
            // Before the notes, which were written before the outputs that they bear on.
            long published = outputs.least();
            if (keeper != null) {
                keeper.readNotes();
                keeper.check.expect(course.step, published);
            }
            follow(published);
        } else if (keeper != null && (needsRejoining || wiring.everywhere)) {
            keeper.readNotes();
            if (needsRejoining || keeper.journal.awaitsTurn()) {
                rejoin(keeper);
            }
        }
    }

    private void rejoin(Keeper kept) {
        course.restartJournal();
        long published = outputs.most();
        long last = Math.max(Math.max(published, timedUpTo), course.step);
        kept.check.rejoin(course.step, last);
        if (kept.journal.awaitsTurn()) {
            // A replay must find the steps before the turn, whatever the next power loss takes.
            wiring.sync();
            course.note(StageJournal.noteOfTurn(last));
            kept.saveBy(0);
        }
        kept.readNotes();
        follow(published);
        needsRejoining = false;
    }

    @Override
    public int poll(StageHandler handler, int limit) {
        enter();
        try {
            if (!outputs.isActive() && System.nanoTime() - triedAtNs >= Outlet.RETRY_NS) {
                tryTakeOver(true);
            }
            outputs.beforeInputs();
            // After a failure too, or one bad input would hold up all who write to the outputs.
            try (finish) {
                return read(handler, limit);
            }
        } catch (RuntimeException | Error e) {
            noteFailure(e);
            throw e;
        } finally {
            leave();
        }
    }

    private int read(StageHandler handler, int limit) {
        int count = 0;
        try {
            catchUpWithOthers();
            if (own != null && !own.hasPlace()) {
                return 0;
            }
            course.beforePoll();
            for (Feed feed;
                    count < limit && !needsRestore && !peekClosed() && (feed = course.next()) != null;
                    count++) {
                if (course.step >= checkpointAt && outputs.isActive()) {
                    checkpoint();
                }
                if (!outputs.tryOpen(course.step + 1, feed.slot)) {
                    break;
                }
                take(feed, handler);
            }
        } catch (MillraceException e) {
            // One that has fallen behind may find a later snapshot.
            needsRestore |= keeper != null
                    && e.reason() == MillraceException.Reason.OUT_OF_STEP
                    && (wiring.everywhere || !outputs.isActive());
            throw e;
        }
        return count;
    }

    private void take(Feed feed, StageHandler handler) {
        boolean isHandled = false;
        try {
            Letter letter = keeper == null ? null : keeper.journal.letterFor(feed);
            boolean isCancelled = keeper != null && !keeper.timers.admits(feed.cursor.node());
            if (letter != null) {
                outputs.send(letter, feed.cursor.view());
            } else if (!isCancelled && course.isNeeded()) {
                handler.onEntry(feed.cursor.view(), outputs.first());
            }
            isHandled = true;
            outputs.check(feed);
            course.record(feed, feed.next + 1);
            if (keeper != null) {
                keeper.endStep(course.step + 1);
            }
            outputs.publish();
        } catch (Throwable failure) {
            undo(feed, isHandled);
            if (isHandled || !isAttempt(feed, failure)) {
                throw failure;
            }
            return;
        }
        course.advance(feed);
    }

    private void undo(Feed feed, boolean mayBePublished) {
        course.takeBack(feed);
        setbacks.blame(feed);
        outputs.abort();
        if (keeper != null) {
            keeper.timers.abort();
            needsRestore = mayBePublished || keeper.hasState();
            // So that the next attempt need not replay as far.
            keeper.saveBy(needsRestore ? course.step : Long.MAX_VALUE);
        }
    }

    /** Counts a failure towards the input's dead letter; false if it is for the caller. */
    private boolean isAttempt(Feed feed, Throwable failure) {
        if (attempts == 0 || !outputs.isActive() || !Setbacks.isInputsFault(failure) || isAnyStoreClosed()) {
            return false;
        }
        Keeper kept = Objects.requireNonNull(keeper);
        boolean wasHandled = Math.max(outputs.most(), timedUpTo) > course.step;
        kept.readNotes();
        if (kept.journal.letterFor(feed) != null || wasHandled) {
            // Only if another machine has passed over it may a step fail whose outputs are out.
            return kept.journal.letterFor(feed) != null;
        }
        noteFailure(failure);
        int failures = feed.countFailure();
        if (failures >= attempts) {
            // Or another entry could come to have its ordinal.
            wiring.inputs.get(feed.slot).end().sync().sync();
            course.note(StageJournal.noteOf(
                    new Letter(feed.slot, feed.next, feed.handle.name(), failures, Setbacks.textOf(failure))));
            kept.readNotes();
        }
        return true;
    }

    private boolean isAnyStoreClosed() {
        return wiring.stores().stream().anyMatch(StoreContext::isClosed);
    }

    private void noteFailure(Throwable failure) {
        if (outputs.isActive() && !isAnyStoreClosed()) {
            setbacks.failed(failure, Math.max(course.step, outputs.most()));
        }
    }

    /** The end of a poll. As a resource, its own failure does not hide the handler's. */
    private final class Finishing implements AutoCloseable {
        @Override
        public void close() {
            if (outputs.isActive()) {
                try {
                    checkpoint();
                } finally {
                    outputs.afterInputs();
                }
                setbacks.reached(course.step);
            }
        }
    }

    private void checkpoint() {
        outputs.pass(course.step);
        checkpointAt = course.step + LONGEST_SILENCE;
        if (own != null) {
            own.noteWhatIsSafe();
        } else if (keeper != null && !needsRejoining) {
            course.closeRun();
            if (!needsRestore) {
                keeper.saveIfDue();
            }
            checkpointAt = keeper.dueAt() > course.step ? Math.min(checkpointAt, keeper.dueAt()) : checkpointAt;
        }
    }

    @Override
    public boolean isCaughtUp() {
        return !needsRestore && course.isCaughtUp();
    }

    @Override
    public void snapshot() {
        enter();
        try {
            if (keeper == null) {
                throw new IllegalStateException(
                        "This stage keeps no state. Open it with StreamStore.stage, or give snapshot a saver.");
            }
            if (outputs.isActive() && !needsRestore && !needsRejoining) {
                course.prepareUnlessLive();
                outputs.settle(course.step);
                course.closeRun();
            }
            if (!outputs.isActive() || needsRestore || needsRejoining || !keeper.canSave()) {
                throw new IllegalStateException(
                        "Only an active stage that has caught up can take a snapshot. Poll it first.");
            }
            keeper.saveNow();
        } finally {
            leave();
        }
    }

    @Override
    public void replayAfter(StreamId id) {
        enter();
        try {
            long last = own().replayAfter(id);
            if (outputs.isActive()) {
                outputs.dropUpTo(last);
            }
            follow(last);
        } finally {
            leave();
        }
    }

    @Override
    public void snapshot(Consumer<StreamId> saver) {
        enter();
        try {
            own().snapshot(saver);
        } finally {
            leave();
        }
    }

    private OwnState own() {
        if (own == null) {
            throw new IllegalStateException(
                    "A stage from StreamStore.stage restores its state by itself. Give its builder a StageState.");
        }
        return own;
    }

    @Override
    public boolean isActive() {
        return outputs.isActive();
    }

    @Override
    protected void free() {
        wiring.stores().forEach(store -> store.handles().remove(this));
        boolean syncs = outputs.isActive()
                && !wiring.store().isClosed()
                && wiring.outputs.stream()
                        .noneMatch(output -> output.end().log().isDeleted());
        try {
            // So that the inputs need not be kept for outputs that are safe.
            if (syncs
                    && keeper != null
                    && !isAnyStoreClosed()
                    && wiring.places().stream()
                            .noneMatch(place -> place.end().log().isDeleted())) {
                keeper.finish(!needsRestore && !needsRejoining);
                wiring.sync();
            } else if (syncs && own != null) {
                outputs.giveUp();
                wiring.outputs.get(0).end().sync().sync();
                own.noteWhatIsSafe();
            }
        } catch (MillraceException e) {
            wiring.store().options().errorHandler().onError(e);
        } finally {
            CloseHelper.closeAll(
                    outputs, course, keeper == null ? null : keeper.timers, () -> CloseHelper.closeAll(held), wiring);
        }
    }
}
