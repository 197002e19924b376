package dev.millrace.internal.group.share;

import dev.millrace.GroupSettings;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.consumer.GroupClaims;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.collections.LongArrayList;

/** Reads, withdraws and makes the records of a pending list while consumers go on using it. For one thread. */
final class Records implements AutoCloseable {
    /** Decides on a record by its slot's state. */
    interface Choice {
        boolean test(int share, long ordinal, long state);
    }

    // In place of a due time. An earlier release takes it for a time that is long past.
    private static final long DUE_FOR_CLAIMS = 1;

    private final GroupFiles group;
    private final GroupSteps steps;
    private final SlotCursor slots;
    private final boolean ordered;
    private final int count;

    /** The records are split as {@code settings} say. */
    Records(GroupFiles group, GroupSettings settings) {
        this.group = group;
        this.steps = group.borrowSteps();
        this.slots = steps.slots();
        this.ordered = settings.orderBy().isPresent();
        this.count = settings.shares();
    }

    private int gate() {
        return ordered ? slots.gate() : Gates.NONE;
    }

    private int share() {
        return Gates.shareOf(gate(), slots.ordinal(), count);
    }

    /** By share. It notes in {@code holders} the seats that hold any. */
    List<Ledger> read(BitSet holders) {
        List<Ledger.Builder> found =
                Stream.generate(Ledger.Builder::new).limit(count).toList();
        for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ordinal = slots.next(ordinal + 1)) {
            addTo(found.get(share()), slots.state());
            holders.set(SlotState.kind(slots.state()) == SlotState.PENDING ? SlotState.consumer(slots.state()) : 0);
        }
        return found.stream()
                .map(Ledger.Builder::build)
                .map(this::withoutOvertaken)
                .toList();
    }

    /** A record may have been settled after it was read, and then its successor before that was. A new home would repeat the first alone. */
    private Ledger withoutOvertaken(Ledger found) {
        BitSet standing = new BitSet();
        return found.only(index -> {
            int gate = found.gate(index);
            if (gate != Gates.NONE && !standing.get(gate) && SlotState.isRecord(slots.locate(found.ordinal(index)))) {
                standing.set(gate);
            }
            return gate == Gates.NONE || standing.get(gate);
        });
    }

    private void addTo(Ledger.Builder ledger, long state) {
        Ledger.Stage stage = switch (SlotState.kind(state)) {
            case SlotState.PENDING -> Ledger.Stage.PENDING;
            case SlotState.RELEASED -> Ledger.Stage.RELEASED;
            case SlotState.DEAD -> Ledger.Stage.DEAD;
            default -> SlotState.isAt(state, SlotState.HELD) ? Ledger.Stage.HELD : Ledger.Stage.WAITING;
        };
        ledger.add(
                slots.ordinal(),
                stage,
                gate(),
                stage == Ledger.Stage.WAITING ? 0 : slots.deliveries(),
                stage != Ledger.Stage.RELEASED
                        ? 0
                        : SlotState.isForClaims(state) ? DUE_FOR_CLAIMS : SlotState.dueMillis(state));
    }

    /** Takes records out without settling them, and returns them by share. The last goes first, so that none is left with nothing ahead. */
    List<Ledger> withdraw(Choice chosen) {
        LongArrayList ordinals = new LongArrayList();
        for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ordinal = slots.next(ordinal + 1)) {
            ordinals.addLong(ordinal);
        }
        Ledger.Builder backwards = new Ledger.Builder();
        for (int index = ordinals.size() - 1; index >= 0; index--) {
            withdraw(ordinals.getLong(index), chosen, backwards);
        }
        Ledger taken = backwards.build();
        List<Ledger.Builder> byShare =
                Stream.generate(Ledger.Builder::new).limit(count).toList();
        for (int index = taken.size() - 1; index >= 0; index--) {
            byShare.get(Gates.shareOf(taken.gate(index), taken.ordinal(index), count))
                    .copy(taken, index);
        }
        return byShare.stream().map(Ledger.Builder::build).toList();
    }

    private void withdraw(long ordinal, Choice chosen, Ledger.Builder taken) {
        for (long state = slots.locate(ordinal);
                SlotState.isRecord(state) && chosen.test(share(), ordinal, state);
                state = slots.locate(ordinal)) {
            if (slots.change(SlotState.changed(state, SlotState.DONE, 0, 0))) {
                addTo(taken, state);
                slots.setGate(Gates.NONE);
            }
        }
    }

    /** Makes a share's records, ownerless, as they were before any {@link #redrive}. Needs the group's lock. */
    void install(Ledger ledger) {
        long[] lastByGate = new long[ordered ? Gates.COUNT : 1];
        for (int index = 0; index < ledger.size(); index++) {
            int gate = ordered ? ledger.gate(index) : Gates.NONE;
            long ordinal = ledger.ordinal(index);
            long state = gate != Gates.NONE && lastByGate[gate] != 0
                    ? SlotState.of(SlotState.ORDERED, 0, SlotState.WAITING, ordinal - lastByGate[gate])
                    : stateOf(ledger, index);
            boolean comesLater = ledger.stage(index) == Ledger.Stage.REDRIVEN && gate == Gates.NONE;
            if (ledger.stage(index) != Ledger.Stage.DROPPED && !comesLater && make(ledger, index, state, gate)) {
                lastByGate[gate] = ordinal;
            }
        }
    }

    private long stateOf(Ledger ledger, int index) {
        long now = steps.clock().now();
        return switch (ledger.stage(index)) {
            case WAITING -> SlotState.of(SlotState.ORDERED, 0, SlotState.NEXT, now);
            case HELD, REDRIVEN -> SlotState.of(SlotState.ORDERED, 0, SlotState.HELD, now);
            case DEAD -> SlotState.of(SlotState.DEAD, 0, 0, 0);
            default ->
                ledger.dueMillis(index) <= DUE_FOR_CLAIMS
                        ? SlotState.of(
                                SlotState.RELEASED, 0, ledger.dueMillis(index) == 0 ? 0 : SlotState.FOR_CLAIMS, now)
                        : SlotState.of(SlotState.RELEASED, 0, SlotState.DELAYED, ledger.dueMillis(index));
        };
    }

    private boolean make(Ledger ledger, int index, long state, int gate) {
        long ordinal = ledger.ordinal(index);
        if (!steps.entry().loadLive(ordinal)) {
            if (ordinal < group.log().trimmedBelow()) {
                group.control()
                        .counter(
                                ledger.stage(index) == Ledger.Stage.WAITING
                                        ? GroupControl.Counter.TRIMMED_UNREAD
                                        : GroupControl.Counter.TRIMMED_PENDING)
                        .increment();
            }
            return false;
        }
        long deliveries = ledger.deliveries(index) > Integer.MAX_VALUE ? Long.MAX_VALUE : ledger.deliveries(index);
        boolean made = GroupClaims.reviveLocked(
                group, slots, ordinal, steps.entry().view().id(), state, deliveries, gate);
        if (made) {
            steps.chains().join();
        }
        return made;
    }

    /** Does here what the log has done to these records: acknowledged, sent or discarded them. */
    void settleLike(int share, Ledger logged) {
        for (int index = 0; index < logged.size(); index++) {
            Ledger.Stage stage = logged.stage(index);
            long ordinal = logged.ordinal(index);
            // A redrive makes a new record of the same entry, which may be in another share.
            while ((stage == Ledger.Stage.DROPPED || stage == Ledger.Stage.HELD)
                    && SlotState.isRecord(slots.locate(ordinal))
                    && share() == share
                    && !trySettle(ordinal, stage)) {
                Thread.onSpinWait();
            }
        }
    }

    private boolean trySettle(long ordinal, Ledger.Stage stage) {
        long state = slots.locate(ordinal);
        boolean wasDead = SlotState.kind(state) == SlotState.DEAD;
        if (stage == Ledger.Stage.HELD ? !wasDead : !SlotState.isRecord(state) || SlotState.isLagging(state)) {
            return true;
        }
        boolean done = stage == Ledger.Stage.DROPPED
                ? steps.tryFinish()
                : slots.change(SlotState.changed(
                        state, SlotState.ORDERED, SlotState.HELD, steps.clock().now()));
        if (done && wasDead) {
            group.control().counter(GroupControl.Counter.DEAD_LETTERS).increment();
        }
        return done;
    }

    /** Gives back the entries that the log has redriven. One that holds its key keeps its place. Needs the group's lock. */
    void redrive(Ledger redriven) {
        for (int index = 0; index < redriven.size(); index++) {
            boolean inLine = redriven.gate(index) != Gates.NONE;
            long ordinal = redriven.ordinal(index);
            if (SlotState.kind(slots.locate(ordinal)) == SlotState.DEAD) {
                trySettle(ordinal, inLine ? Ledger.Stage.HELD : Ledger.Stage.DROPPED);
            }
            if (SlotState.isAt(slots.locate(ordinal), SlotState.HELD)) {
                slots.setDeliveries(0);
                steps.tryRelease(steps.clock().now(), 0);
            } else {
                make(
                        redriven,
                        index,
                        SlotState.of(SlotState.RELEASED, 0, 0, steps.clock().now()),
                        Gates.NONE);
            }
        }
        group.chunks().announceDue(0);
    }

    @Override
    public void close() {
        steps.close();
    }
}
