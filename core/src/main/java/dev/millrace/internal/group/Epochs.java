package dev.millrace.internal.group;

import dev.millrace.GroupSettings;
import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.ChunkMover;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import java.util.function.LongUnaryOperator;

/**
 * Starts a group's epochs: {@code setid} in group.pml, and {@code restart} in ordered.pml. An epoch has one floor, one order
 * and one filter. Every method needs the group's lock, or the group to itself.
 *
 * <pre>
 * step                     after a death here, the housekeeper
 * close the group          starts an epoch where the cursor stands, with all these steps
 * renew the chunks ahead   the same; deliveries that were under way have landed or will fail
 * move the cursor          the same, so the SETID takes effect
 * write new settings       the same, under whichever settings it finds
 * rebuild the lines        the same
 * open the group           has nothing to do
 * </pre>
 *
 * <p>A SETID of a group that is not ordered needs only the second and third.
 */
public final class Epochs {
    private Epochs() {}

    static void startAt(GroupFiles group, GroupControl.Start start) {
        if (!group.control().isOrdered() && !group.control().isClosed()) {
            renewFrom(group, start.ordinal());
            begin(group, start, start.ordinal());
            return;
        }
        close(group, start.ordinal(), group.settings(), () -> {});
        begin(group, start, start.ordinal());
        open(group, false);
    }

    /** Writes settings, with a new epoch if their order or filter is new. */
    public static void configure(GroupFiles group, GroupSettings settings) {
        GroupSettings before = group.settings();
        boolean reorders = !settings.orderBy().equals(before.orderBy());
        if (!reorders
                && settings.filterField().equals(before.filterField())
                && settings.filterPatterns().equals(before.filterPatterns())) {
            group.control().write(group.store(), settings);
            return;
        }
        close(group, Long.MAX_VALUE, settings, () -> {
            if (reorders) {
                requireNoRecords(group);
            }
        });
        beginInPlace(group);
        try {
            group.control().write(group.store(), settings);
        } finally {
            open(group, false);
        }
    }

    private static void requireNoRecords(GroupFiles group) {
        try (GroupSteps steps = group.borrowSteps()) {
            long records = steps.slots().count(SlotState::isRecord);
            if (records > 0) {
                throw new MillraceException(
                        MillraceException.Reason.BREAKS_ORDER,
                        ("The order of %s cannot change while %d of its entries are pending, waiting or held."
                                        + " Stop giving its consumers new entries, let them acknowledge those, and try again;"
                                        + " or create another group.")
                                .formatted(group.description(), records));
            }
        }
    }

    /** Opens a group whose restart was cut short. It takes the lock, if that is free. */
    public static void finishAbandoned(GroupFiles group) {
        // In a cluster that is the node's work.
        if (group.control().isClosed() && !group.isShared()) {
            group.lock().tryRun(() -> {
                if (group.control().isClosed()) {
                    restart(group, false);
                }
            });
        }
    }

    /** With nobody else using the group: puts its records in line by their slots' gates, whatever their states say. */
    public static void requeue(GroupFiles group) {
        restart(group, true);
    }

    /**
     * For a cluster, whose shares each have a position of their own, so that records ahead of the cursor stay in line.
     *
     * @param lowest no share will start below both this and the cursor
     * @param change is given the first ordinal that was not delivered, while none can be, and returns where the cursor starts
     */
    public static void rearrange(
            GroupFiles group, long lowest, GroupSettings settings, StreamId floor, LongUnaryOperator change) {
        close(group, lowest, settings, () -> {});
        long start = change.applyAsLong(CursorWord.ordinal(afterTakenSlots(group)));
        begin(group, new GroupControl.Start(start, floor), start);
        if (!settings.equals(group.settings())) {
            group.control().write(group.store(), settings);
        }
        if (group.control().isOrdered()) {
            Lines.rewriteGates(group);
        }
        group.control().setClosed(false);
        group.chunks().announceDue(0);
        group.log().wakeSleepers();
    }

    private static void restart(GroupFiles group, boolean requeue) {
        close(group, Long.MAX_VALUE, group.settings(), () -> {});
        beginInPlace(group);
        open(group, requeue);
    }

    /** If it throws, the group is as it was. */
    private static void close(GroupFiles group, long target, GroupSettings coming, Runnable check) {
        GroupControl control = group.control();
        if (coming.orderBy().isPresent()) {
            Gates.createUnlessWhole(group.store(), group.directory(), group.serial());
        }
        boolean wasClosed = control.isClosed();
        control.setClosed(true);
        try {
            renewFrom(group, Math.min(target, CursorWord.ordinal(control.cursor())));
            check.run();
        } catch (RuntimeException e) {
            control.setClosed(wasClosed);
            group.log().wakeSleepers();
            throw e;
        }
    }

    private static void renewFrom(GroupFiles group, long ordinal) {
        ChunkMover mover = new ChunkMover(group.chunks());
        // With the checkpoint in this epoch, a power loss cannot bring back an epoch whose start is about to be
        // overwritten.
        GroupSync.checkpoint(group, group.control().cursor());
        long first = PendingChunk.rankOf(ordinal);
        // A chunk that is linked after this listing has only this epoch's stamps, which the next may overwrite.
        group.chunks().list(PendingChunk.SUFFIX).forEachLong(rank -> {
            if (rank >= first) {
                mover.renew(rank);
            }
        });
    }

    private static void beginInPlace(GroupFiles group) {
        long cursor = afterTakenSlots(group);
        begin(group, group.control().startOf(cursor), CursorWord.ordinal(cursor));
    }

    /** The cursor as it will be once it has caught up with the slots. */
    public static long afterTakenSlots(GroupFiles group) {
        try (GroupSteps steps = group.borrowSteps()) {
            return steps.slots().afterTaken();
        }
    }

    private static void begin(GroupFiles group, GroupControl.Start start, long ordinal) {
        GroupControl control = group.control();
        int epoch = (CursorWord.epoch(control.cursor()) + 1) & 0xFFFF;
        control.writeStart(epoch, start);
        long cursor;
        do {
            cursor = control.cursor();
            control.raiseHighWater(CursorWord.blockEnd(cursor));
        } while (!control.compareAndSetCursor(cursor, CursorWord.of(epoch, ordinal)));
        GroupSync.checkpoint(group, CursorWord.of(epoch, ordinal));
    }

    private static void open(GroupFiles group, boolean requeue) {
        if (group.control().isOrdered()) {
            Lines.withdraw(group);
            if (requeue) {
                Lines.requeue(group);
            }
            Lines.rewriteGates(group);
            // The backlog was perhaps counted in this epoch already.
            group.control().countRevival();
        }
        group.control().setClosed(false);
        group.log().wakeSleepers();
    }
}
