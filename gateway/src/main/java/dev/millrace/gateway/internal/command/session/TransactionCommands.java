package dev.millrace.gateway.internal.command.session;

import dev.millrace.Name;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.dispatch.Transaction;
import dev.millrace.gateway.internal.request.Refusal;

/** MULTI, EXEC, DISCARD, WATCH and UNWATCH. */
public final class TransactionCommands {
    private static final int MOST_WATCHED = 1 << 16;

    private TransactionCommands() {}

    public static void multi(Call call) {
        if (call.client.transaction != null) {
            throw Refusal.err("MULTI calls can not be nested");
        }
        call.client.transaction = new Transaction();
        call.out.ok();
    }

    public static void discard(Call call) {
        if (call.client.transaction == null) {
            throw Refusal.err("DISCARD without MULTI");
        }
        call.shared.dropTransaction(call.client);
        call.out.ok();
    }

    /** The commands themselves run once this has returned. */
    public static void exec(Call call) {
        Transaction transaction = call.client.transaction;
        if (transaction == null) {
            throw Refusal.err("EXEC without MULTI");
        }
        boolean isSpoilt = isSpoilt(call);
        call.shared.dropTransaction(call.client);
        if (transaction.isDoomed()) {
            throw new Refusal("EXECABORT Transaction discarded because of previous errors.");
        }
        if (isSpoilt) {
            call.out.nilArray();
        } else {
            transaction.beginReply(call.out);
            call.client.running = transaction;
        }
    }

    public static void watch(Call call) {
        if (call.client.transaction != null) {
            throw Refusal.err("WATCH inside MULTI is not allowed");
        }
        if (call.client.watched.size() + call.args.size() > MOST_WATCHED) {
            throw Refusal.err("a connection can watch 65,535 keys. Use UNWATCH.");
        }
        call.keys().forEach(key -> call.shared.watches.add(call.client, key, exists(call, key)));
        call.out.ok();
    }

    public static void unwatch(Call call) {
        call.shared.watches.clear(call.client);
        call.out.ok();
    }

    private static boolean exists(Call call, Name key) {
        return call.store.findStream(key).isPresent()
                || (call.shared.canReadValues() && call.store.values().get(key).isPresent());
    }

    private static boolean isSpoilt(Call exec) {
        return exec.client.watchedKeyChanged
                || exec.client.watched.entrySet().stream()
                        .anyMatch(key -> key.getValue() && !exists(exec, key.getKey()));
    }
}
