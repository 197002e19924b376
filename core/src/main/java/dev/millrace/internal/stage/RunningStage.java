package dev.millrace.internal.stage;

import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.LaneDrain;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.position.History;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.position.Positions;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** A stage, or a standby for one. This is the side of its input; the {@link Outlet} is the other. */
public final class RunningStage extends OwnedHandle implements Stage {
    // Inputs with no output move the position at the end of a poll, or after this many.
    private static final int LONGEST_SILENCE = 4096;

    /** {@code owner} keeps the rest mapped. */
    public record Input(StreamLog log, RefCounted owner, StreamSync sync, Positions positions, Position position) {}

    private final Input input;
    private final Outlet.Output output;
    private final StreamLog log;
    private final Position position;
    private final LogCursor cursor;
    private final WatchedWord deleted;
    private final WatchedWord trimmedBelow;
    private final DroppedOutputs dropped = new DroppedOutputs();
    private final Finishing finish = new Finishing();
    private RoleLock.@Nullable Held role;
    private @Nullable Outlet outlet;
    // The first input that the handler has not seen; 0 in a standby that has no state to keep up.
    private long next;
    private long replayUpTo;
    private History history;
    private long safe;
    private long triedAtNs = System.nanoTime();

    public RunningStage(Input input, Outlet.Output output) {
        super(input.log.store(), "stage");
        this.input = input;
        this.output = output;
        this.log = input.log;
        this.position = input.position;
        this.cursor = log.newCursor(true);
        this.history = position.history();
        this.deleted = log.control().watchDeleted();
        this.trimmedBelow = log.control().watchTrimmedBelow();
        List.of(input.owner, position, output.stream().owner(), output.lane()).forEach(RefCounted::retain);
    }

    /** Close it if this throws. */
    public void start(boolean waits, String ifOpen) {
        log.store().handles().add(this);
        output.log().store().handles().add(this);
        enter();
        try {
            if (!waits) {
                role = position.role().take(() -> {}, ifOpen);
                resume(output.lane().log().writerRole().await());
            } else if (!tryTakeOver()) {
                Outlet.rehearse(output);
            }
        } finally {
            leave();
        }
    }

    private boolean tryTakeOver() {
        triedAtNs = System.nanoTime();
        role = role == null ? position.role().tryTake(false) : role;
        // The kernel frees the two roles of a dead process one after the other.
        RoleLock.Held laneRole =
                role == null ? null : output.lane().log().writerRole().tryTake(false);
        if (laneRole != null) {
            resume(laneRole);
        }
        return laneRole != null;
    }

    private void resume(RoleLock.Held laneRole) {
        Outlet opened = new Outlet(output, laneRole);
        try {
            long first = opened.position() + 1;
            if (!input.positions.isNamed(position)
                    || !output.stream().lanes().isNamed(output.lane().log().serial())) {
                throw new MillraceException(
                        Reason.DELETED,
                        "The %s has been moved or removed. Open it again.".formatted(position.description()));
            } else if (first > position.vouchedBelow() && !output.everywhere()) {
                throw outOfStep(
                        "has outputs for %d entries after %s that the input has lost, as in a power loss or an older copy"
                                .formatted(first - position.vouchedBelow(), log.idBefore(position.vouchedBelow())));
            }
            seek(next == 0 ? first : next);
            position.resumeAt(first);
            replayUpTo = first - 1;
        } catch (RuntimeException | Error e) {
            opened.close();
            throw e;
        }
        outlet = opened;
        noteWhatIsSafe();
    }

    private void seek(long ordinal) {
        if (ordinal < log.trimmedBelow()) {
            throw trimmedPast(ordinal);
        }
        cursor.seekOrdinal(ordinal);
        next = ordinal;
    }

    @Override
    public int poll(StageHandler handler, int limit) {
        enter();
        try {
            output.log().requireNotDeleted();
            if (outlet == null && (System.nanoTime() - triedAtNs < Outlet.RETRY_NS || !tryTakeOver())) {
                replayUpTo = output.lane().numbering().shown(output.lane().reached());
                return next == 0 ? 0 : read(handler, limit, null);
            }
            Outlet active = Objects.requireNonNull(outlet);
            active.beforeInputs();
            // After a failure too, or one bad input would hold up all who write to the output.
            try (finish) {
                return read(handler, limit, active);
            }
        } finally {
            leave();
        }
    }

    private int read(StageHandler handler, int limit, @Nullable Outlet active) {
        if (deleted.peek() != 0) {
            log.requireNotDeleted();
        }
        int count = 0;
        while (count < limit && !peekClosed() && (active != null || next <= replayUpTo)) {
            if (next <= replayUpTo && history.firstGivenFrom(next) != next) {
                seek(history.skippedTo());
                continue;
            } else if (next < trimmedBelow.peek()) {
                throw trimmedPast(next);
            } else if (!cursor.load()) {
                break;
            } else if (cursor.ordinal() != next) {
                // Unless a trim has just come to light, the entries of the unlinked segments were all deleted.
                if (next >= log.trimmedBelow()) {
                    requireOldHole();
                    next = cursor.ordinal();
                }
                continue;
            }
            if (cursor.isDeleted()) {
                requireOldHole();
            } else {
                if (active == null || next <= replayUpTo) {
                    handler.onEntry(cursor.view(), dropped.forNextInput());
                } else if (!tryHandle(handler, active)) {
                    break;
                }
                count++;
            }
            cursor.advance();
            if (next++ % LONGEST_SILENCE == 0 && active != null) {
                pass(active);
            }
        }
        return count;
    }

    private void requireOldHole() {
        if (next <= position.highestDeleted()) {
            throw outOfStep("needs inputs that have been deleted, which noDelete or deleting with ACKED prevents");
        }
    }

    private boolean tryHandle(StageHandler handler, Outlet active) {
        if (!active.tryOpen(next)) {
            return false;
        }
        try {
            handler.onEntry(cursor.view(), active);
            position.setNext(next + 1);
            active.publish();
            return true;
        } catch (Throwable failure) {
            position.setNext(next);
            active.abort();
            throw failure;
        }
    }

    /** The end of a poll. As a resource, its own failure does not hide the handler's. */
    private final class Finishing implements AutoCloseable {
        @Override
        public void close() {
            Outlet active = Objects.requireNonNull(outlet);
            pass(active);
            active.afterInputs();
            noteWhatIsSafe();
        }
    }

    private void pass(Outlet active) {
        if (next - 1 > active.position()) {
            position.setNext(next);
            active.pass(next - 1);
        }
    }

    private void noteWhatIsSafe() {
        long flushed = output.lane().numbering().shown(output.lane().flushed()) + 1;
        if (flushed != safe) {
            safe = flushed;
            position.setSafe(flushed);
        }
    }

    @Override
    public void replayAfter(StreamId id) {
        enter();
        try {
            log.requireNotDeleted();
            history = position.history();
            long after = id.equals(StreamId.MIN) ? history.start() : log.ordinalAfter(id);
            long first = history.firstGivenFrom(after);
            boolean lost = first < Math.max(log.trimmedBelow(), history.replayable())
                    || first <= position.highestDeletedHandled();
            long last = outlet != null
                    ? Math.max(outlet.position(), next - 1)
                    : output.lane().numbering().shown(LaneDrain.lastAccepted(output.log(), output.lane()));
            if (lost
                    || first > last + 1
                    || !(id.equals(StreamId.MIN) || first > after || id.equals(log.idBefore(first)))) {
                throw new MillraceException(
                        Reason.OUT_OF_STEP,
                        "The %s cannot rebuild its state from %s: %s."
                                .formatted(
                                        position.description(),
                                        id,
                                        lost
                                                ? "entries after that have been trimmed, deleted or passed over. Use a later snapshot, or remove the stage from both streams to start afresh"
                                                : "that is no input that it has handled. Use an earlier snapshot"));
            }
            if (position.kept() == 0 || first < position.kept()) {
                position.setKept(first);
                position.flush();
            }
            seek(first);
            replayUpTo = last;
        } finally {
            leave();
        }
    }

    @Override
    public void snapshot(Consumer<StreamId> saver) {
        enter();
        try {
            if (next == 0) {
                throw new IllegalStateException("This standby has no state to save. Call replayAfter first.");
            }
            // The input first, or a power loss in between would be sure to leave the output ahead of it.
            input.sync.sync();
            if (outlet != null) {
                position.setNext(Math.max(next, outlet.position() + 1));
                outlet.drainOwn(next - 1);
            }
            output.sync().sync();
            StreamId last = log.idBefore(next);
            if (next < log.trimmedBelow()) {
                throw trimmedPast(next);
            }
            saver.accept(last);
            position.setKept(next);
        } finally {
            leave();
        }
    }

    @Override
    public boolean isActive() {
        return outlet != null;
    }

    private MillraceException trimmedPast(long ordinal) {
        return outOfStep("has missed %d entries that were trimmed, which keepUnacknowledged prevents"
                .formatted(log.trimmedBelow() - ordinal));
    }

    private MillraceException outOfStep(String cause) {
        return outOfStep(position.name(), log, output.log(), cause);
    }

    public static MillraceException outOfStep(Name name, StreamLog input, StreamLog output, String cause) {
        return new MillraceException(
                Reason.OUT_OF_STEP,
                "Stage '%s', from %s to %s, %s. To go on, choose the place with moveStage or 'millrace move-stage'."
                        .formatted(name, input.description(), output.description(), cause));
    }

    @Override
    protected void free() {
        output.log().store().handles().remove(this);
        try {
            CloseHelper.close(outlet);
            // So that the input need not be kept for outputs that are safe.
            if (outlet != null
                    && !output.log().store().isClosed()
                    && !output.log().isDeleted()) {
                output.sync().sync();
                noteWhatIsSafe();
            }
        } catch (MillraceException e) {
            output.log().store().options().errorHandler().onError(e);
        } finally {
            CloseHelper.closeAll(
                    role, cursor, position, output.lane(), output.stream().owner(), input.owner);
        }
    }
}
