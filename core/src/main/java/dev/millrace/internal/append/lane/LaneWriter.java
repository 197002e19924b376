package dev.millrace.internal.append.lane;

import dev.millrace.Acceptance;
import dev.millrace.EntryBuilder;
import dev.millrace.Fields;
import dev.millrace.Holdback;
import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.write.Appender;
import dev.millrace.internal.log.write.BatchCalls;
import dev.millrace.internal.log.write.LogTail;
import dev.millrace.internal.log.write.OpenEntry;
import dev.millrace.internal.log.write.StepEntries;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.threads.Waiter;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The holder of a lane's writer role: a named producer, or a relay. */
public final class LaneWriter implements StreamProducer, NumberedBatches, Appender.Rules {
    private final Appender appender;
    private final OpenEntry entry;
    private final BatchCalls batches;
    private final LogTail tail;
    private final Lane lane;
    private final RefCounted pin;
    private final StreamLog stream;
    private final @Nullable Resting earlier;
    // After a power loss or a rest, the stream can hold more than the lane does.
    private final long sequencedAtOpen;
    private @Nullable StepEntries step;
    private long number;
    private long admittedUpTo;
    private long reportedUpTo;

    private LaneWriter(StreamLog stream, RefCounted pin, Lane lane, RoleLock.Held role, @Nullable Resting earlier) {
        this.appender = new Appender(lane.log(), stream, role, "producer", this);
        this.entry = new OpenEntry(appender);
        this.batches = new BatchCalls(appender, entry);
        this.tail = appender.tail();
        tail.setDraining(lane.numbering().isStage());
        this.lane = lane;
        this.stream = stream;
        this.sequencedAtOpen = lane.reached();
        this.reportedUpTo = lane.drained();
        this.pin = pin;
        this.earlier = earlier;
        pin.retain();
        lane.retain();
    }

    /** Takes over {@code role}, and gives it up if this throws. {@code pin} keeps the stream mapped. {@code earlier}
     * is what is left of this producer's previous lane. */
    public static LaneWriter open(
            StreamLog stream, RefCounted pin, Lane lane, RoleLock.Held role, @Nullable Resting earlier) {
        LaneWriter writer;
        try {
            writer = new LaneWriter(stream, pin, lane, role, earlier);
        } catch (RuntimeException | Error e) {
            role.close();
            throw e;
        }
        stream.store().handles().add(writer.appender);
        return writer;
    }

    public Lane lane() {
        return lane;
    }

    @Override
    public EntryBuilder begin() {
        return begin(lastCommitted() + 1);
    }

    /** As {@link #lastAccepted}, with an open batch. */
    private long lastCommitted() {
        return Math.max(tail.lastSequence(), sequencedAtOpen);
    }

    @Override
    public EntryBuilder begin(long entryNumber) {
        if (entryNumber < 1 || !entry.isPlain()) {
            prepareCarefully(entryNumber);
        }
        return open(entry, entryNumber);
    }

    private void prepareCarefully(long entryNumber) {
        appender.enter();
        try {
            entry.prepare();
            Checks.atLeast("A producer's number", entryNumber, 1);
        } finally {
            appender.pause();
        }
    }

    private EntryBuilder open(OpenEntry prepared, long entryNumber) {
        number = entryNumber;
        if (entryNumber > lastCommitted()) {
            prepared.open(0, entryNumber);
        } else {
            prepared.openRefused(EntryBuilder.DUPLICATE);
        }
        return prepared;
    }

    @Override
    public void beginBatch() {

        batches.begin();
    }

    @Override
    public long commitBatch() {
        batches.commit();
        return lastAccepted();
    }

    @Override
    public void abortBatch() {
        batches.abort();
    }

    @Override
    public boolean hasRoom() {
        return admits(tail.nextOrdinal());
    }

    @Override
    public EntryBuilder beginNumbered(Lane own, long entryNumber) {
        StepEntries output = step();
        output.prepareNext();
        return open(output, entryNumber);
    }

    private StepEntries step() {
        if (step == null) {
            step = new StepEntries(appender);
        }
        return step;
    }

    @Override
    public boolean commitNumbered() {
        return step().publish();
    }

    @Override
    public void abortNumbered() {
        step().abortStep();
    }

    /** Puts a request into a relay, and returns its ordinal there. */
    public long send(Fields fields, AppendRequest request) {
        EntryTags.Builder tags = new EntryTags.Builder();
        request.addIdTo(tags);
        request.addKeyTo(tags);
        begin();
        appender.enter();
        try {
            entry.putTags(tags);
        } finally {
            appender.pause();
        }
        request.putFields(fields, entry).commit();
        return lastOrdinal();
    }

    private long lastOrdinal() {
        return tail.committedOrdinal();
    }

    @Override
    public long plainUpTo() {
        return admittedUpTo;
    }

    @Override
    public boolean admits(long ordinal) {
        // A relay's requests are withdrawn when they time out, so they pile up for no longer than its callers wait.
        if (ordinal > admittedUpTo && !lane.isRelay()) {
            lane.requireNotStopped();
            admittedUpTo = lane.drained() + lane.capacity();
            if (ordinal - lastOrdinal() > lane.capacity()) {
                throw new MillraceException(
                        MillraceException.Reason.TOO_LARGE,
                        "A batch of %s can have %d entries. Split it. A higher laneCapacity holds from its next lane on."
                                .formatted(lane.log().description(), lane.capacity()));
            }
            return ordinal <= admittedUpTo;
        }
        return true;
    }

    @Override
    public long resultOf(long ordinal) {
        return number;
    }

    @Override
    public MillraceException backPressure() {
        Holdback held = stream.upkeep().pastBound();
        if (held != null) {
            return Failures.heldBack(held, stream.description());
        }
        return new MillraceException(
                MillraceException.Reason.BACK_PRESSURED,
                "The lane of %s is full with %d entries. Check that the stream's writer drains, or a sequencer or the node runs, then try again."
                        .formatted(lane.log().description(), lane.capacity()));
    }

    @Override
    public long lastAccepted() {
        return Math.max(tail.committedSequence(), sequencedAtOpen);
    }

    @Override
    public long numbering() {
        return lane.numbering().label();
    }

    @Override
    public Acceptance acceptanceOf(long entryNumber) {
        Checks.atLeast("A producer's number", entryNumber, 1);
        if (entryNumber >= lastAccepted()) {
            return entryNumber == lastAccepted() ? Acceptance.ACCEPTED : Acceptance.NOT_YET;
        }
        appender.enter();
        try (LogCursor cursor = lane.log().borrowCursor()) {
            stream.requireNotDeleted();
            if (cursor.loadStored(new StreamId(0, entryNumber))) {
                return Acceptance.ACCEPTED;
            }
            // Read after that search, since the lane keeps only what lies above it.
            long sequenced = lane.reached();
            return entryNumber > sequenced
                    ? Acceptance.SKIPPED
                    : entryNumber == sequenced
                            ? Acceptance.ACCEPTED
                            : NumberSearch.run(stream, lane.numbering(), entryNumber)
                                    .acceptance();
        } finally {
            appender.pause();
        }
    }

    @Override
    public long lastSequenced() {
        boolean entered = appender.enterUnlessInCall();
        try {
            return lane.reached();
        } finally {
            if (entered) {
                appender.pause();
            }
        }
    }

    @Override
    public int pollReceipts(ReceiptHandler handler, int limit) {
        int count = 0;
        for (; count < limit; count++) {
            long entryNumber;
            long idMillis;
            long idSequence;
            long ordinal = Math.max(reportedUpTo + 1, oldestReceipt());
            appender.enter();
            try {
                stream.requireNotDeleted();
                if (ordinal > lane.drained()) {
                    break;
                }
                entryNumber = lane.receiptNumber(ordinal);
                idMillis = lane.receiptMillis(ordinal);
                idSequence = lane.receiptSequence(ordinal);
            } finally {
                appender.pause();
            }
            // Outside the call, so that the handler may send the next entry.
            handler.onSequenced(entryNumber, idMillis, idSequence);
            reportedUpTo = ordinal;
        }
        return count;
    }

    @Override
    public Optional<StreamId> awaitSequenced(long entryNumber, Duration timeout) {
        return Waiter.await(timeout, () -> receiptOf(entryNumber));
    }

    private Optional<StreamId> receiptOf(long entryNumber) {
        appender.enter();
        try {
            stream.requireNotDeleted();
            if (entryNumber <= lastAccepted() && entryNumber > Math.max(lane.sequenced(), sequencedAtOpen)) {
                lane.requireNotStopped();
                return Optional.empty();
            }
            long lowest = oldestReceipt();
            // The drained ordinal is stored after the number, so it may lag.
            long highest = Math.min(lastOrdinal(), lane.firstOrdinalAbove(lane.sequenced()) - 1);
            while (lowest <= highest) {
                long middle = (lowest + highest) >>> 1;
                long found = lane.receiptNumber(middle);
                if (found == entryNumber) {
                    return Optional.of(lane.receiptId(middle));
                } else if (found < entryNumber) {
                    lowest = middle + 1;
                } else {
                    highest = middle - 1;
                }
            }
            StreamId earlierId = entryNumber > sequencedAtOpen
                            || (earlier == null && lane.numbering().key() == 0)
                    ? null
                    : earlier != null
                                    && entryNumber == earlier.lastNumber()
                                    && !earlier.id().equals(StreamId.MIN)
                            ? earlier.id()
                            : NumberSearch.run(stream, lane.numbering(), entryNumber)
                                    .id();
            if (earlierId != null) {
                return Optional.of(earlierId);
            }
            throw new IllegalArgumentException(
                    "There is no receipt for number %d. Ask for one of the last %d entries that this producer accepted."
                            .formatted(entryNumber, lane.capacity()));
        } finally {
            appender.pause();
        }
    }

    // A receipt is overwritten only for an entry that this producer accepted a whole capacity later.
    private long oldestReceipt() {
        return Math.max(1, lastOrdinal() - lane.capacity() + 1);
    }

    @Override
    public void published() {
        stream.wakeDrainers();
    }

    @Override
    public void closed() {
        entry.discard();
        if (step != null) {
            step.discard();
        }
        lane.close();
        pin.close();
    }

    @Override
    public void close() {
        appender.close();
    }

    /** As {@link #close}, for a caller that holds the lock under which all calls are made. */
    public void closeAsOwner() {
        appender.closeAsOwner();
    }
}
