package dev.millrace.gateway.internal.command;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Runs the commands that wait for the disk, a cluster or another process on workers, so that each holds up only its own client and those that
 * name the same keys. Those are parked, and start in order once the keys are free.
 *
 * <pre>
 * a key is   while                                                   and parks
 * shared     appends or acknowledgements to it are on workers        an EXEC, which then owns it
 * owned      any other command, or a transaction, is waiting for it  every command
 * </pre>
 */
final class Waits {
    /** FLUSHALL owns it, and every EXEC waits for it. */
    static final Name FLUSHING = Name.of("millrace.flushing");

    // Each borrows a lane of the stream, and lanes stay on disk. In a cluster they share a commit instead.
    private static final int MOST_SHARING = 8;
    private static final int MOST_SHARING_IN_CLUSTER = 64;

    private static final class Hold {
        final Deque<Call> parked = new ArrayDeque<>();
        int sharing;
        int owning;
    }

    private final Workers workers;
    private final int mostSharing;
    private final Map<Name, Hold> byKey = new HashMap<>();
    private final Map<Call, Set<Name>> draining = new LinkedHashMap<>();

    Waits(Workers workers, boolean clustered) {
        this.workers = workers;
        this.mostSharing = clustered ? MOST_SHARING_IN_CLUSTER : MOST_SHARING;
    }

    /** Whether the call has been parked, to be started again later. One that {@code hasWaited} need not queue again. */
    boolean parks(Call call, boolean hasWaited) {
        if (byKey.isEmpty()) {
            return false;
        }
        boolean isExec = Transaction.isExec(call.command);
        Set<Name> keys = KeyCommands.isFlush(call.command) ? byKey.keySet() : call.keys();
        for (Name key :
                isExec ? Stream.concat(keys.stream(), Stream.of(FLUSHING)).toList() : keys) {
            Hold hold = byKey.get(key);
            if (hold != null && (blocks(hold, call) || (!hasWaited && !hold.parked.isEmpty() && changes(call)))) {
                call.client.waiting = true;
                hold.parked.add(call);
                return true;
            }
        }
        if (isExec && isAnyShared(keys)) {
            // It owns them meanwhile, or busy keys might never all be free at once.
            hold(keys, true);
            draining.put(call, keys);
            call.client.waiting = true;
        }
        return call.client.waiting;
    }

    private boolean isAnyShared(Set<Name> keys) {
        return keys.stream().map(byKey::get).anyMatch(hold -> hold != null && hold.sharing > 0);
    }

    private static boolean changes(Call call) {
        return call.command.writes() || Transaction.isExec(call.command);
    }

    private boolean blocks(Hold hold, Call call) {
        return hold.owning > 0 || (call.command.writes() && hold.sharing >= mostSharing);
    }

    boolean isAnyOwned(Set<Name> keys) {
        return !byKey.isEmpty() && keys.stream().map(byKey::get).anyMatch(hold -> hold != null && hold.owning > 0);
    }

    void hold(Set<Name> keys, boolean owns) {
        for (Name key : keys) {
            Hold hold = byKey.computeIfAbsent(key, absent -> new Hold());
            hold.owning += owns ? 1 : 0;
            hold.sharing += owns ? 0 : 1;
        }
    }

    void release(Dispatcher dispatcher, Set<Name> keys, boolean owned) {
        List<Hold> holds =
                keys.stream().map(byKey::get).map(Objects::requireNonNull).toList();
        holds.forEach(hold -> {
            hold.owning -= owned ? 1 : 0;
            hold.sharing -= owned ? 0 : 1;
        });
        for (Call exec : List.copyOf(draining.keySet())) {
            Set<Name> its = draining.get(exec);
            if (its != null && !isAnyShared(its)) {
                draining.remove(exec);
                dispatcher.startParked(exec, false);
                release(dispatcher, its, true);
            }
        }
        dispatcher.waiters.servePutOff();
        for (Hold hold : holds) {
            while (!hold.parked.isEmpty() && !blocks(hold, hold.parked.element())) {
                dispatcher.startParked(hold.parked.remove(), true);
            }
        }
        keys.forEach(key -> byKey.computeIfPresent(
                key, (same, hold) -> hold.owning + hold.sharing == 0 && hold.parked.isEmpty() ? null : hold));
    }

    /** Runs {@code work} on a worker, and then the step that it returns on the dispatcher's thread. */
    void start(Call call, Set<Name> keys, boolean owns, Supplier<Consumer<Call>> work) {
        Transaction transaction = call.client.running;
        Set<Name> held = transaction == null ? keys : Set.of();
        hold(held, owns);
        call.suspend();
        workers.pool().execute(() -> {
            Consumer<Call> rest = transaction == null ? outcomeOf(work) : transaction.atItsTime(() -> outcomeOf(work));
            workers.home().execute(() -> {
                call.dispatcher.carryOn(call, rest);
                release(call.dispatcher, held, owns);
            });
        });
    }

    /** Runs {@code rest} on the dispatcher's thread after a delay. */
    void delay(Call call, long delayNs, Consumer<Call> rest) {
        call.suspend();
        CompletableFuture.delayedExecutor(delayNs, TimeUnit.NANOSECONDS, workers.home())
                .execute(() -> call.dispatcher.carryOn(call, rest));
    }

    private static Consumer<Call> outcomeOf(Supplier<Consumer<Call>> work) {
        try {
            return work.get();
        } catch (RuntimeException failure) {
            return call -> {
                throw failure;
            };
        } catch (Error failure) {
            Log.warn("A command failed unexpectedly.", failure);
            return call -> {
                throw new MillraceException(
                        MillraceException.Reason.OUTCOME_UNKNOWN, "A command failed unexpectedly.", failure);
            };
        }
    }
}
