package dev.millrace.gateway.internal.command;

import dev.millrace.Name;
import dev.millrace.gateway.internal.resp.RequestDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** MULTI, EXEC and DISCARD, and the commands queued between them. */
final class Transaction {
    private static final Set<String> NEVER_QUEUED = Set.of("multi", "exec", "discard", "quit", "reset", "watch");
    private static final int CALL_OVERHEAD_BYTES = 96;

    private final List<Call> queued = new ArrayList<>();
    private long bytes;
    private boolean doomed;
    private final TransactionTime time = new TransactionTime();
    private int next;
    private int replyMark;
    // Only once it has had to wait.
    private @Nullable Set<Name> heldKeys;

    static boolean queues(Command command) {
        return !NEVER_QUEUED.contains(command.name());
    }

    static boolean isExec(Command command) {
        return command.name().equals("exec");
    }

    static void multi(Call call) {
        if (call.client.transaction != null) {
            throw Refusal.err("MULTI calls can not be nested");
        }
        call.client.transaction = new Transaction();
        call.out.ok();
    }

    static void discard(Call call) {
        if (call.client.transaction == null) {
            throw Refusal.err("DISCARD without MULTI");
        }
        call.client.transaction = null;
        call.dispatcher.watches.clear(call.client);
        call.out.ok();
    }

    static void exec(Call call) {
        Transaction transaction = call.client.transaction;
        if (transaction == null) {
            throw Refusal.err("EXEC without MULTI");
        }
        boolean isSpoilt = Watches.isSpoilt(call);
        call.client.transaction = null;
        call.dispatcher.watches.clear(call.client);
        if (transaction.doomed) {
            throw new Refusal("EXECABORT Transaction discarded because of previous errors.");
        }
        if (isSpoilt) {
            call.out.nilArray();
            return;
        }
        transaction.replyMark = call.out.size();
        call.out.array(transaction.queued.size());
        call.client.running = transaction;
        transaction.carryOn(call, () -> {});
    }

    Set<Name> keys(Client client) {
        return Stream.concat(client.watched.keySet().stream(), queued.stream().flatMap(call -> call.keys().stream()))
                .collect(Collectors.toSet());
    }

    <T> T atItsTime(Supplier<T> work) {
        return time.standStill(work);
    }

    /** Runs {@code first}, and then the commands that are left, until one has to wait. From then on it owns all its keys. */
    void carryOn(Call latest, Runnable first) {
        Client client = latest.client;
        boolean isSuspended = false;
        try {
            isSuspended = atItsTime(() -> {
                first.run();
                while (!client.waiting && next < queued.size()) {
                    latest.dispatcher.run(queued.get(next++));
                }
                return client.waiting;
            });
        } finally {
            if (!isSuspended) {
                end(latest.dispatcher, client);
            }
        }
        if (isSuspended && heldKeys == null) {
            heldKeys = keys(client);
            Objects.requireNonNull(latest.dispatcher.waits).hold(heldKeys, true);
        }
    }

    private void end(Dispatcher dispatcher, Client client) {
        client.running = null;
        client.stalled.clear();
        if (client.unanswered != null) {
            client.out().rewind(replyMark);
        }
        if (heldKeys != null) {
            Objects.requireNonNull(dispatcher.waits).release(dispatcher, heldKeys, true);
        }
    }

    void add(Call call) {
        if (!doomed) {
            queued.add(call);
            bytes += RequestDecoder.sizeOf(call.args.from(0)) + CALL_OVERHEAD_BYTES;
        }
        int limit = call.dispatcher.options.maxRequestBytes();
        if (bytes > limit) {
            Refusal refusal = Refusal.err("the transaction is over the limit of " + limit + " bytes. Split it up.");
            call.dispatcher.reject(call.client, call.command, refusal);
        } else {
            call.out.status("QUEUED");
        }
    }

    void doomIfRefused() {
        if (queued.stream().anyMatch(call -> Permissions.refusalOf(call.client, call.command, call.args) != null)) {
            doom();
        }
    }

    void doom() {
        doomed = true;
        queued.clear();
        bytes = 0;
    }

    int size() {
        return queued.size();
    }

    long bytes() {
        return bytes;
    }
}
