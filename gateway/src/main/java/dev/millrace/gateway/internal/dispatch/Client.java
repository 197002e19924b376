package dev.millrace.gateway.internal.dispatch;

import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.gateway.internal.access.Permissions;
import dev.millrace.gateway.internal.access.User;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.request.Request;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the commands know of one connection. */
public final class Client {
    public final long id;
    public final String address;
    public final String localAddress;
    public final long connectedAtNs = System.nanoTime();
    private final ReplyWriter out;
    private final Runnable onResume;

    /** The streams that the running transaction has waited for in vain. */
    final Map<Name, MillraceException> stalled = new HashMap<>();
    /** In a cluster: the groups that it has used since its last WAIT. */
    public final Set<ConsumerGroup> unreplicated = new HashSet<>();
    /** The keys that it watches, with a mark of what each was then. */
    public final Map<Name, Long> watched = new HashMap<>();

    public String name = "";
    public String libraryName = "";
    public String libraryVersion = "";
    public String lastCommand = "NULL";
    public long activeAtNs = connectedAtNs;
    public long readGroupAtNs = connectedAtNs - Long.MAX_VALUE / 2;
    public boolean watchedKeyChanged;
    /** Of the names in {@link #watched}. */
    public long watchedBytes;
    /** It asked for a database that there is not, and some clients go on as if they had it. */
    public boolean inWrongDatabase;

    boolean waiting;
    public volatile boolean closing;
    public boolean wrote;

    /** Whether it may be a user who has no password: it has shown a certificate, or could open the store's files. */
    public boolean trusted;

    /** Why it is not trusted. */
    String objection = "";

    /** Null until it has logged in. */
    public @Nullable User user;
    /** The one that it is queueing. */
    public @Nullable Transaction transaction;

    public @Nullable Transaction running;

    /** In a cluster: the XADDs that have come together, until they start. */
    @Nullable
    Transaction pipeline;

    /** What came after those, and waits for their end. */
    @Nullable
    Runnable afterPipeline;

    boolean blocked;

    /** Why the latest command got no reply: an error would claim that an append did not happen. */
    @Nullable
    MillraceException unanswered;

    Client(long id, String address, String localAddress, ReplyWriter out, Runnable onResume) {
        this.id = id;
        this.address = address;
        this.localAddress = localAddress;
        this.out = out;
        this.onResume = onResume;
    }

    public ReplyWriter out() {
        return out;
    }

    public boolean isAuthenticated() {
        return user != null;
    }

    /** Whether a command is unfinished, so that the next must not start. */
    public boolean isWaiting() {
        return waiting;
    }

    /** Whether the last reply is unfinished, so that none of it may be sent. */
    public boolean isInsideReply() {
        return running != null;
    }

    /** Whether it waits in a blocking read, which may be for ever. */
    public boolean isBlocked() {
        return blocked;
    }

    /** Whether the connection ends after the replies written so far. */
    public boolean isClosing() {
        return closing || unanswered != null;
    }

    public long queuedBytes() {
        return watchedBytes + (transaction == null ? 0 : transaction.bytes());
    }

    /** Whether it may have changed the store since this was last asked. */
    public boolean takeWrote() {
        boolean result = wrote;
        wrote = false;
        return result;
    }

    public void throwIfUnanswered() {
        MillraceException failure = unanswered;
        unanswered = null;
        if (failure != null) {
            throw failure;
        }
    }

    /** Null if it may make that request. */
    @Nullable
    Refusal refusalOf(Request request) {
        Refusal refusal = Permissions.refusalOf(user, request);
        return refusal == null && inWrongDatabase && request.command().writes()
                ? Refusal.err(
                        "this connection asked for a database other than 0, which is the only one. Use database 0, or send SELECT 0.")
                : refusal;
    }

    /** For the commands that list keys, or that name one inside a value. */
    public boolean mayUse(Name key, boolean writes) {
        return user != null && user.mayUse(key, !writes, writes);
    }

    /** For a command that would do what {@code command} does, to a user who may be denied that one. */
    public void requireRightTo(String command, Name key) {
        if (user == null || !user.mayRunOn(command, key)) {
            throw new Refusal(
                    "NOPERM This could remove entries, so it needs permission to run the '%s' command on the key"
                            .formatted(command));
        }
    }

    /** For EXEC, those of its transaction and those that are watched. For the first of a pipeline, those of all. */
    Set<Name> keysOf(Request request) {
        if (pipeline != null) {
            return keysOf(pipeline);
        }
        return transaction != null && request.command().isExec() ? keysOf(transaction) : request.keys();
    }

    Set<Name> keysOf(Transaction its) {
        return Stream.concat(watched.keySet().stream(), its.queued.stream().flatMap(request -> request.keys().stream()))
                .collect(Collectors.toSet());
    }

    void resume() {
        waiting = false;
        takeTurn();
    }

    /** Even if it is waiting again, since a read that has just blocked needs polling for. */
    void takeTurn() {
        onResume.run();
    }
}
