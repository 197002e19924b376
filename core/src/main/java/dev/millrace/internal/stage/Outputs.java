package dev.millrace.internal.stage;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.MappedStream;
import dev.millrace.Stage;
import dev.millrace.StageOutput;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneDrain;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.threads.Independent;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** All the outputs of a stage. Each resumes by itself: it takes the steps that it has not had, and drops the others. */
final class Outputs implements AutoCloseable {
    // A node appends a command's entries, and only then tells the lane how far they go.
    private static final long MOST_UNTOLD = 2L * Stage.MOST_OUTPUTS;

    private static final int NOT_IN_HAND = -1;

    private final Wiring wiring;
    private final Feed[] feeds;
    private final Port[] ports;
    private final @Nullable StageTimers timers;
    // The port after these, if there is one, is for dead letters.
    private final int handlersPorts;
    // A bit for each port that the latest step has begun an entry in.
    private long written;
    // Whether every port takes the steps from here on, and those that have not been written still have room.
    private boolean allTake;
    private int slot = NOT_IN_HAND;
    private long step;
    private long replayUpTo;
    private boolean isActive;

    Outputs(Wiring wiring, Feed[] feeds, @Nullable Managed managed) {
        this.timers = managed == null ? null : managed.timers();
        this.wiring = wiring;
        this.feeds = feeds;
        this.ports =
                IntStream.range(0, wiring.outputs.size()).mapToObj(Port::new).toArray(Port[]::new);
        this.handlersPorts = ports.length - (managed != null && managed.rules().attempts() > 0 ? 1 : 0);
    }

    /** One output, as a handler sees it. */
    private final class Port implements StageOutput {
        final Wiring.Output output;
        final long bit;
        final MappedStream handle;
        final StreamLog log;
        final Lane lane;
        final Published published;
        final Replayed replayed;

        @Nullable
        Outlet outlet;

        // It drops the steps up to here, whatever its lane says.
        long floor;
        // No step after the latest snapshot has an entry below this.
        long firstOrdinal;
        int placeInPlan;
        boolean takesStep;

        Port(int place) {
            this.output = wiring.outputs.get(place);
            this.bit = 1L << place;
            this.handle = output.end().handle();
            this.log = output.end().log();
            this.lane = output.lane();
            this.published = new Published(wiring.name, output);
            this.replayed = new Replayed(published);
        }

        /** The last step that it has had. */
        long position() {
            return Math.max(floor, outlet != null ? outlet.position() : reached());
        }

        long reached() {
            return lane.numbering().shown(lane.reached());
        }

        Outlet outlet() {
            return Objects.requireNonNull(outlet);
        }

        private Outlet written() {
            written |= bit;
            return outlet();
        }

        @Override
        public EntryBuilder begin() {
            inHand();
            return takesStep ? written().begin(step) : replayed.begin();
        }

        @Override
        public EntryBuilder begin(long idMillis, long idSequence) {
            inHand();
            return takesStep ? written().begin(step, idMillis, idSequence) : replayed.begin(idMillis, idSequence);
        }

        @Override
        @SuppressWarnings("ReferenceEquality") // An opening has one handle for each stream.
        public StageOutput to(MappedStream stream) {
            for (int i = 0; i < handlersPorts; i++) {
                if (ports[i].handle == stream) {
                    return ports[i];
                }
            }
            throw new IllegalArgumentException(
                    "The %s is no output of stage '%s'. Give it to the builder's to.".formatted(stream, wiring.name));
        }

        @Override
        public MappedStream input() {
            return wiring.inputs.get(inHand()).end().handle();
        }

        @Override
        public EntryView inputEntry() {
            return feeds[inHand()].cursor.view();
        }

        @Override
        @SuppressWarnings("ReferenceEquality")
        public EntryBuilder schedule(MappedStream input, long dueMillis) {
            for (int i = 0; i < wiring.inputs.size(); i++) {
                if (wiring.inputs.get(i).end().handle() == input) {
                    return timers().begin(i, step, dueMillis);
                }
            }
            throw new IllegalArgumentException(
                    "The %s is no input of stage '%s'. Give it to the builder's from.".formatted(input, wiring.name));
        }

        @Override
        public void cancel(long ticket) {
            timers().cancel(step, ticket);
        }

        @Override
        public boolean isReplaying() {
            return !isActive || step <= replayUpTo;
        }
    }

    /** Returns the input's slot. */
    private int inHand() {
        if (slot == NOT_IN_HAND) {
            throw new IllegalStateException("A stage's output is valid only until its handler returns.");
        }
        return slot;
    }

    private StageTimers timers() {
        inHand();
        if (timers == null) {
            throw new IllegalStateException("Timers need a journal. Open the stage with StreamStore.stage.");
        }
        return timers;
    }

    /** What a handler is given. */
    StageOutput first() {
        return ports[0];
    }

    boolean isActive() {
        return isActive;
    }

    void rehearse() {
        wiring.outputs.forEach(Outlet::rehearse);
    }

    /** Takes over the lanes' roles, which it removes from the list. If this throws, {@link #giveUp}. */
    void takeOver(List<RoleLock.Held> laneRoles) {
        for (Port port : ports) {
            port.outlet = new Outlet(port.output, wiring.everywhere, laneRoles.remove(0));
        }
        isActive = true;
    }

    /** The last step that every output has had. */
    long least() {
        long least = Long.MAX_VALUE;
        for (Port port : ports) {
            least = Math.min(least, port.position());
        }
        return least;
    }

    /** Whether every lane says so, and not just a floor. */
    boolean haveHad(long last) {
        boolean all = true;
        for (Port port : ports) {
            all &= port.outlet().position() >= last;
        }
        return all;
    }

    /** The last step that any output has had, from this machine or another. */
    long most() {
        return Arrays.stream(ports)
                .mapToLong(port -> Math.max(port.position(), port.reached()))
                .max()
                .orElseThrow();
    }

    /** The outputs' last steps, with what waits in the lanes of a stage that runs elsewhere. */
    LongStream accepted() {
        return Arrays.stream(ports)
                .mapToLong(port -> Math.max(
                        port.position(), port.lane.numbering().shown(LaneDrain.lastAccepted(port.log, port.lane))));
    }

    void replayUpTo(long last) {
        replayUpTo = last;
    }

    void uncheckUpTo(long last) {
        Arrays.stream(ports).forEach(port -> port.published.uncheckUpTo(last));
    }

    void dropUpTo(long last) {
        for (Port port : ports) {
            port.floor = Math.max(port.floor, last);
        }
    }

    /** Before a restore, which may go to another machine's snapshot. */
    void rejoin(Plan plan) {
        for (Port port : ports) {
            port.placeInPlan = plan.placeOf(port.output.end().identity());
            port.floor = plan.outputs().get(port.placeInPlan).since();
            if (port.outlet != null) {
                port.outlet.skipTo(port.reached());
            }
        }
    }

    /** For a replay from this snapshot, or from the start. */
    void replayFrom(Plan plan, @Nullable Snapshot snapshot, boolean checks) {
        for (int i = 0; i < ports.length; i++) {
            Port port = ports[i];
            int place = snapshot == null
                    ? -1
                    : snapshot.bookmark().plan().placeOf(port.output.end().identity());
            port.firstOrdinal = Math.max(
                    plan.outputs().get(port.placeInPlan).firstOrdinal(),
                    snapshot == null || place < 0 ? 0 : snapshot.outputsFrom()[place]);
            port.published.checkFrom(port.firstOrdinal, checks && i < handlersPorts ? port.floor : Long.MAX_VALUE);
        }
    }

    /** For a snapshot at this step: see {@link Snapshot#outputsFrom}. */
    void findFirstOrdinalsAfter(long last, long[] ordinals) {
        for (Port port : ports) {
            long end = port.log.lastOrdinal() + 1 - (wiring.everywhere ? MOST_UNTOLD : 0);
            port.firstOrdinal = port.reached() <= last ? Math.max(port.firstOrdinal, end) : port.firstOrdinal;
            ordinals[port.placeInPlan] = port.firstOrdinal;
            port.published.close();
        }
    }

    void beforeInputs() {
        allTake = false;
        for (Port port : ports) {
            port.log.requireNotDeleted();
            if (port.outlet != null) {
                port.outlet.beforeInputs();
            }
        }
    }

    /** False if the handler must not be called yet: one with state could not take its work back. */
    boolean tryOpen(long number, int input) {
        for (; written != 0; written &= written - 1) {
            allTake = allTake && firstOf(written).hasRoom();
        }
        if (!allTake && !tryOpenEach(number)) {
            return false;
        }
        step = number;
        slot = input;
        return true;
    }

    private Outlet firstOf(long bits) {
        return ports[Long.numberOfTrailingZeros(bits)].outlet();
    }

    private boolean tryOpenEach(long number) {
        boolean all = true;
        for (Port port : ports) {
            port.takesStep = isActive && number > port.position();
            all &= port.takesStep;
            if (!port.takesStep) {
                port.published.startStep(number);
                port.replayed.startStep();
            } else if (!port.outlet().hasRoom()) {
                return false;
            }
        }
        allTake = all;
        return true;
    }

    /** Gives the entry in hand to the dead-letter stream, if the stage still has one. */
    void send(Letter letter, EntryView entry) {
        Port port = ports[ports.length - 1];
        if (handlersPorts < ports.length && port.takesStep && !letter.tryCopy(port.begin(), wiring.name, entry)) {
            // Its ID still leads to the entry.
            port.outlet().abort();
            letter.putHead(port.begin(), wiring.name, entry).commit();
        }
    }

    /** Throws unless the step has given what was published for it. */
    void check(Feed feed) {
        if (!allTake) {
            checkEach(feed);
        }
    }

    private void checkEach(Feed feed) {
        for (Port port : ports) {
            String difference = port.takesStep ? null : port.published.endStep();
            if (difference != null) {
                throw OutOfStep.of(
                        wiring.name,
                        "has replayed entry %s of %s, which gave %s in %s"
                                .formatted(
                                        feed.cursor.view().id(),
                                        feed.log.description(),
                                        difference,
                                        port.log.description()),
                        OutOfStep.CHANGED);
            }
        }
    }

    void publish() {
        for (long left = written; left != 0; left &= left - 1) {
            firstOf(left).publish();
        }
        slot = NOT_IN_HAND;
    }

    void abort() {
        slot = NOT_IN_HAND;
        for (long left = written; left != 0; left &= left - 1) {
            firstOf(left).abort();
        }
    }

    /** Moves the outputs over the steps that gave them nothing, if there is room to say so. */
    void pass(long last) {
        allTake = false;
        for (Port port : ports) {
            if (last > port.outlet().position()) {
                port.outlet().pass(last);
            }
        }
    }

    /** Waits until a sync would make the outputs up to this step safe. */
    void settle(long last) {
        for (Port port : ports) {
            port.outlet().settle(last);
        }
    }

    void afterInputs() {
        for (Port port : ports) {
            port.outlet().afterInputs();
        }
    }

    void giveUp() {
        isActive = false;
        Independent.forEach(List.of(ports), port -> {
            Outlet outlet = port.outlet;
            port.outlet = null;
            CloseHelper.close(outlet);
        });
    }

    @Override
    public void close() {
        Arrays.stream(ports).forEach(port -> port.published.close());
        giveUp();
    }
}
