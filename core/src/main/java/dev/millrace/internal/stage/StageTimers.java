package dev.millrace.internal.stage;

import dev.millrace.EntryBuilder;
import dev.millrace.MillraceException;
import dev.millrace.Stage;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.schedule.Draft;
import dev.millrace.internal.schedule.TimerQueue;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.agrona.BitUtil;
import org.agrona.CloseHelper;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The timers of one stage. A step's changes are held back until it ends, by {@link #publish}, {@link #keep} or {@link #abort}.
 * For one thread, and it allocates only as it grows.
 *
 * <p>The tickets that are outstanding are part of the stage's state: save them with it. They follow from the steps alone, so
 * every replay drops the same cancelled timers, whichever won the race.
 *
 * <p>Crash: publish a step once the journal has it, and before its outputs. A replay publishes again, and the queue's labels
 * tell what it has had. So a snapshot counts only once the inputs are synced after its step.
 */
public final class StageTimers implements AutoCloseable {

    // A change: i64 ticket, i64 its input's identity, i64 due time, i64 length, and a draft's record, which a cancel
    // lacks.
    private static final int INPUT = 8;
    private static final int DUE = 16;
    private static final int LENGTH = 24;
    private static final int ENTRY = 32;
    private static final long NO_INPUT = 0;

    private final long owner;
    private final Input[] inputs;
    // From a ticket to its input's identity, which stays right if the stage's inputs change.
    private final Long2LongHashMap outstanding = new Long2LongHashMap(NO_INPUT);
    private final ExpandableArrayBuffer changes = new ExpandableArrayBuffer();
    private final UnsafeBuffer entry = new UnsafeBuffer();
    private final long[] label = new long[2];
    private int end;
    private int places;
    private long step;
    // The timer that is this step's input, or 0.
    private long fired;
    private boolean begun;

    /** It takes over a target for each input. {@code owner} is not 0, and stands for this stage for as long as the numbers of its steps only rise. */
    public StageTimers(long owner, List<TimerTarget> targets) {
        this.owner = owner;
        this.inputs = targets.stream().map(Input::new).toArray(Input[]::new);
    }

    /** At the start of each step. False if its input is one of these timers that fired, and was cancelled too. */
    public boolean admits(NodeCursor input) {
        if (input.tagsLength() == 0
                || EntryTags.readVarints(input, EntryTags.LABEL, label) < label.length
                || label[0] != owner) {
            return true;
        }
        fired = label[1];
        return outstanding.containsKey(fired);
    }

    /** Its commit returns the ticket. */
    public EntryBuilder begin(int input, long inStep, long dueMillis) {
        abortDrafts();
        step = inStep;
        begun = true;
        return inputs[input].begin(
                dueMillis, inputs[input].target.log().settings().maxEntryBytes());
    }

    public void cancel(long inStep, long ticket) {
        step = inStep;
        long input = outstanding.get(ticket);
        for (int at = 0; ticket >>> Origin.OUTPUT_BITS == step && at < end && input == NO_INPUT; at = after(at)) {
            input = changes.getLong(at) == ticket ? changes.getLong(at + INPUT) : NO_INPUT;
        }
        if (input != NO_INPUT) {
            hold(ticket, input, 0);
        }
    }

    private int hold(long ticket, long input, int length) {
        int at = end;
        changes.putLong(at, ticket);
        changes.putLong(at + INPUT, input);
        changes.putInt(at + LENGTH, length);
        end = after(at);
        return at;
    }

    private int after(int at) {
        return at + ENTRY + BitUtil.align(changes.getInt(at + LENGTH), Long.BYTES);
    }

    /** Whether the step needs ending at all. */
    public boolean hasChanges() {
        return end != 0 || fired != 0 || begun;
    }

    /** With the stage's role just taken. Returns the latest step of which a power loss could have left a mark in the queues. */
    public long takeOver() {
        return Arrays.stream(inputs)
                .mapToLong(input -> input.target.takeOver())
                .max()
                .orElse(0);
    }

    /** Ends a step after {@link #takeOver}, and makes those of its changes that the queues lack. If it throws, abort the step. */
    public void publish() {
        for (Input input : inputs) {
            input.publish();
        }
        keep();
    }

    /** Ends a step whose changes someone else makes to the queues. */
    public void keep() {
        outstanding.remove(fired);
        for (int at = 0; at < end; at = after(at)) {
            if (changes.getInt(at + LENGTH) > 0) {
                outstanding.put(changes.getLong(at), changes.getLong(at + INPUT));
            } else {
                outstanding.remove(changes.getLong(at));
            }
        }
        abort();
    }

    /** Ends a step as if it had not begun. */
    public void abort() {
        abortDrafts();
        end = 0;
        places = 0;
        fired = 0;
    }

    private void abortDrafts() {
        for (int index = 0; begun && index < inputs.length; index++) {
            inputs[index].abort();
        }
        begun = false;
    }

    public void save(DataOutput out) throws IOException {
        out.writeInt(outstanding.size());
        for (Long2LongHashMap.KeyIterator tickets = outstanding.keySet().iterator(); tickets.hasNext(); ) {
            long ticket = tickets.nextValue();
            out.writeLong(ticket);
            out.writeLong(outstanding.get(ticket));
        }
    }

    public void load(DataInput in) throws IOException {
        reset();
        int count = in.readInt();
        for (int loaded = 0; loaded < count; loaded++) {
            outstanding.put(in.readLong(), in.readLong());
        }
    }

    public void reset() {
        abort();
        outstanding.clear();
    }

    @Override
    public void close() {
        CloseHelper.closeAll(Arrays.stream(inputs).map(input -> input.target).toList());
    }

    /** One input, and the entry that is being built for it. */
    private final class Input extends Draft {
        final TimerTarget target;
        final long identity;

        Input(TimerTarget target) {
            super(target.log());
            this.target = target;
            this.identity = target.log().control().identity();
        }

        @Override
        protected long submit(UnsafeBuffer record, long dueMillis, boolean throwsIfFull) {
            if (places == Stage.MOST_OUTPUTS) {
                throw new MillraceException(
                        MillraceException.Reason.TOO_LARGE,
                        "An input can set %d timers. Put several in one entry.".formatted(Stage.MOST_OUTPUTS));
            }
            long ticket = step << Origin.OUTPUT_BITS | ++places;
            int length = TimerQueue.lengthOf(record);
            int at = hold(ticket, identity, length);
            changes.putLong(at + DUE, dueMillis);

            changes.putBytes(at + ENTRY, record, 0, length);
            return ticket;
        }

        void publish() {
            for (int at = 0; at < end; at = after(at)) {
                if (changes.getLong(at + INPUT) == identity) {
                    publish(changes.getLong(at), at, changes.getInt(at + LENGTH));
                }
            }
            target.forget(fired);
            target.endStep(step);
        }

        private void publish(long ticket, int at, int length) {
            if (length == 0) {
                target.cancel(ticket, step);
            } else {
                entry.wrap(changes, at + ENTRY, length);
                target.add(ticket, entry, changes.getLong(at + DUE));
            }
        }
    }
}
