package dev.millrace.internal.group.delivery;

import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.InFlight;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotLayout;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.offheap.WatchedWord;
import org.agrona.CloseHelper;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * An attached consumer's usual way: it takes live entries into free slots, and moves the cursor once for them all. Each is
 * taken only as its handler is about to see it, so a run keeps nothing from other consumers, and a death needs no undoing.
 * Whatever else it meets ends it, and is the {@link Deliverer}'s. This is {@code takeRun} in the models. For one thread.
 *
 * <pre>
 * cursor              next                 end of the cursor's block
 *   v                   v                    v
 *   DONE DONE PENDING   FREE FREE ... FREE
 * </pre>
 *
 * <p>In an ordered group it takes only entries whose gates are clear, and moves the cursor for each. It finishes an admission
 * after the handler has returned, as a consumer would that was paused there. By then the entry is usually settled, and its gate need not change.
 *
 * <p>It reaches slots by address, since the compiler reloads every field around an access through a buffer.
 */
public final class Run implements AutoCloseable {
    private final Chunks chunks;
    private final GroupControl control;
    private final WatchedWord cursorWord;
    private final Deliverer deliverer;
    private final SlotCursor slots;
    private final Chains chains;
    private final LogCursor entry;
    private final DeliveryClock clock;
    private final InFlight inFlight;
    private final OwnedHandle consumer;
    private final int seat;

    private @Nullable PendingChunk chunk;
    private @Nullable Field orderBy;
    private int gate;

    // In an ordered group, no line has a record below this. While that is the next entry, every gate is clear.
    private long clearBelow;
    private long searchedUpTo;
    private long cursor;

    // Zero between runs. In one, the log's cursor is at this entry, or has loaded the one before.
    private long next;
    private long nextSlot;
    private long end;

    // The state that it gave the slot before the next; FREE if it did not take that one.
    private long held;

    public Run(GroupSteps steps, int seat, InFlight inFlight, OwnedHandle consumer) {
        this.chunks = steps.chunks();
        this.control = chunks.control();
        this.cursorWord = control.watchCursor();
        this.deliverer = steps.deliverer();
        this.slots = steps.slots();
        this.chains = steps.chains();
        this.entry = deliverer.entry();
        this.clock = steps.clock();
        this.inFlight = inFlight;
        this.consumer = consumer;
        this.seat = seat;
    }

    /** Goes on from where the deliverer has just stopped, if it can. */
    public void start() {
        long from = deliverer.plainCursor();
        PendingChunk file = from == Deliverer.NO_CURSOR ? null : slots.fullChunkAtHand(CursorWord.ordinal(from));
        if (file != chunk) {
            close();
            chunk = file;
            if (file != null) {
                file.retain();
            }
        }
        // Asked once: whoever closes the group after this freezes the chunk.
        if (file != null && !control.isClosed()) {
            clearBelow = CursorWord.epoch(from) == CursorWord.epoch(cursor) ? clearBelow : 0;
            cursor = from;
            orderBy = deliverer.orderBy();
            next = CursorWord.ordinal(from);
            nextSlot = file.addressOf(next);
            end = CursorWord.blockEnd(from);
        }
    }

    /** If it is still on after {@link #deliver}, there is nothing more to take for now. */
    public boolean isOn() {
        return next != 0;
    }

    /** Hands over up to {@code limit} entries, and returns how many. Call {@link #moveCursor} afterwards, even if it throws. */
    public int deliver(EntryHandler handler, int limit) {
        int count = 0;
        for (long ordinal = next; ordinal != 0; ordinal = next) {
            if (count >= limit || !inFlight.hasRoom() || consumer.isClosed()) {
                return count;
            }
            if (entry.ordinal() < ordinal) {
                entry.advance();
            }
            if (ordinal == end && !enterNextBlock()) {
                break;
            }
            long slot = nextSlot;
            boolean arrived = entry.tryLoad() || entry.load();
            // While nothing arrives, this keeps the slot in the cache.
            if (cursorWord.peek() != cursor || UnsafeApi.getLong(slot) != SlotState.FREE) {
                break;
            }
            if (!arrived) {
                passSettled();
                return count;
            }
            if (!deliverer.isLive(ordinal) || (orderBy != null && !tryAdmit(slot, orderBy)) || !tryTake(slot)) {
                break;
            }
            next = ordinal + 1;
            nextSlot = slot + SlotLayout.BYTES;
            inFlight.add(ordinal);
            count++;
            handler.onEntry(entry.view().withDeliveryCount(1));
            if (orderBy != null) {
                moveCursor();
            }
        }
        stop();
        return count;
    }

    private boolean tryAdmit(long slot, Field key) {
        gate = Gates.of(entry.view(), key);
        UnsafeApi.putChar(slot + SlotLayout.PLACE, (char) gate);
        if (clearBelow == next) {
            // The gate's word is seldom in the cache.
            chunks.gates().makePlaceFor(gate);
            return true;
        }
        long word = chunks.gates().word(gate);
        return Gates.isBehind(word, cursor) && Gates.isKnownClear(word);
    }

    private void passSettled() {
        if (orderBy != null && clearBelow < next && searchedUpTo != next) {
            searchedUpTo = next;
            long first = slots.nextBelow(clearBelow, next);
            clearBelow = first == SlotCursor.NONE ? next : first;
        }
    }

    private boolean tryTake(long slot) {
        long millis = entry.node().millis();
        UnsafeApi.putLong(slot + SlotLayout.ID_MILLIS, millis);
        UnsafeApi.putLong(slot + SlotLayout.ID_SEQUENCE, entry.node().sequence());
        held = SlotState.of(SlotState.PENDING, CursorWord.stamp(cursor), seat, clock.nowFor(millis));
        return UnsafeApi.compareAndSetLong(null, slot, SlotState.FREE, held);
    }

    /** Settles the entry that it took last, if this is it and its record is as it was made. */
    public boolean tryAcknowledge(long ordinal) {
        PendingChunk file = chunk;
        long pending = held;
        // Once the cursor has moved, so has the gate, which must then be told.
        boolean isAdmitted = orderBy != null && ordinal != CursorWord.ordinal(cursor);
        if (ordinal != next - 1 || pending == SlotState.FREE || file == null || isAdmitted) {
            return false;
        }
        long done = SlotState.changed(pending, SlotState.DONE, 0, 0);
        if (!UnsafeApi.compareAndSetLong(null, nextSlot - SlotLayout.BYTES, pending, done)) {
            return false;
        }
        file.noteChanged(ordinal, control);
        if (orderBy != null) {
            // Someone may have finished the admission, and put another behind it.
            chains.wakeNext(ordinal, file.link(file.slotOf(ordinal)), pending);
        }
        return true;
    }

    /** If the CAS fails, someone has helped the cursor on, or set it. */
    public void moveCursor() {
        long taken = next - CursorWord.ordinal(cursor);
        if (taken > 0 && orderBy != null) {
            finishAdmission();
        }
        if (taken > 0 && control.compareAndSetCursor(cursor, cursor + taken)) {
            cursor += taken;
        }
    }

    private void finishAdmission() {
        if (SlotState.kind(UnsafeApi.getLongVolatile(null, nextSlot - SlotLayout.BYTES)) == SlotState.DONE) {
            clearBelow = clearBelow == next - 1 ? next : clearBelow;
        } else if (gate != Gates.NONE) {
            chunks.gates().raise(gate, cursor);
        }
    }

    private boolean enterNextBlock() {
        moveCursor();
        passSettled();
        deliverer.keepChunksAhead(next);
        end = CursorWord.blockEnd(next);
        return next == CursorWord.ordinal(cursor) && chunk != null && chunk.covers(next);
    }

    /** A handler may call it. */
    public void stop() {
        moveCursor();
        if (entry.ordinal() < next) {
            deliverer.noteTaken();
        }
        next = 0;
        held = SlotState.FREE;
    }

    @Override
    public void close() {
        CloseHelper.close(chunk);
        chunk = null;
    }
}
