package dev.millrace.internal.append;

import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneWriter;
import dev.millrace.internal.append.lane.RelayRefusal;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.append.request.RisingId;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.threads.Patience;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Appends through whichever process holds the writer role, by way of a borrowed lane. Thread-safe. */
public final class Relay {
    private static final long BORROW_EVERY_NS = TimeUnit.MILLISECONDS.toNanos(2);

    private final Inlet inlet;
    private final StreamLog log;
    private final SharedWriter shared;

    private final Deque<LaneWriter> spare = new ArrayDeque<>();

    public Relay(Inlet inlet, SharedWriter shared) {
        this.inlet = inlet;
        this.log = inlet.log();
        this.shared = shared;
    }

    public Appended append(Fields fields, AppendRequest request) {
        LaneWriter writer = takeLane();
        try {
            long ordinal = writer.send(fields, request.within(log.store().journal()));
            await(writer.lane(), writer.lastAccepted());
            return outcomeOf(writer.lane(), ordinal, fields);
        } finally {
            synchronized (spare) {
                spare.push(writer);
            }
        }
    }

    /** Frees the lanes that are not in use, for other processes to borrow. */
    public void closeSpare() {
        synchronized (spare) {
            spare.forEach(LaneWriter::closeAsOwner);
            spare.clear();
        }
    }

    private LaneWriter takeLane() {
        synchronized (spare) {
            if (!spare.isEmpty()) {
                return spare.pop();
            }
        }
        while (true) {
            for (long serial : inlet.lanes().relays()) {
                try (Lane lane = inlet.lanes().pin(serial)) {
                    RoleLock.Held role =
                            lane == null ? null : lane.log().writerRole().tryTake(false);
                    if (lane != null && role != null) {
                        return LaneWriter.open(log, inlet.owner(), lane, role, null);
                    }
                }
            }
            inlet.addRelayLane();
        }
    }

    private void await(Lane lane, long number) {
        Duration timeout = log.store().options().lockTimeout();
        try {
            shared.prompt();
            if (awaitAnswer(lane, number, new Patience(timeout)::await)) {
                return;
            }
            throw log.writerRole()
                    .held(
                            "It has not drained in %d ms, so nothing was appended. It is paused, has a batch or a large entry open, or drains only when asked or polled. Let it go on, or close it."
                                    .formatted(timeout.toMillis()));
        } catch (RuntimeException e) {
            if (lane.decide(number, true) || log.isDeleted()) {
                throw e;
            }
        }
        // The writer has taken the entry, so only its answer can say what became of it.
        if (!awaitAnswer(lane, number, new Patience(timeout)::awaitUninterruptibly)) {
            throw new MillraceException(
                    Reason.OUTCOME_UNKNOWN,
                    log.writerRole().describeHolder()
                            + " It stalled while appending this entry, which may yet appear. Look before you resend.");
        }
    }

    private boolean awaitAnswer(Lane lane, long number, BooleanSupplier keepWaiting) {
        long triedAtNs = System.nanoTime();
        while (lane.sequenced() < number) {
            log.requireNotDeleted();
            // The holder may have died or left.
            if (System.nanoTime() - triedAtNs > BORROW_EVERY_NS && !log.store().isClosed()) {
                shared.tryDrain();
                triedAtNs = System.nanoTime();
            }
            if (!keepWaiting.getAsBoolean()) {
                return lane.sequenced() >= number;
            }
        }
        return true;
    }

    private Appended outcomeOf(Lane lane, long ordinal, Fields fields) {
        long outcome = lane.receiptOutcome(ordinal);
        if (outcome > 0) {
            return new Appended(lane.receiptId(ordinal), outcome == Lane.REPEATED);
        }
        throw switch (RelayRefusal.ofOutcome(outcome)) {
            case ID_TOO_SMALL -> RisingId.tooSmall(log.description(), lane.receiptId(ordinal));
            case IDS_EXHAUSTED -> RisingId.exhausted(log.description());
            case FULL ->
                log.store()
                        .space()
                        .full(Segment.capacityFor(IntStream.range(0, fields.size())
                                .mapToLong(i -> fields.name(i).length + fields.value(i).length)
                                .sum()));
            case WITHDRAWN -> log.writerRole().held("The entry was withdrawn. Send it again.");
            case BACK_PRESSURED -> {
                Backlog backlog = inlet.newBacklog(false);
                backlog.largest(log.lastOrdinal());
                yield BacklogLimit.refusal(log, backlog);
            }
        };
    }
}
