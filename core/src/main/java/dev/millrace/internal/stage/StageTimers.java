package dev.millrace.internal.stage;

import dev.millrace.EntryBuilder;
import dev.millrace.MillraceException;
import dev.millrace.Stage;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.schedule.Draft;
import dev.millrace.internal.schedule.TimerQueue;
import dev.millrace.internal.threads.Words;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.agrona.BitUtil;
import org.agrona.CloseHelper;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.collections.LongArrayList;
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

    // A change: i64 ticket, i64 its input's identity, i64 due time, i64 length, i64 hash, and a draft's record,
    // which a cancel lacks.
    private static final int INPUT = 8;
    private static final int DUE = 16;
    private static final int LENGTH = 24;
    private static final int HASH = 32;
    private static final int ENTRY = 40;
    private static final long NO_INPUT = 0;

    private final long owner;
    private final Input[] inputs;
    // From a ticket to its input's identity, which stays right if the stage's inputs change.
    private final Long2LongHashMap outstanding = new Long2LongHashMap(NO_INPUT);
    // From a ticket to a hash of it, its input, its due time and its fields. The digest is their sum.
    private final Long2LongHashMap hashes = new Long2LongHashMap(0);
    private final ExpandableArrayBuffer changes = new ExpandableArrayBuffer();
    private final UnsafeBuffer entry = new UnsafeBuffer();
    private final NodeCursor cursor = new NodeCursor();
    private final EntryWindow window = new EntryWindow(cursor, Upkeep.NONE);
    private final long[] label = new long[2];
    private long digest;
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

    /** Whether the step has set or cancelled a timer. */
    boolean hasEdits() {
        return end != 0;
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

    /** After {@link #takeOver}: whether an outstanding timer has yet to be put back after a power loss. */
    boolean isAnyLost() {
        return Arrays.stream(inputs)
                .anyMatch(input -> outstanding.keySet().stream()
                        .anyMatch(ticket ->
                                outstanding.get((long) ticket) == input.identity && input.target.lacks(ticket)));
    }

    /** Stands for the timers that are outstanding. */
    long digest() {
        return digest;
    }

    /**
     * Ends a step after {@link #takeOver}, and makes those of its changes that the queues lack. If it throws, abort the step. A cancel cannot
     * be taken back, so those of a replay that {@code isDoubted} wait for {@link #confirm}.
     */
    public void publish(boolean isDoubted) {
        for (Input input : inputs) {
            input.publish(isDoubted);
        }
        keep();
    }

    /** Makes the cancels that were doubted. */
    void confirm(long inStep) {
        for (Input input : inputs) {
            input.doubted.forEachOrderedLong(ticket -> input.target.cancel(ticket, inStep));
            input.doubted.clear();
            input.target.endStep(inStep);
        }
    }

    /** Ends a step whose changes someone else makes to the queues. */
    public void keep() {
        remove(fired);
        for (int at = 0; at < end; at = after(at)) {
            if (changes.getInt(at + LENGTH) > 0) {
                put(changes.getLong(at), changes.getLong(at + INPUT), changes.getLong(at + HASH));
            } else {
                remove(changes.getLong(at));
            }
        }
        abort();
    }

    private void put(long ticket, long input, long hash) {
        outstanding.put(ticket, input);
        hashes.put(ticket, hash);
        digest += hash;
    }

    private void remove(long ticket) {
        outstanding.remove(ticket);
        digest -= hashes.remove(ticket);
    }

    /** Of its fields as text, since their stored widths depend on earlier entries. It is never 0, which the map cannot hold. */
    private long hashOf(long seed, UnsafeBuffer record) {
        cursor.moveTo(record, 0, 0);
        if (!cursor.load(record.getInt(0))) {
            throw new IllegalStateException("A timer that has just been built cannot be read.");
        }
        long hash = seed;
        for (int index = 0; index < window.fieldCount(); index++) {
            hash = mix(hash, window.name(index));
            hash = mix(hash, window.value(index));
        }
        return hash | 1;
    }

    private static long mix(long seed, DirectBuffer text) {
        long hash = Words.mix(seed, text.capacity());
        for (int at = 0; at < text.capacity(); at++) {
            hash = Words.mix(hash, text.getByte(at));
        }
        return hash;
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
            out.writeLong(hashes.get(ticket));
        }
    }

    public void load(DataInput in) throws IOException {
        reset();
        int count = in.readInt();
        for (int loaded = 0; loaded < count; loaded++) {
            put(in.readLong(), in.readLong(), in.readLong());
        }
    }

    public void reset() {
        abort();
        outstanding.clear();
        hashes.clear();
        digest = 0;
        Arrays.stream(inputs).forEach(input -> input.doubted.clear());
    }

    @Override
    public void close() {
        CloseHelper.closeAll(Arrays.stream(inputs).map(input -> input.target).toList());
    }

    /** One input, and the entry that is being built for it. */
    private final class Input extends Draft {
        final TimerTarget target;
        final long identity;
        final LongArrayList doubted = new LongArrayList();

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
            long hash = hashOf(Words.mix(Words.mix(Words.mix(1, ticket), identity), dueMillis), record);
            int length = TimerQueue.lengthOf(record);
            int at = hold(ticket, identity, length);
            changes.putLong(at + DUE, dueMillis);

            changes.putLong(at + HASH, hash);
            changes.putBytes(at + ENTRY, record, 0, length);
            return ticket;
        }

        void publish(boolean isDoubted) {
            for (int at = 0; at < end; at = after(at)) {
                if (changes.getLong(at + INPUT) == identity) {
                    publish(changes.getLong(at), at, changes.getInt(at + LENGTH), isDoubted);
                }
            }
            target.forget(fired);
            target.endStep(step);
        }

        private void publish(long ticket, int at, int length, boolean isDoubted) {
            if (length == 0 && isDoubted) {
                doubted.addLong(ticket);
            } else if (length == 0) {
                target.cancel(ticket, step);
            } else {
                entry.wrap(changes, at + ENTRY, length);
                target.add(ticket, entry, changes.getLong(at + DUE));
            }
        }
    }
}
