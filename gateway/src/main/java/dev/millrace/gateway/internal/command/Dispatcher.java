package dev.millrace.gateway.internal.command;

import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.StreamStore;
import dev.millrace.gateway.GatewayMetrics;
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

    final StreamStore store;
    final GatewayOptions options;
    final Config config = new Config();
    final Statistics statistics = new Statistics();
    final Waiters waiters;
    final Watches watches = new Watches();
    final SlowLog slowLog = new SlowLog();
    final Logins logins;
    final @Nullable Waits waits;
    final boolean clustered;
    final Map<Long, Client> clients = new LinkedHashMap<>();
    final long startedAtNs = System.nanoTime();
    int port;
    private long lastClientId;

    /** Without {@code workers}, a command that waits holds up the calling thread. */
    public Dispatcher(StreamStore store, GatewayOptions options, Users users, @Nullable Workers workers) {
        this.store = store;
        this.options = options;
        this.waiters = new Waiters(store);
        this.logins = new Logins(users);
        this.clustered = store.cluster().isPresent();
        this.waits = workers == null ? null : new Waits(workers, clustered);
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
        client.user = logins.users().forNewClient();
        clients.put(client.id, client);
        statistics.connections++;
        return client;
    }

    public void disconnect(Client client) {
        cancelWait(client);
        client.closing = true;
        client.transaction = null;
        watches.clear(client);
        clients.remove(client.id);
    }

    /** Closes its connection, once a command that is on a worker has ended. */
    void kill(Client client) {
        disconnect(client);
        if (!client.waiting) {
            client.resume();
        }
    }

    /** Clients keep their user's name, under its new rules. Those whose user has gone are closed. */
    public void replaceUsers(Users users) {
        logins.replace(users);
        for (Client client : List.copyOf(clients.values())) {
            User before = client.user;
            client.user = before == null ? null : users.find(before.name());
            if (before != null && client.user == null) {
                kill(client);
            }
            if (client.transaction != null) {
                client.transaction.doomIfRefused();
            }
            Waiter waiter = client.waiter;
            Refusal refusal =
                    waiter == null ? null : Permissions.refusalOf(client, waiter.call.command, waiter.call.args);
            if (waiter != null && refusal != null) {
                waiters.end(waiter, call -> {
                    throw refusal;
                });
            }
        }
    }

    public GatewayMetrics metrics() {
        return statistics.toMetrics(clients.size(), waiters.all().size());
    }

    public void cancelWait(Client client) {
        client.waiting &= !client.isBlocked();
        waiters.remove(client);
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
        if (command == null || (command.name().equals("get") && isHttp(args))) {
            if (isHttp(args)) {
                client.closing = true;
            } else {
                reject(client, null, CommandTable.unknown(args));
            }
            return;
        }
        client.lastCommand = command.name();
        Refusal refusal = command.accepts(args.size())
                ? Permissions.refusalOf(client, command, args)
                : Refusal.arity(command.name());
        if (refusal != null) {
            reject(client, command, refusal);
        } else if (client.transaction != null && Transaction.queues(command)) {
            client.transaction.add(new Call(this, client, command, args));
        } else {
            Call call = new Call(this, client, command, args);
            if (waits == null || !waits.parks(call, false)) {
                start(call);
            }
        }
    }

    private void start(Call call) {
        run(call);
        waiters.serveSignalled();
    }

    void startParked(Call call, boolean mayParkAgain) {
        call.client.waiting = false;
        if (!call.client.closing
                && !(mayParkAgain && Objects.requireNonNull(waits).parks(call, true))) {
            call.out.beginReply();
            start(call);
        }
        call.client.takeTurn();
    }

    /** A web page can make a browser post commands to a loopback port. Its first line or its Host header gives it away. */
    private static boolean isHttp(Args args) {
        String first = args.word(0);
        return first.equals("post")
                || first.startsWith("host:")
                || (args.size() == 3 && args.word(2).startsWith("http/"));
    }

    void run(Call call) {
        call.startedAtNs = System.nanoTime();
        call.client.activeAtNs = call.startedAtNs;
        step(call, Objects.requireNonNull(call.command.handler()));
    }

    private void step(Call call, Consumer<Call> step) {
        guard(call, step);
        if (!call.suspended) {
            long elapsedNs = System.nanoTime() - call.startedAtNs;
            statistics.called(call.command, elapsedNs);
            slowLog.note(call, elapsedNs, config);
        }
    }

    /** Goes on with a command that was suspended, and then with its transaction. */
    void carryOn(Call call, Consumer<Call> rest) {
        Transaction transaction = call.client.running;
        call.suspended = false;
        call.client.waiting = false;
        if (transaction == null) {
            call.out.beginReply();
            step(call, rest);
        } else {
            transaction.carryOn(call, () -> step(call, rest));
        }
        waiters.serveSignalled();
        call.client.takeTurn();
    }

    /** Runs a step of a command. If it fails, an error takes the place of whatever it has written. */
    void guard(Call call, Consumer<Call> step) {
        int mark = call.out.size();
        call.client.wrote |= call.command.writes();
        try {
            // Only inside EXEC can a reply be full already. Plain writes still run, as they answer briefly.
            RuntimeException failure = call.out.roomBytes() <= 0 && !call.command.isPlainWrite()
                    ? Refusal.replyTooLarge()
                    : call.attempt(step);
            if (failure != null) {
                fail(call, failure);
            }
        } catch (OutOfMemoryError failure) {
            // Caught here so that it ends the client that caused it, which may be a reader that another woke.
            call.out.rewind(mark);
            String message = "The command " + call.command.name() + " ran out of memory. Ask for less, with COUNT.";
            call.client.unanswered = new MillraceException(MillraceException.Reason.OUTCOME_UNKNOWN, message, failure);
            Log.warn(message, null);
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
            watches.clear(client);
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
