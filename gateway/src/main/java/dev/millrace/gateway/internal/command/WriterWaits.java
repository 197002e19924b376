package dev.millrace.gateway.internal.command;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Appends to streams whose writer is another process, and XSETID. Each waits for that writer, for seconds if it has
 * stalled, so it runs on a worker and holds up only its own client.
 *
 * <p>Such an append must not land inside a transaction. So an EXEC that names the stream is parked until those in
 * flight have ended, and later ones are parked behind it.
 */
final class WriterWaits {
    // Each borrows a lane of the stream, and lanes stay on disk.
    private static final int MOST_THREADS_PER_STREAM = 8;

    private static final class InFlight {
        int appends;
        final List<Call> parked = new ArrayList<>();
    }

    private final @Nullable Workers workers;
    private final Map<Name, InFlight> byKey = new HashMap<>();

    WriterWaits(@Nullable Workers workers) {
        this.workers = workers;
    }

    /** The part of a command that may wait for the writer of the stream at index 1. */
    interface Wait {
        /** Returns the rest of the command, to be run on the dispatcher's thread. */
        Consumer<Call> run();
    }

    void start(Call call, Wait wait) {
        Workers threads = workers;
        Name key = call.args.name(1);
        if (call.client.runningTransaction) {
            waitInTransaction(call, key, wait);
            return;
        }
        if (threads == null) {
            wait.run().accept(call);
            return;
        }
        InFlight inFlight = byKey.computeIfAbsent(key, unused -> new InFlight());
        call.client.waiting = true;
        if (!inFlight.parked.isEmpty() || inFlight.appends == MOST_THREADS_PER_STREAM) {
            inFlight.parked.add(call);
            return;
        }
        inFlight.appends++;
        threads.pool().execute(() -> {
            Consumer<Call> outcome = outcomeOf(call.command, wait);
            threads.home().execute(() -> {
                carryOn(call, outcome);
                if (--inFlight.appends == 0) {
                    byKey.remove(key);
                    inFlight.parked.forEach(WriterWaits::retry);
                }
            });
        });
    }

    /** Everyone waits for a transaction, so it gives a stalled writer only one time-out. */
    private static void waitInTransaction(Call call, Name key, Wait wait) {
        MillraceException earlier = call.client.stalledWriters.get(key);
        if (earlier != null) {
            throw earlier;
        }
        try {
            wait.run().accept(call);
        } catch (MillraceException failure) {
            if (failure instanceof RoleHeldException
                    || failure.reason() == MillraceException.Reason.UNAVAILABLE
                    || failure.reason() == MillraceException.Reason.OUTCOME_UNKNOWN) {
                call.client.stalledWriters.put(key, failure);
            }
            throw failure;
        }
    }

    /** Parks {@code exec}, to be run again, if any word of {@code queued} names a stream with appends in flight. */
    boolean parks(Call exec, List<Call> queued) {
        if (byKey.isEmpty()) {
            return false;
        }
        Optional<InFlight> busy = queued.stream()
                .flatMap(call -> call.args.from(1).stream())
                .map(word -> byKey.get(Name.of(word)))
                .filter(Objects::nonNull)
                .findFirst();
        busy.ifPresent(inFlight -> {
            exec.client.waiting = true;
            inFlight.parked.add(exec);
        });
        return busy.isPresent();
    }

    private static Consumer<Call> outcomeOf(Command command, Wait wait) {
        try {
            return wait.run();
        } catch (Refusal refusal) {
            return failing(refusal);
        } catch (MillraceException failure) {
            return failure.reason() == MillraceException.Reason.DELETED
                    ? Objects.requireNonNull(command.handler())
                    : failing(failure);
        } catch (RuntimeException | Error failure) {
            return failing(new MillraceException(
                    MillraceException.Reason.OUTCOME_UNKNOWN, "An append failed unexpectedly.", failure));
        }
    }

    private static Consumer<Call> failing(RuntimeException failure) {
        return call -> {
            throw failure;
        };
    }

    private static void retry(Call call) {
        if (!call.client.closing) {
            carryOn(call, Objects.requireNonNull(call.command.handler()));
        }
    }

    private static void carryOn(Call call, Consumer<Call> step) {
        call.client.waiting = false;
        call.out.beginReply();
        call.dispatcher.guard(call, step);
        call.dispatcher.waiters.serveSignalled();
        if (!call.client.waiting) {
            call.client.resume();
        }
    }
}
