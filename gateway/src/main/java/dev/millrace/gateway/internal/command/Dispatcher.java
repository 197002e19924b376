package dev.millrace.gateway.internal.command;

import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.StreamStore;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs the commands of all of one gateway's clients, one at a time, which is what isolates a transaction. */
public final class Dispatcher {
    private static final int RETRIES_AFTER_DELETION = 3;

    final StreamStore store;
    final GatewayOptions options;
    final Config config = new Config();
    final Statistics statistics = new Statistics();
    final Waiters waiters;
    final WriterWaits writerWaits;
    final Map<Long, Client> clients = new LinkedHashMap<>();
    final long startedAtNs = System.nanoTime();
    int port;
    private long lastClientId;

    /** Without {@code workers}, an append that waits for another process holds up the calling thread. */
    public Dispatcher(StreamStore store, GatewayOptions options, @Nullable Workers workers) {
        this.store = store;
        this.options = options;
        this.waiters = new Waiters(store);
        this.writerWaits = new WriterWaits(workers);
    }

    public void listeningOn(int port) {
        this.port = port;
    }

    public Statistics statistics() {
        return statistics;
    }

    /** {@code onResume} is told when a command that made the client wait has ended. It must not dispatch. */
    public Client connect(String address, String localAddress, Runnable onResume) {
        ReplyWriter out = new ReplyWriter(options.maxReplyBytes());
        Client client = new Client(++lastClientId, address, localAddress, out, onResume);
        client.authenticated = options.password().isEmpty();
        clients.put(client.id, client);
        statistics.connections++;
        return client;
    }

    public void disconnect(Client client) {
        cancelWait(client);
        client.closing = true;
        client.transaction = null;
        clients.remove(client.id);
    }

    public void cancelWait(Client client) {
        waiters.remove(client);
        client.waiting = false;
    }

    public boolean hasWaiters() {
        return !waiters.isEmpty();
    }

    /** Looks for what other processes have done, and for time-outs. */
    public void pollWaiters() {
        waiters.poll();
    }

    public Set<MappedStream> wakingStreams() {
        return waiters.wakingStreams();
    }

    public long nsUntilPoll(Set<MappedStream> waking) {
        return waiters.nsUntilPoll(waking);
    }

    /** Answers a request that could not be decoded, and ends the connection. */
    public void refuseAndClose(Client client, String error) {
        refuse(client, new Refusal(error));
        client.closing = true;
    }

    public void dispatch(Client client, List<byte[]> words) {
        Args args = new Args(words);
        Command command = CommandTable.find(args);
        client.out().beginReply();
        if (command == null) {
            if (isHttp(args)) {
                client.closing = true;
            } else {
                reject(client, null, CommandTable.unknown(args));
            }
            return;
        }
        client.lastCommand = command.name();
        if (!command.accepts(args.size())) {
            reject(client, command, Refusal.arity(command.name()));
        } else if (!client.authenticated && !command.traits().contains("no_auth")) {
            reject(client, command, new Refusal("NOAUTH Authentication required."));
        } else if (client.transaction != null && Transaction.queues(command)) {
            client.transaction.add(new Call(this, client, command, args));
        } else {
            run(new Call(this, client, command, args));
            waiters.serveSignalled();
        }
    }

    /** A web page can make a browser post commands to a loopback port. Its first line or its Host header gives it away. */
    private static boolean isHttp(Args args) {
        String first = args.word(0);
        return first.equals("post")
                || first.startsWith("host:")
                || (args.size() == 3 && args.word(2).startsWith("http/"));
    }

    void run(Call call) {
        long startNs = System.nanoTime();
        call.client.activeAtNs = startNs;
        guard(call, Objects.requireNonNull(call.command.handler()));
        statistics.called(call.command, System.nanoTime() - startNs);
    }

    /** Runs a step of a command. If it fails, an error takes the place of whatever it has written. */
    void guard(Call call, Consumer<Call> step) {
        int mark = call.out.size();
        call.client.wrote |= call.command.writes();
        for (int retries = 0; ; retries++) {
            try {
                // Only inside EXEC can a reply be full already. Plain writes still run, as they answer briefly.
                if (call.out.roomBytes() <= 0 && !call.command.isPlainWrite()) {
                    throw Refusal.replyTooLarge();
                }
                step.accept(call);
                return;
            } catch (RuntimeException failure) {
                call.out.rewind(mark);
                // Another process deleted the stream or group in mid-command. A fresh lookup gives Redis's answer.
                if (!is(failure, MillraceException.Reason.DELETED) || retries == RETRIES_AFTER_DELETION) {
                    fail(call, failure);
                    return;
                }
            } catch (OutOfMemoryError failure) {
                // Caught here so that it ends the client that caused it, which may be a reader that another woke.
                call.out.rewind(mark);
                String message = "The command " + call.command.name() + " ran out of memory. Ask for less, with COUNT.";
                call.client.unanswered =
                        new MillraceException(MillraceException.Reason.OUTCOME_UNKNOWN, message, failure);
                Log.warn(message, null);
                return;
            }
        }
    }

    private void fail(Call call, RuntimeException failure) {
        if (is(failure, MillraceException.Reason.OUTCOME_UNKNOWN)) {
            call.client.unanswered = (MillraceException) failure;
            return;
        }
        statistics.of(call.command).failed++;
        if (failure instanceof Refusal refusal) {
            refuse(call.client, refusal);
        } else if (failure instanceof MillraceException refused) {
            refuse(call.client, Refusal.of(refused));
        } else {
            Log.warn("The command " + call.command.name() + " failed unexpectedly.", failure);
            refuse(call.client, Refusal.explained("ERR unexpected failure:", failure));
        }
    }

    private static boolean is(RuntimeException failure, MillraceException.Reason reason) {
        return failure instanceof MillraceException refused && refused.reason() == reason;
    }

    /** Refuses a command before it runs, which also dooms an open transaction. */
    void reject(Client client, @Nullable Command command, Refusal refusal) {
        if (command != null) {
            statistics.of(command).rejected++;
        }
        if (command != null && Transaction.isExec(command)) {
            client.transaction = null;
            String cause = refusal.text().replaceFirst("^ERR ", "");
            refuse(client, new Refusal("EXECABORT Transaction discarded because of: " + cause));
            return;
        }
        if (client.transaction != null) {
            client.transaction.doom();
        }
        refuse(client, refusal);
    }

    private void refuse(Client client, Refusal refusal) {
        statistics.refused(refusal.text());
        client.out().error(refusal.text());
    }
}
