package dev.millrace.gateway.internal.dispatch;

import dev.millrace.StreamStore;
import dev.millrace.gateway.GatewayMetrics;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.access.User;
import dev.millrace.gateway.internal.access.Users;
import dev.millrace.gateway.internal.request.Commands;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** What all of one gateway's clients share. It belongs to the dispatcher's thread. */
public final class Shared {
    public final StreamStore store;
    public final GatewayOptions options;
    public final Commands commands;
    public final boolean clustered;
    private volatile boolean hasCaughtUp;
    public final Config config = new Config();
    public final Statistics statistics = new Statistics();
    public final Watches watches = new Watches();
    public final SlowLog slowLog = new SlowLog();
    public final Waiters waiters;
    public final Logins logins;
    public final Map<Long, Client> clients = new LinkedHashMap<>();
    public final long startedAtNs = System.nanoTime();
    public int port;

    public final @Nullable Workers workers;
    final Outcomes outcomes = new Outcomes(statistics);
    final Holds holds;
    // Workers add to it.
    final Set<Transaction> recorded = ConcurrentHashMap.newKeySet();

    private long lastClientId;

    public Shared(
            StreamStore store, GatewayOptions options, Commands commands, Users users, @Nullable Workers workers) {
        this.store = store;
        this.options = options;
        this.commands = commands;
        this.workers = workers;
        this.clustered = store.cluster().isPresent();
        this.holds = new Holds(clustered);
        this.waiters = new Waiters(store, holds, outcomes, this::isCutOff);
        this.logins = new Logins(users, statistics);
    }

    /** {@code onResume} is told when a command that made the client wait has ended. It must not dispatch. */
    public Client connect(String address, String localAddress, Runnable onResume) {
        ReplyWriter out = new ReplyWriter(options.maxReplyBytes());
        Client client = new Client(++lastClientId, address, localAddress, out, onResume);

        clients.put(client.id, client);
        statistics.connections++;
        return client;
    }

    /** Lets a new client be a user who has no password, unless there is an objection. */
    public void admit(Client client, @Nullable String objection) {
        client.objection = Objects.requireNonNullElse(objection, "");
        client.trusted = objection == null;
        logOut(client);
    }

    public void logOut(Client client) {
        client.user = client.trusted ? logins.users().forNewClient() : null;
    }

    public void disconnect(Client client) {
        waiters.remove(client);
        client.closing = true;
        dropTransaction(client);
        clients.remove(client.id);
    }

    /** Closes its connection, once a command that is on a worker has ended. */
    public void kill(Client client) {
        disconnect(client);
        if (!client.waiting) {
            client.resume();
        }
    }

    /** Forgets what it has queued and what it watches. */
    public void dropTransaction(Client client) {
        client.transaction = null;
        watches.clear(client);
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
            if (client.transaction != null
                    && client.transaction.queued.stream().anyMatch(request -> client.refusalOf(request) != null)) {
                client.transaction.doom();
            }
            Waiter waiter = waiters.of(client);
            Refusal refusal = waiter == null ? null : client.refusalOf(waiter.request);
            if (waiter != null && refusal != null) {
                waiters.end(waiter, refusal);
            }
        }
    }

    /** Once the gateway's threads have stopped: finishes the transactions that were under way. */
    public void endTransactions() {
        recorded.forEach(transaction -> CloseHelper.quietClose(transaction.steps));
    }

    public GatewayMetrics metrics() {
        return statistics.toMetrics(clients.size(), waiters.all().size());
    }

    /** Whether this is a member that is out of touch with its cluster, whose clients should try another. */
    public boolean isCutOff() {
        return clustered && !store.cluster().orElseThrow().inTouch();
    }

    /** False from a member's start until its node has caught up. Its streams can be read meanwhile. */
    public boolean canReadValues() {
        hasCaughtUp = hasCaughtUp
                || store.cluster().map(status -> status.behind() != null).orElse(true);
        return hasCaughtUp;
    }
}
