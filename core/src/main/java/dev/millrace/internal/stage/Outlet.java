package dev.millrace.internal.stage;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.MillraceException;
import dev.millrace.Stage;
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
 * Publishes what a stage gives to one output, under its lane's numbers: as the stream's writer if it can be that, and otherwise through the lane.
 *
 * <p>Crash: as the writer it appends, and then raises the lane's number, just as a writer does that drains the lane.
 */
public final class Outlet implements AutoCloseable {
    // Trying for a role is a system call.
    static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(2);

    /** The field of an entry that only moves the position: the position before. */
    public static final Field FROM = Field.of("");

    private final StreamLog log;
    private final SharedWriter shared;
    private final StreamSync sync;
    private final boolean everywhere;
    private final boolean clustered;
    private final Lane lane;
    private final LaneWriter laneWriter;
    private @Nullable LogWriter writer;
    // The last step whose outputs are in the stream or the lane.
    private long position;
    private boolean laneIsWaiting = true;
    // Whether outputs may have gone straight to the stream since it was last synced.
    private boolean hasBypassedLane;
    private boolean givesIds;
    private long step;
    private int outputs;
    private long ownRequest;
    private long seenSequenced;
    private long movedAtNs = System.nanoTime();

    /** Takes over the lane's role, and gives it up if this throws. */
    Outlet(Wiring.Output output, boolean everywhere, RoleLock.Held laneRole) {
        this.log = output.end().log();
        this.shared = output.end().shared();
        this.sync = output.end().sync();
        this.everywhere = everywhere;
        this.clustered = log.store().isClustered();
        this.lane = output.lane();
        this.laneWriter = LaneWriter.open(log, output.end().inlet().owner(), lane, laneRole, null);
        try {
            position = lane.numbering().shown(LaneDrain.lastAccepted(log, lane));
            hasBypassedLane = !clustered && position > lane.numbering().shown(lane.durable());
        } catch (RuntimeException | Error e) {
            laneWriter.closeAsOwner();
            throw e;
        }
    }

    static void rehearse(Wiring.Output output) {
        output.end().shared().rehearse();
        LaneDrain.lastAccepted(output.end().log(), output.lane());
    }

    long position() {
        return position;
    }

    /** Another machine has published the steps up to here. */
    void skipTo(long last) {
        position = Math.max(position, last);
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

    /** False if there is no room for the step's outputs. */
    boolean hasRoom() {
        return !(writer != null && laneIsWaiting) && batches().hasRoom();
    }

    private NumberedBatches batches() {
        return writer != null ? writer : laneWriter;
    }

    EntryBuilder begin(long inStep) {
        step = inStep;
        if (everywhere && outputs == 0 && position < step - 1) {
            // So that the cluster can check that the other machines had no output for those steps either.
            passThroughLane(step - 1);
        }
        return batches().beginNumbered(lane, nextNumber());
    }

    EntryBuilder begin(long inStep, long idMillis, long idSequence) {
        step = inStep;
        if (writer == null) {
            if (outputs > 0) {
                throw new IllegalStateException("An output with an ID cannot follow one without. Give them all IDs.");
            }
            writer = shared.take(
                    true, "A stage needs it to give IDs. Close that writer, or let the stream choose the IDs.");
            settle(position);
        }
        long number = nextNumber();
        givesIds = true;
        return Objects.requireNonNull(writer).beginNumbered(lane, number, idMillis, idSequence);
    }

    private long nextNumber() {
        if (outputs == Stage.MOST_OUTPUTS) {
            throw new MillraceException(
                    MillraceException.Reason.TOO_LARGE,
                    "An input can have %d outputs. Put several in one entry.".formatted(Stage.MOST_OUTPUTS));
        }
        return step << Origin.OUTPUT_BITS | ++outputs;
    }

    void publish() {
        if (outputs > 0 && batches().commitNumbered()) {
            moveTo(step, outputs);
        }
        outputs = 0;
    }

    void abort() {
        if (outputs > 0 && !log.store().isClosed()) {
            batches().abortNumbered();
        }
        outputs = 0;
    }

    /** Moves the position over steps that had no output, unless there is no room to say so yet. */
    void pass(long last) {
        if (writer != null
                ? !laneIsWaiting
                : laneWriter
                                .begin(last << Origin.OUTPUT_BITS)
                                .put(FROM, position)
                                .tryCommit()
                        > 0) {
            moveTo(last, 0);
        }
    }

    /** As {@link #pass}, even if the lane is at its capacity. */
    private void passThroughLane(long last) {
        laneWriter
                .beginNumbered(lane, last << Origin.OUTPUT_BITS)
                .put(FROM, position)
                .commit();
        laneWriter.commitNumbered();
        moveTo(last, 0);
    }

    private void moveTo(long last, int count) {
        position = last;
        if (writer != null) {
            lane.passTo(last << Origin.OUTPUT_BITS | count);
            hasBypassedLane = true;
        } else if (!laneIsWaiting) {
            laneIsWaiting = true;
            movedAtNs = System.nanoTime();
        }
    }

    /**
     * Waits until a sync of the stream would make the steps up to this one safe. That covers its lanes, so it need not wait for another
     * writer, which may be a stage on the same thread. In a cluster, only what the node has applied is safe.
     */
    void settle(long last) {
        Patience patience = new Patience(log.store().options().lockTimeout());
        do {
            beforeInputs();
            if (position < last && writer == null) {
                passThroughLane(last);
            } else if (position < last) {
                pass(last);
            }
            if (!laneIsWaiting || (writer == null && !clustered)) {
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
