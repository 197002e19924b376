package dev.millrace.simulator.model;

import static dev.millrace.simulator.model.Violation.require;

import dev.millrace.DeadLetter;
import dev.millrace.Delivery;
import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.PendingEntry;
import dev.millrace.StreamId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;

/** What the group must, may and must not deliver, keep pending and give up on. */
public final class GroupModel {
    /** One entry's way through the group. */
    private final class Progress {
        private final Fact delivered = timeline.newFact();
        private final Fact acknowledged = timeline.newFact();
        private final Fact rejected = timeline.newFact();
        private int revivals;
        private boolean redriven;
        private int firstDeliveries;
        private int acknowledgements;
        private int acknowledgementsInDoubt;
        private long acknowledgedAt;
    }

    private record Move(StreamId after, long beganAt, Fact done) {}

    private final Timeline timeline;
    private final LogModel log;
    private final Map<StreamId, Progress> progress = new HashMap<>();
    private final List<Move> moves = new ArrayList<>();
    private int maxDeliveries;
    private final Set<Message> kept = new HashSet<>();
    private int takenWithoutAckInDoubt;
    private boolean hasLostPower;

    GroupModel(Timeline timeline, LogModel log) {
        this.timeline = timeline;
        this.log = log;
    }

    public void limitDeliveries(int most) {
        maxDeliveries = most;
    }

    /** Begins a SETID. */
    public Fact move(StreamId after) {
        Fact done = timeline.newFact();
        moves.add(new Move(after, timeline.now(), done));
        return done;
    }

    /** Checks a delivery by a call begun at {@code since}. */
    public void deliver(Entry entry, long count, long since) {
        Placement placement = log.see(entry, since);
        Progress state = of(entry.id());
        long rewinds = rewindsOver(entry.id());
        require(count > 1 || ++state.firstDeliveries <= 1 + rewinds, "%s was delivered as new twice", placement);
        require(rewinds > 0 || !isSettledBefore(state, since), "%s was delivered after it was settled", placement);

        require(maxDeliveries == 0 || count <= maxDeliveries, "%s was delivered %d times", placement, count);
        state.delivered.complete();
    }

    /** Runs an acknowledgement, which says whether it took effect. */
    public void acknowledge(StreamId id, Supplier<Boolean> call) {
        Progress state = of(id);
        state.acknowledgementsInDoubt++;
        boolean done = call.get();
        state.acknowledgementsInDoubt--;
        if (done) {
            require(++state.acknowledgements <= 1 + rewindsOver(id), "%s was acknowledged twice", log.at(id));
            state.acknowledged.complete();
            state.acknowledgedAt = timeline.now();
        }
    }

    /** For an acknowledgement that the engine makes by itself, whose outcome the caller does not see. */
    public void allowAcknowledgement(StreamId id) {
        of(id).acknowledgementsInDoubt++;
    }

    /** From now on the entry may be delivered afresh, and its dead letter may go. */
    public void beginRedrive(StreamId id) {
        of(id).redriven = true;
        of(id).revivals++;
        Placement placement = log.at(id);
        if (placement != null) {
            placement.message().markRedriven();
            kept.add(placement.message());
        }
    }

    /** A claim with FORCE can make it pending again. */
    public void beginForce(StreamId id) {
        of(id).revivals++;
    }

    /** Runs a NOACK read of up to {@code count}. One that dies has dropped entries that nobody saw. */
    public void readWithoutAck(int count, Supplier<List<Delivery>> call) {
        long since = timeline.now();
        takenWithoutAckInDoubt += count;
        List<Delivery> deliveries = call.get();
        takenWithoutAckInDoubt -= count;
        for (Delivery delivery : deliveries) {
            deliver(
                    new Entry(delivery.id(), Objects.requireNonNull(delivery.fields())),
                    delivery.earlierDeliveries() + 1,
                    since);
            if (delivery.earlierDeliveries() == 0) {
                allowAcknowledgement(delivery.id());
            }
        }
    }

    public Fact rejection(StreamId id) {
        return of(id).rejected;
    }

    public boolean mayBeAcknowledged(Placement placement) {
        Progress state = of(placement.id());
        return state.acknowledged.isPossible() || state.acknowledgementsInDoubt > 0;
    }

    /** Checks the whole pending list of a group that nobody is changing. */
    public void checkPending(List<PendingEntry> pending, StreamId lastId) {
        Set<StreamId> ids = new HashSet<>();
        for (PendingEntry record : pending) {
            StreamId id = record.id();
            require(ids.add(id), "%s is pending twice", id);
            require(
                    (log.at(id) != null || !kept.isEmpty()) && id.compareTo(lastId) <= 0,
                    "%s is pending, and is not in the log",
                    id);
            require(
                    rewindsOver(id) > 0 || !isSettledBefore(of(id), timeline.now()),
                    "%s was settled, and is pending again",
                    log.at(id));
        }
        for (Placement placement : log.placements()) {
            Progress state = of(placement.id());
            require(
                    ids.contains(placement.id())
                            || !state.delivered.isCertain()
                            || mayBeAcknowledged(placement)
                            || mayBeDead(state)
                            || log.mayBeGone(placement),
                    "%s was delivered and not acknowledged, and is not pending",
                    placement);
        }
    }

    /** Once the group has been drained: each entry has been acknowledged, or is a dead letter exactly once. */
    public void checkSettled(List<Placement> content, List<DeadLetter> letters, long countedAsTrimmed) {
        Set<StreamId> dead = new HashSet<>();
        for (DeadLetter letter : letters) {
            StreamId id = letter.entryId();
            Fields fields = letter.fields();
            Placement placement = log.at(id) == null && fields != null ? log.see(new Entry(id, fields), 0) : log.at(id);
            require(dead.add(id) || of(id).redriven, "%s is a dead letter twice", placement);
            require(
                    placement != null
                            && (placement.message().fields().equals(letter.fields())
                                    || (letter.fields() == null && log.mayBeGone(placement))),
                    "the dead letter of %s does not have its fields",
                    id);
            require(mayBeDead(of(id)), "%s is a dead letter for no reason", placement);
            require(
                    of(id).redriven || !of(id).acknowledged.isCertain(),
                    "%s is both acknowledged and a dead letter",
                    placement);
        }
        for (Placement placement : log.placements()) {
            require(
                    dead.contains(placement.id())
                            || of(placement.id()).redriven
                            || !of(placement.id()).rejected.isCertain(),
                    "%s was rejected, and is not a dead letter",
                    placement);
        }
        // A power loss can undo a trim or delete that the group has already acted on.
        List<Placement> skipped = content.stream()
                .filter(entry -> !dead.contains(entry.id()) && !isDealtWith(entry.id()) && !log.mayBeGone(entry))
                .toList();
        require(skipped.size() <= takenWithoutAckInDoubt, "the group skipped %s", skipped);
        checkLosses(dead, countedAsTrimmed);
    }

    private void checkLosses(Set<StreamId> dead, long countedAsTrimmed) {
        // The start is the first entry that is left, so such a SETID passes over trimmed ones because it is asked to.
        boolean setToStart = moves.stream().anyMatch(move -> move.after.equals(StreamId.MIN));
        List<Placement> accounted = log.placements().stream()
                .filter(entry -> dead.contains(entry.id())
                        || isDealtWith(entry.id())
                        || entry.deleted().isPossible()
                        || (setToStart && log.mayBeGone(entry)))
                .toList();
        for (Message message : kept) {
            require(
                    takenWithoutAckInDoubt > 0
                            || accounted.stream()
                                    .anyMatch(entry -> entry.message().equals(message)),
                    "%s was redriven, and is nowhere",
                    message);
        }
        List<Placement> lost = log.placements().stream()
                .filter(entry -> !accounted.contains(entry) && !entry.message().isRedriven())
                .toList();
        require(
                hasLostPower || lost.size() <= countedAsTrimmed + takenWithoutAckInDoubt,
                "%s are lost, and only %d counted",
                lost,
                countedAsTrimmed);
    }

    private boolean isDealtWith(StreamId id) {
        Progress state = of(id);
        if (state.acknowledgementsInDoubt > 0 || moves.stream().anyMatch(move -> move.after.compareTo(id) >= 0)) {
            return true;
        }
        return state.acknowledged.isPossible()
                && moves.stream().noneMatch(move -> move.done.isCertain() && move.beganAt > state.acknowledgedAt);
    }

    /** After the timeline has cast its doubts: what was not synced may happen again. */
    void losePower() {
        hasLostPower = true;
        for (Progress state : progress.values()) {
            state.firstDeliveries = state.delivered.isCertain() ? Math.min(1, state.firstDeliveries) : 0;
            state.acknowledgements = state.acknowledged.isCertain() ? 1 : 0;
        }
    }

    private static boolean isSettledBefore(Progress state, long moment) {
        return state.acknowledged.wasCertainBefore(moment) || state.rejected.wasCertainBefore(moment);
    }

    private boolean mayBeDead(Progress state) {
        return maxDeliveries > 0 || state.rejected.isPossible();
    }

    private long rewindsOver(StreamId id) {
        return moves.stream().filter(move -> move.after.compareTo(id) < 0).count() + of(id).revivals;
    }

    private Progress of(StreamId id) {
        return progress.computeIfAbsent(id, absent -> new Progress());
    }
}
