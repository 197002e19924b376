package dev.millrace.gateway.internal.dispatch;

import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.request.Request;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes the commands of all of one gateway's clients, one at a time, which is what isolates a transaction. */
public final class Dispatcher {
    private static final int ENOUGH_PIPELINE_BYTES = 1 << 20;

    public final Shared shared;

    private final Runner runner;

    /** {@code handlers} are by the command's name. */
    public Dispatcher(Shared shared, Map<String, Consumer<Call>> handlers) {
        this.shared = shared;
        this.runner = new Runner(shared, handlers);
    }

    /** Refuses the command, queues it in the client's transaction or pipeline, or starts it. */
    public void dispatch(Client client, List<byte[]> words) {
        Args args = new Args(words);
        Command command = shared.commands.find(args);
        if (shared.clustered
                && (joinsPipeline(client, command, args) || waitsForPipeline(client, () -> dispatch(client, words)))) {
            return;
        }
        client.out().beginReply();
        if (client.user == null && !client.trusted && !shared.logins.users().hasPasswords()) {
            Log.warn("Refused the client at %s. %s".formatted(client.address, client.objection), null);
            refuseAndClose(client, "DENIED " + client.objection);
            return;
        }
        if (command == null || (command.name().equals("get") && isHttp(args))) {
            if (isHttp(args)) {
                client.closing = true;
            } else {
                reject(client, null, shared.commands.unknown(args));
            }
            return;
        }
        client.lastCommand = command.name();
        Request request = new Request(command, args);
        Refusal refusal = command.accepts(args.size()) ? client.refusalOf(request) : Refusal.arity(command.name());
        if (refusal != null) {
            reject(client, command, refusal);
        } else if (client.transaction != null && Transaction.queues(command)) {
            queue(client, client.transaction, request);
        } else {
            runner.startOrPark(client, request);
        }
    }

    private boolean joinsPipeline(Client client, @Nullable Command command, Args args) {
        if (command == null
                || !command.name().equals("xadd")
                || !command.accepts(args.size())
                || client.transaction != null) {
            return false;
        }
        Request request = new Request(command, args);
        if (client.refusalOf(request) != null) {
            return false;
        }
        client.lastCommand = command.name();
        Transaction pipeline = Objects.requireNonNullElseGet(client.pipeline, Transaction::new);
        pipeline.add(request);
        client.pipeline = pipeline;
        if (pipeline.bytes() > ENOUGH_PIPELINE_BYTES) {
            startPipeline(client);
        }
        return true;
    }

    private boolean waitsForPipeline(Client client, Runnable next) {
        if (client.pipeline == null) {
            return false;
        }
        client.afterPipeline = next;
        startPipeline(client);
        return true;
    }

    /** Once no more commands have arrived: sends the XADDs that have been gathered to the cluster, as one command. */
    public void startPipeline(Client client) {
        Transaction pipeline = client.pipeline;
        if (pipeline != null && !client.waiting) {
            client.out().beginReply();
            runner.startOrPark(client, pipeline.queued.get(0));
        }
    }

    /** Dispatches what has waited for a pipeline to end, and says whether anything had. */
    public boolean resumes(Client client) {
        Runnable next = client.afterPipeline;
        client.afterPipeline = null;
        if (next != null) {
            next.run();
        }
        return next != null;
    }

    /** Answers a request that could not be decoded, and ends the connection. */
    public void refuseAndClose(Client client, String error) {
        if (!waitsForPipeline(client, () -> refuseAndClose(client, error))) {
            shared.outcomes.refuse(client, new Refusal(error));
            client.closing = true;
        }
    }

    /** A web page can make a browser post commands to a loopback port. Its first line or its Host header gives it away. */
    private static boolean isHttp(Args args) {
        String first = args.word(0);
        return first.equals("post")
                || first.startsWith("host:")
                || (args.size() == 3 && args.word(2).startsWith("http/"));
    }

    private void queue(Client client, Transaction transaction, Request request) {
        transaction.add(request);
        int limit = shared.options.maxRequestBytes();
        if (transaction.bytes() > limit) {
            reject(
                    client,
                    request.command(),
                    Refusal.err("the transaction is over the limit of " + limit + " bytes. Split it up."));
        } else {
            client.out().status("QUEUED");
        }
    }

    /** Refuses a command before it runs, which also dooms an open transaction. */
    private void reject(Client client, @Nullable Command command, Refusal refusal) {
        if (command != null) {
            shared.statistics.of(command).rejected++;
        }
        if (command != null && command.isExec()) {
            shared.dropTransaction(client);
            shared.outcomes.refuse(client, Refusal.abort(refusal));
            return;
        }
        if (client.transaction != null) {
            client.transaction.doom();
        }
        shared.outcomes.refuse(client, refusal);
    }
}
