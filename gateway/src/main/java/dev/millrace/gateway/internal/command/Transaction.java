package dev.millrace.gateway.internal.command;

import dev.millrace.gateway.internal.resp.RequestDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** MULTI, EXEC and DISCARD, and the commands queued between them. */
final class Transaction {
    private static final Set<String> NEVER_QUEUED = Set.of("multi", "exec", "discard", "quit");
    private static final int CALL_OVERHEAD_BYTES = 96;

    private final List<Call> queued = new ArrayList<>();
    private long bytes;
    private boolean doomed;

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
        call.out.ok();
    }

    static void exec(Call call) {
        Transaction transaction = call.client.transaction;
        if (transaction == null) {
            throw Refusal.err("EXEC without MULTI");
        }
        if (call.dispatcher.writerWaits.parks(call, transaction.queued)) {
            return;
        }
        call.client.transaction = null;
        if (transaction.doomed) {
            throw new Refusal("EXECABORT Transaction discarded because of previous errors.");
        }
        transaction.run(call);
    }

    private void run(Call exec) {
        int mark = exec.out.size();
        exec.out.array(queued.size());
        exec.client.runningTransaction = true;
        try {
            TransactionTime.standStill(() -> queued.forEach(exec.dispatcher::run));
        } finally {
            exec.client.runningTransaction = false;
            exec.client.stalledWriters.clear();
        }
        if (exec.client.unanswered != null) {
            exec.out.rewind(mark);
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
