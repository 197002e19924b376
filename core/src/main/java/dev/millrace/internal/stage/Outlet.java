package dev.millrace.internal.stage;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.MillraceException;
import dev.millrace.Stage;
import dev.millrace.StageOutput;
import dev.millrace.internal.append.Inlet;
import dev.millrace.internal.append.LogWriter;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneDrain;
import dev.millrace.internal.append.lane.LaneWriter;
import dev.millrace.internal.append.lane.NumberedBatches;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.threads.Patience;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Publishes a stage's outputs under its lane's numbers: as the stream's writer if it can be that, and otherwise through the lane.
 *
 * <p>Crash: as the writer it appends, and then raises the lane's number, just as a writer does that drains the lane.
 */
public final class Outlet implements StageOutput, AutoCloseable {
    // Trying for a role is a system call.
    static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(2);

    /** The field of an entry that only moves the position: the position before. */
    public static final Field FROM = Field.of("");

    private static final long NO_INPUT = 0;

    /** The stream's owner keeps the rest mapped. With {@code everywhere}, other machines may be running the same stage. */
    public record Output(Inlet stream, SharedWriter shared, StreamSync sync, Lane lane, boolean everywhere) {
        StreamLog log() {
            return stream.log();
        }
    }

    private final StreamLog log;
    private final SharedWriter shared;
    private final StreamSync sync;
    private final boolean everywhere;
    private final boolean clustered;
    private final Lane lane;
    private final LaneWriter laneWriter;
    private @Nullable LogWriter writer;
    // The last input whose outputs are in the stream or the lane.
    private long position;
    private boolean laneIsWaiting = true;
    // Whether outputs may have gone straight to the stream since it was last synced.
    private boolean hasBypassedLane;
    private boolean givesIds;
    private long input = NO_INPUT;
    private int outputs;
    private long ownRequest;
    private long seenSequenced;
    private long movedAtNs = System.nanoTime();

    /** Takes over the lane's role, and gives it up if this throws. */
    Outlet(Output output, RoleLock.Held laneRole) {
        this.log = output.log();
        this.shared = output.shared;
        this.sync = output.sync;
        this.everywhere = output.everywhere;
        this.clustered = log.store().isClustered();
        this.lane = output.lane;
        this.laneWriter = LaneWriter.open(log, output.stream.owner(), lane, laneRole, null);
        try {
            position = lane.numbering().shown(LaneDrain.lastAccepted(log, lane));
            hasBypassedLane = !clustered && position > lane.numbering().shown(lane.durable());
        } catch (RuntimeException | Error e) {
            laneWriter.closeAsOwner();
            throw e;
        }
    }

    static void rehearse(Output output) {
        output.shared.rehearse();
        LaneDrain.lastAccepted(output.log(), output.lane);
    }

    long position() {
        return position;
    }

    void beforeInputs() {
        if (clustered) {
            lane.requireNotStopped();
        } else if (writer == null) {
            tryForRole();
        }
        if (writer == null && hasBypassedLane) {
            syncBeforeUsingLane();
        }
        LogWriter held = writer;
        while (laneIsWaiting) {
            laneIsWaiting = lane.numbering().shown(lane.reached()) < position;
            if (laneIsWaiting && (held == null || held.drain() == 0)) {
                return;
            }
        }
    }

    /** Or a power loss could keep the lane's later entries, and with them the position, and take the earlier outputs. */
    private void syncBeforeUsingLane() {
        if (log.store().flusher().isActive()) {
            sync.sync();
        }
        hasBypassedLane = false;
    }

    void afterInputs() {
        LogWriter held = writer;
        if (held != null && !givesIds && shared.isWanted()) {
            writer = null;
            held.closeAsOwner();
        } else if (held != null) {
            held.drain();
        }
    }

    private void tryForRole() {
        if (ownRequest == 0) {
            // Only once, or two stages would take it from each other for ever.
            writer = shared.isWanted() ? null : shared.tryTake();
            ownRequest =
                    writer == null && !shared.isWanted() && log.writerRole().isBorrowed() ? shared.askForRole() : -1;
        }
        boolean askedHere = log.control().handOverUntilMillis() == ownRequest;
        if (writer == null && (!log.writerRole().isClaimed() || isLaneStuck()) && (askedHere || !shared.isWanted())) {
            writer = shared.tryTake();
        }
        if (writer != null && askedHere) {
            log.control().askForHandOver(0);
        }
    }

    /** The role of a writer that has died still looks taken. */
    private boolean isLaneStuck() {
        if (!laneIsWaiting) {
            return false;
        }
        long nowNs = System.nanoTime();
        boolean moved = lane.sequenced() != seenSequenced;
        boolean stuck = !moved && nowNs - movedAtNs >= RETRY_NS;
        seenSequenced = lane.sequenced();
        movedAtNs = moved || stuck ? nowNs : movedAtNs;
        return stuck;
    }

    /** False if the handler must not be called yet: one with state could not take its work back. */
    boolean tryOpen(long ordinal) {
        if ((writer != null && laneIsWaiting) || !batches().hasRoom()) {
            return false;
        }
        input = ordinal;
        outputs = 0;
        return true;
    }

    private NumberedBatches batches() {
        return writer != null ? writer : laneWriter;
    }

    @Override
    public EntryBuilder begin() {
        if (everywhere && outputs == 0 && position < input - 1) {
            // So that the cluster can check that the other machines had no output for those inputs either.
            laneWriter
                    .beginNumbered(lane, (input - 1) << Origin.OUTPUT_BITS)
                    .put(FROM, position)
                    .commit();
            laneWriter.commitNumbered();
            moveTo(input - 1, 0);
        }
        return batches().beginNumbered(lane, nextNumber());
    }

    @Override
    public EntryBuilder begin(long idMillis, long idSequence) {
        if (writer == null && input != NO_INPUT) {
            if (outputs > 0) {
                throw new IllegalStateException("An output with an ID cannot follow one without. Give them all IDs.");
            }
            writer = shared.take(
                    true, "A stage needs it to give IDs. Close that writer, or let the stream choose the IDs.");
            drainOwn(position);
        }
        long number = nextNumber();
        givesIds = true;
        return Objects.requireNonNull(writer).beginNumbered(lane, number, true, idMillis, idSequence);
    }

    private long nextNumber() {
        if (input == NO_INPUT) {
            throw new IllegalStateException("A stage's output is valid only until its handler returns.");
        } else if (outputs == Stage.MOST_OUTPUTS) {
            throw new MillraceException(
                    MillraceException.Reason.TOO_LARGE,
                    "An input can have %d outputs. Put several in one entry.".formatted(Stage.MOST_OUTPUTS));
        }
        return input << Origin.OUTPUT_BITS | ++outputs;
    }

    @Override
    public boolean isReplaying() {
        return false;
    }

    void publish() {
        if (outputs > 0 && batches().commitNumbered()) {
            moveTo(input, outputs);
        }
        input = NO_INPUT;
    }

    void abort() {
        input = NO_INPUT;
        if (outputs > 0 && !log.store().isClosed()) {
            batches().abortBatch();
        }
    }

    /** Moves the position over inputs that had no output, unless there is no room to say so yet. */
    void pass(long ordinal) {
        if (writer != null
                ? !laneIsWaiting
                : laneWriter
                                .begin(ordinal << Origin.OUTPUT_BITS)
                                .put(FROM, position)
                                .tryCommit()
                        > 0) {
            moveTo(ordinal, 0);
        }
    }

    private void moveTo(long ordinal, int count) {
        position = ordinal;
        if (writer != null) {
            lane.passTo(ordinal << Origin.OUTPUT_BITS | count);
            hasBypassedLane = true;
        } else if (!laneIsWaiting) {
            laneIsWaiting = true;
            movedAtNs = System.nanoTime();
        }
    }

    /** Waits until the stream has the outputs up to this input. */
    void drainOwn(long ordinal) {
        Patience patience = new Patience(log.store().options().lockTimeout());
        do {
            beforeInputs();
            if (position < ordinal) {
                pass(ordinal);
            }
            if (!laneIsWaiting && position >= ordinal) {
                return;
            }
        } while (patience.await());
        throw new MillraceException(
                MillraceException.Reason.BACK_PRESSURED,
                "The lane of %s has not been drained. Check that the stream's writer drains and has room, then try again."
                        .formatted(lane.log().description()));
    }

    @Override
    public void close() {
        if (writer != null) {
            writer.closeAsOwner();
        }
        laneWriter.closeAsOwner();
    }
}
