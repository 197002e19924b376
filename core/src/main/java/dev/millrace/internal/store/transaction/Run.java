package dev.millrace.internal.store.transaction;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.StreamStore;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.intent.Intents;
import dev.millrace.internal.intent.Journal;
import java.util.EnumSet;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Takes the open transaction through its steps, for the holder of the lock: its owner, or a survivor. */
final class Run {

    // These say nothing of the step, which must be made later.
    private static final Set<Reason> SETBACKS = EnumSet.of(
            Reason.FULL, Reason.ROLE_HELD, Reason.OUTCOME_UNKNOWN, Reason.INTERRUPTED, Reason.IO, Reason.NEWER_FORMAT);

    private final Keys keys;
    private final Journal journal;
    private final NavigableMap<Long, byte[]> steps;
    private long settled;
    private long ticket;
    private long prepared;

    /** {@code settled} and {@code ticket} are those of the last SETTLED record among the steps' own, or 0. */
    Run(Keys keys, NavigableMap<Long, byte[]> steps, long settled, long ticket) {
        this.keys = keys;
        this.journal = keys.context().journal();
        this.steps = steps;
        this.settled = settled;
        this.ticket = ticket;
        // If it is a SYNCED step that was cut short, this record was written for it.
        this.prepared = ticket > 0 ? settled + 1 : 0;
    }

    /** Whether the transaction cannot go on now. Any other failure is the step's own. */
    boolean isSetback(Throwable failure) {
        return failure instanceof Error
                || keys.context().isClosed()
                || (failure instanceof MillraceException refusal && SETBACKS.contains(refusal.reason()));
    }

    /** Has {@code work} make a step. It throws what that does, and the step then counts as made, unless it is a setback. */
    void apply(long number, BooleanSupplier work) {
        Step step = Step.of(Objects.requireNonNull(steps.get(number)));
        if (step.kind().guard == Step.Guard.SYNCED && prepared != number) {
            // One more, so that 0 can mean a record that was not written for this step.
            settle(number - 1, 1 + (step.kind() == Step.Kind.SCHEDULE ? keys.lastTicket(step.key()) : 0));
            prepared = number;
        }
        boolean made = false;
        journal.setStepOfThread(number);

        try {
            made = keys.context().space().draining(work::getAsBoolean);
        } catch (RuntimeException failure) {
            made = !isSetback(failure);
            throw failure;
        } finally {

            journal.setStepOfThread(0);
            if (made) {
                finish(step, number);
            }
        }
    }

    private void finish(Step step, long number) {
        if (step.kind().guard == Step.Guard.SYNCED) {
            settle(number, 0);
        } else if (step.kind() != Step.Kind.PASS && step.kind() != Step.Kind.SET && !tookEffect(step, number)) {
            // Or a recovery could make it after all, on what the key has become since.
            journal.write(Intents.Kind.VOID, number, new byte[0]);
        }
        journal.setApplied(number);
    }

    private boolean tookEffect(Step step, long number) {
        try {
            return keys.with(step.key(), stream -> {
                        if (step.kind() == Step.Kind.TRIM) {
                            Keys.wordsOf(stream).raiseEdited(number);
                        }
                        return step.kind() != Step.Kind.APPEND
                                || Keys.wordsOf(stream).appended() >= number;
                    })
                    .orElseGet(() -> step.kind() == Step.Kind.EXPIRE);
        } catch (DamagedStoreException asTheStepWasTold) {
            return false;
        }
    }

    private void settle(long upTo, long nextTicket) {
        keys.sync(Step.keysOf(
                steps.subMap(Math.min(settled, upTo), false, upTo, true).values()));
        journal.write(
                Intents.Kind.SETTLED, upTo, new PacketWriter().put(nextTicket).toBytes());
        journal.flush();
        settled = upTo;
        ticket = nextTicket;
    }

    /** Makes the steps that are left. It throws only at a setback. */
    void redo(StreamStore store) {
        Redo redo = new Redo(store, keys);
        steps.tailMap(Math.max(settled, journal.applied()), false).forEach((number, step) -> {
            try {
                apply(number, () -> {
                    redo.make(Step.of(step), number, ticket - 1);
                    return true;
                });
            } catch (DamagedStoreException damage) {
                keys.context().options().errorHandler().onError(damage);
            } catch (RuntimeException failure) {
                if (isSetback(failure)) {
                    throw failure;
                }
            }
        });
    }
}
