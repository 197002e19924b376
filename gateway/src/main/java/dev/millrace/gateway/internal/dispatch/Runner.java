package dev.millrace.gateway.internal.dispatch;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.gateway.internal.request.Request;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Runs commands and transactions to their end. One that waits for the disk, a cluster or another process goes to a worker, so that it holds up
 * only its own client and those that name the same keys.
 */
final class Runner {
    private final Shared shared;
    private final Map<String, Consumer<Call>> handlers;

    Runner(Shared shared, Map<String, Consumer<Call>> handlers) {
        this.shared = shared;
        this.handlers = handlers;
    }

    void startOrPark(Client client, Request request) {
        if (!shared.holds.parks(client, request, false)) {
            start(client, request);
        }
    }

    private void startParked(Client client, Request request, boolean mayParkAgain) {
        client.waiting = false;
        if (!client.closing && !(mayParkAgain && shared.holds.parks(client, request, true))) {
            client.out().beginReply();
            start(client, request);
        }
        client.takeTurn();
    }

    private void start(Client client, Request request) {
        run(client, request);
        if (client.running != null) {
            runTransaction(client, client.running, () -> {});
        }
        shared.waiters.serveSignalled();
    }

    private void run(Client client, Request request) {
        Call call = new Call(shared, client, request, handlers);
        client.activeAtNs = call.startedAtNs;
        Transaction pipeline = client.pipeline;
        step(
                call,
                pipeline == null
                        ? call::handle
                        : () -> call.startPipeline(pipeline, () -> Recording.recordPipeline(call, pipeline)));
    }

    private void step(Call call, Runnable step) {
        call.detour = null;
        shared.outcomes.guard(call.client, call.command, step);
        if (call.detour != null) {
            take(call, call.detour);
        } else {
            long elapsedNs = System.nanoTime() - call.startedAtNs;
            shared.statistics.called(call.command, elapsedNs);
            shared.slowLog.note(call.client, call.request, elapsedNs, shared.config);
        }
    }

    private void take(Call call, Call.Detour detour) {
        Workers workers = Objects.requireNonNull(shared.workers);
        Transaction transaction = call.client.running;
        Set<Name> held = transaction == null ? detour.keys() : Set.of();
        Executor away = detour.delayNs() > 0
                ? CompletableFuture.delayedExecutor(detour.delayNs(), TimeUnit.NANOSECONDS, workers.home())
                : workers.pool();
        Runnable work = () -> {
            Runnable rest = transaction == null
                    ? outcomeOf(detour.work())
                    : transaction.time.standStill(() -> outcomeOf(detour.work()));
            workers.home().execute(() -> {
                carryOn(call, rest);
                release(held, detour.owns());
            });
        };
        shared.holds.hold(held, detour.owns());
        call.client.waiting = true;
        away.execute(work);
    }

    private static Runnable outcomeOf(Supplier<Runnable> work) {
        try {
            return work.get();
        } catch (RuntimeException failure) {
            return () -> {
                throw failure;
            };
        } catch (Error failure) {
            Log.warn("A command failed unexpectedly.", failure);
            return () -> {
                throw new MillraceException(
                        MillraceException.Reason.OUTCOME_UNKNOWN, "A command failed unexpectedly.", failure);
            };
        }
    }

    /** Goes on with a command after its detour, and then with its transaction. */
    private void carryOn(Call call, Runnable rest) {
        Client client = call.client;
        client.waiting = false;
        if (client.running == null) {
            call.out.beginReply();
            step(call, rest);
            if (client.running != null) {
                runTransaction(client, client.running, () -> {});
            }
        } else {
            runTransaction(client, client.running, () -> step(call, rest));
        }
        shared.waiters.serveSignalled();
        client.takeTurn();
    }

    /** Runs {@code first}, and then the commands that are left, until one has to wait. From then on it owns all its keys. */
    private void runTransaction(Client client, Transaction transaction, Runnable first) {
        boolean isSuspended = false;
        try {
            isSuspended = transaction.time.standStill(() -> {
                first.run();
                while (!client.waiting && transaction.next < transaction.size()) {
                    run(client, transaction.queued.get(transaction.next++));
                }
                return client.waiting;
            });
        } finally {
            if (!isSuspended) {
                end(client, transaction);
            }
        }
        if (isSuspended && transaction.heldKeys == null) {
            transaction.heldKeys = client.keysOf(transaction);
            shared.holds.hold(transaction.heldKeys, true);
        }
    }

    private void end(Client client, Transaction transaction) {
        client.running = null;
        client.stalled.clear();
        Workers workers = shared.clustered ? shared.workers : null;
        try {
            if (workers == null) {
                Recording.end(shared, transaction);
            }
        } catch (MillraceException failure) {
            client.unanswered = failure;
        }
        if (client.unanswered != null) {
            client.out().rewind(transaction.replyMark);
        }
        Set<Name> held = transaction.heldKeys;
        if (workers != null) {
            // A cluster can take a commit to free the keys, which the reply need not wait for.
            workers.pool().execute(() -> {
                RuntimeException unused = Outcomes.failureOf(() -> Recording.end(shared, transaction));
                if (held != null) {
                    workers.home().execute(() -> release(held, true));
                }
            });
        } else if (held != null) {
            release(held, true);
        }
    }

    private void release(Set<Name> keys, boolean owned) {
        shared.holds.release(keys, owned, shared.waiters::servePutOff, this::startParked);
    }
}
