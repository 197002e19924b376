package dev.millrace.internal.group;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.GroupConsumer;
import dev.millrace.GroupSettings;
import dev.millrace.StreamId;
import dev.millrace.internal.log.LogControl;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.platform.OwnedHandle;
import dev.millrace.internal.text.Checks;
import java.nio.file.Path;
import java.time.Instant;

/** A consumer that holds its name's role, on the hot path. */
public final class AttachedConsumer extends OwnedHandle implements GroupConsumer {
    private static final int MOST_DOUBLINGS = 62;

    private final GroupFiles group;
    private final GroupControl control;
    private final int seat;
    private final RoleLock.Held role;
    private final RefCounted pin;
    private final GroupCursor steps;
    private final Deliverer deliverer;
    private final DeliveryClock clock;
    private final Redelivery redelivery;
    private final InFlight inFlight;
    private final WatchedWord groupDeleted;
    private final WatchedWord streamDeleted;
    private final WatchedWord currentSettings;
    private long settingsVersion;
    private long firstBackoffMillis;
    private long longestBackoffMillis;
    private long seenAtMillis = -1;

    /** Takes over {@code role}. {@code stream} keeps the group's files open and tidied. */
    public AttachedConsumer(GroupFiles group, int seat, RoleLock.Held role, RefCounted stream) {
        super(group.store(), "consumer");
        this.group = group;
        this.control = group.control();
        this.seat = seat;
        this.role = role;
        this.pin = stream;
        this.groupDeleted = control.watch(GroupControl.DELETED);
        this.streamDeleted = group.log().control().watch(LogControl.DELETED);
        this.currentSettings = control.settings().watchVersion();
        this.steps = new GroupCursor(group, true);
        this.deliverer = steps.deliverer();
        this.clock = steps.clock();
        this.inFlight = new InFlight(steps.slots(), seat);
        this.redelivery = new Redelivery(steps, seat, inFlight, this::isClosed);
        control.setConsumerTime(seat, GroupControl.SEEN, group.now());
        group.retain();
        stream.retain();
    }

    @Override
    public int poll(EntryHandler handler, int limit) {
        enter();
        try {
            startPoll();
            int count = redelivery.hasWork() ? redelivery.poll(handler, limit) : 0;
            while (count < limit && !redelivery.isReplaying() && inFlight.hasRoom() && !isClosed()) {
                long outcome = deliverer.take(seat, false);
                if (outcome == Deliverer.NOTHING) {
                    break;
                } else if (outcome == Deliverer.TAKEN) {
                    inFlight.add(deliverer.entry().ordinal());
                    count++;
                    handler.onEntry(deliverer.entry().view().withDeliveryCount(1));
                } else {
                    handler.onGap(outcome);
                }
            }
            return endPoll(count);
        } finally {
            leave();
        }
    }

    @Override
    public int claim(long minIdleMillis, EntryHandler handler, int limit) {
        enter();
        try {
            startPoll();
            return endPoll(redelivery.claim(Checks.atLeast("minIdleMillis", minIdleMillis, 0), handler, limit));
        } finally {
            leave();
        }
    }

    private void startPoll() {
        requireNotDeleted();
        // Read before there is an entry, so that one which is awaited does not wait for the clock too.
        clock.forget();
        clock.now();
        if (currentSettings.get() != settingsVersion) {
            readSettings();
        }
    }

    private void readSettings() {
        settingsVersion = currentSettings.get();
        GroupSettings settings = group.settings();
        inFlight.setLimit(settings.maxInFlight());
        firstBackoffMillis = settings.firstBackoff().toMillis();
        longestBackoffMillis = settings.longestBackoff().toMillis();
    }

    private int endPoll(int count) {
        long now = clock.latest();
        if (now != seenAtMillis) {
            seenAtMillis = now;
            control.setConsumerTime(seat, GroupControl.SEEN, now);
        }
        if (count > 0) {
            control.setConsumerTime(seat, GroupControl.ACTIVE, now);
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
            return steps.acknowledge(ordinal, seat);
        } finally {
            leaveIf(entered);
        }
    }

    @Override
    public boolean ack(StreamId id) {
        boolean entered = enterUnlessInCall();
        // Not this consumer's own cursor, whose entry a handler may be looking at.
        try (GroupCursor lookup = group.borrowCursor()) {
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
        int doublings = (int) Math.max(0, Math.min(entry.deliveryCount() - 1, MOST_DOUBLINGS));
        boolean capped = firstBackoffMillis > longestBackoffMillis >> doublings;
        return release(entry, capped ? longestBackoffMillis : firstBackoffMillis << doublings);
    }

    @Override
    public boolean release(EntryView entry, long delayMillis) {
        Checks.atLeast("delayMillis", delayMillis, 0);
        boolean entered = enterUnlessInCall();
        try {
            inFlight.remove(entry.ordinal());
            while (holds(entry)) {
                if (steps.isSpent() ? steps.tryBury() : steps.tryRelease(group.now(), delayMillis)) {
                    return true;
                }
            }
            return false;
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
            Path reasonFile = Notes.reasonFile(group, entry.ordinal());
            Notes.write(group, reasonFile, reason);
            while (holds(entry)) {
                if (steps.tryBury()) {
                    return true;
                }
            }
            group.store().disk().delete(reasonFile);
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
            Notes.write(group, Notes.errorFile(group, seat), Instant.ofEpochMilli(group.now()) + " " + error);
        } finally {
            leaveIf(entered);
        }
    }

    @Override
    public void replayPending() {
        boolean entered = enterUnlessInCall();
        redelivery.replayOwn();
        leaveIf(entered);
    }

    private void requireNotDeleted() {
        if ((groupDeleted.get() | streamDeleted.get()) != 0) {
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
        steps.close();
        group.close();
        pin.close();
    }
}
