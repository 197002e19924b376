package dev.millrace.internal.group.consumer;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.GroupConsumer;
import dev.millrace.ReleaseOptions;
import dev.millrace.StreamId;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.control.Seat;
import dev.millrace.internal.group.delivery.Deliverer;
import dev.millrace.internal.group.delivery.DeliveryClock;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.delivery.Run;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.GroupNotes;
import dev.millrace.internal.group.pending.InFlight;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.text.Checks;
import java.time.Instant;
import java.util.stream.Stream;

/** A consumer that holds its name's role, on the hot path. */
public final class AttachedConsumer extends OwnedHandle implements GroupConsumer {

    private final GroupFiles group;
    private final GroupControl control;
    private final Chunks chunks;
    private final Seat record;
    private final int seat;
    private final RoleLock.Held role;
    private final RefCounted pin;
    private final GroupSteps steps;
    private final Deliverer deliverer;
    private final Run run;
    private final DeliveryClock clock;
    private final PendingPolls pending;
    private final InFlight inFlight;
    private final WatchedWord groupDeleted;
    private final WatchedWord streamDeleted;

    private boolean owesGap;
    private boolean wasEmpty;
    private long settingsVersion;
    private long seenAtMillis = -1;

    /** Takes over {@code role}. {@code stream} keeps the group's files open and tidied. */
    public AttachedConsumer(GroupFiles group, int seat, RoleLock.Held role, RefCounted stream) {
        super(group.store(), "consumer");
        this.group = group;
        this.control = group.control();
        this.chunks = group.chunks();
        this.record = group.consumers().seat(seat);
        this.seat = seat;
        this.role = role;
        this.pin = stream;
        this.groupDeleted = control.watchDeleted();
        this.streamDeleted = group.log().control().watchDeleted();

        this.steps = new GroupSteps(group.chunks(), null);
        this.deliverer = steps.deliverer();
        this.clock = steps.clock();
        this.inFlight = new InFlight(group.chunks(), seat);
        this.run = new Run(steps, seat, inFlight, this);
        this.pending = new PendingPolls(steps, chunks, seat, inFlight, this, this::oweGap);
        record.markSeen(group.now());
        deliverer.noteGapsIn(record);
        if (group.isShared()) {
            Stream.of(deliverer.entry(), steps.entry())
                    .forEach(cursor -> cursor.view().fenceWith(ordinal -> steps.fencingToken(ordinal, seat)));
        }
        deliverer.prepare();
        owesGap = record.untoldGap() > 0;
        group.retain();
        stream.retain();
    }

    @Override
    public int poll(EntryHandler handler, int limit) {
        enter();
        try {
            startPoll();
            if (owesGap) {
                tellGap(handler);
            }
            return endPoll(pending.hasWork() ? pollPendingAndNew(handler, limit) : pollNew(handler, limit));
        } finally {
            run.moveCursor();
            leave();
        }
    }

    private int pollPendingAndNew(EntryHandler handler, int limit) {
        int count = pending.poll(handler, limit);
        count += pollNew(handler, limit - count);
        // With none, it was the turn of new entries, or the end of a round.
        return count == 0 && limit > 0 && pending.hasWork() ? pending.pollReleased(handler, 1) : count;
    }

    private int pollNew(EntryHandler handler, int limit) {
        int count = run.deliver(handler, limit);
        return run.isOn() ? count : count + pollCarefully(handler, limit - count);
    }

    private int pollCarefully(EntryHandler handler, int limit) {
        int count = 0;
        while (count < limit && !pending.isReplaying() && inFlight.hasRoom() && !peekClosed() && chunks.mayDeliver()) {
            long outcome = deliverer.take(seat, false);
            run.start();
            if (outcome == Deliverer.NOTHING) {
                break;
            } else if (outcome == Deliverer.TAKEN) {
                inFlight.add(deliverer.entry().ordinal());
                handler.onEntry(deliverer.entry().view().withDeliveryCount(1));
                count += 1 + run.deliver(handler, limit - count - 1);
            } else {
                tellGap(handler);
            }
            if (run.isOn()) {
                break;
            }
        }
        return count;
    }

    private void oweGap(long missed) {
        record.setUntoldGap(record.untoldGap() + missed);
        owesGap |= missed > 0;
    }

    /** If this consumer dies before its handler has heard, the next of its name is told. */
    private void tellGap(EntryHandler handler) {
        owesGap = false;
        try {
            handler.onGap(record.untoldGap());
        } finally {
            record.setUntoldGap(0);
        }
    }

    @Override
    public int claim(long minIdleMillis, EntryHandler handler, int limit) {
        enter();
        try {
            startPoll();
            return endPoll(pending.claim(Checks.atLeast("minIdleMillis", minIdleMillis, 0), handler, limit));
        } finally {
            leave();
        }
    }

    private void startPoll() {
        requireNotDeleted();
        clock.startPoll(wasEmpty);
        wasEmpty = false;
        if (control.settingsVersion() != settingsVersion) {
            readSettings();
        }
    }

    private void readSettings() {
        settingsVersion = control.settingsVersion();
        inFlight.setLimit(group.settings().maxInFlight(), true);
    }

    private int endPoll(int count) {
        wasEmpty = count == 0;
        long now = clock.latest();
        if (now != seenAtMillis) {
            seenAtMillis = now;
            record.markSeen(now);
        }
        if (count > 0) {
            record.markActive(now);
        }
        return count;
    }

    @Override
    public boolean ack(EntryView entry) {
        return ack(entry.ordinal());
    }

    @Override
    public boolean ack(long ordinal) {
        boolean entered = enterUnlessInCall();
        try {
            requireNotDeleted();
            inFlight.remove(ordinal);
            return run.tryAcknowledge(ordinal) || steps.acknowledge(ordinal, seat);
        } finally {
            leaveIf(entered);
        }
    }

    @Override
    public boolean ack(StreamId id) {
        boolean entered = enterUnlessInCall();
        // Not this consumer's own steps, whose entry a handler may be looking at.
        try (GroupSteps lookup = group.borrowSteps()) {
            requireNotDeleted();
            long ordinal = lookup.ordinalOf(id);
            inFlight.remove(ordinal);
            return lookup.acknowledge(ordinal, seat);
        } finally {
            leaveIf(entered);
        }
    }

    @Override
    public boolean release(EntryView entry) {
        boolean entered = enterUnlessInCall();
        try {
            return release(entry, steps.backoffMillis(entry.deliveryCount()));
        } finally {
            leaveIf(entered);
        }
    }

    @Override
    public boolean release(EntryView entry, long delayMillis) {
        Checks.atLeast("delayMillis", delayMillis, 0);
        boolean entered = enterUnlessInCall();
        try {
            inFlight.remove(entry.ordinal());
            while (holds(entry)) {
                if (steps.isSpent() ? steps.tryBury(false) : steps.tryRelease(group.now(), delayMillis)) {
                    return true;
                }
            }
            return false;
        } finally {
            leaveIf(entered);
        }
    }

    @Override
    public boolean release(StreamId id, ReleaseOptions options) {
        boolean entered = enterUnlessInCall();
        try (GroupSteps lookup = group.borrowSteps()) {
            requireNotDeleted();
            return GroupClaims.release(lookup, lookup.ordinalOf(id), seat, options);
        } finally {
            leaveIf(entered);
        }
    }

    @Override
    public boolean reject(EntryView entry, String reason) {
        boolean entered = enterUnlessInCall();
        try {
            if (group.settings().deadLetterStream().isEmpty()) {
                throw new IllegalStateException(
                        "The %s has no dead-letter stream. Give it one with configure.".formatted(group.description()));
            }
            if (!holds(entry)) {
                return false;
            }
            new GroupNotes(group.chunks()).writeReason(entry.ordinal(), reason);
            while (holds(entry)) {
                if (steps.tryBury(true)) {
                    group.store().slowChores().wake();
                    return true;
                }
            }
            return false;
        } finally {
            leaveIf(entered);
        }
    }

    private boolean holds(EntryView entry) {
        requireNotDeleted();
        return SlotState.isHeldBy(steps.slots().locate(entry.ordinal()), seat);
    }

    @Override
    public void recordError(String error) {
        boolean entered = enterUnlessInCall();
        try {
            requireNotDeleted();
            group.consumers().errors().write(seat, Instant.ofEpochMilli(group.now()) + " " + error);
        } finally {
            leaveIf(entered);
        }
    }

    @Override
    public void replayPending() {
        boolean entered = enterUnlessInCall();
        pending.replayOwn();
        run.stop();
        leaveIf(entered);
    }

    private void requireNotDeleted() {
        if ((groupDeleted.peek() | streamDeleted.peek()) != 0) {
            group.requireNotDeleted();
        }
    }

    private void leaveIf(boolean entered) {
        if (entered) {
            leave();
        }
    }

    @Override
    protected void free() {
        role.close();
        run.close();
        steps.close();
        group.close();
        pin.close();
    }
}
