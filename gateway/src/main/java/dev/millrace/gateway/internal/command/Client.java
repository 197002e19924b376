package dev.millrace.gateway.internal.command;

import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the commands know of one connection. */
public final class Client {
    final long id;
    final String address;
    final String localAddress;
    final long connectedAtNs = System.nanoTime();
    private final ReplyWriter out;
    private final Runnable onResume;

    /** The streams that the running transaction has waited for in vain. */
    final Map<Name, MillraceException> stalled = new HashMap<>();
    /** In a cluster: the groups that it has used since its last WAIT. */
    final Set<ConsumerGroup> unreplicated = new HashSet<>();
    /** The keys that it watches, with whether each existed then. */
    final Map<Name, Boolean> watched = new HashMap<>();

    String name = "";
    String libraryName = "";
    String libraryVersion = "";
    String lastCommand = "NULL";
    long activeAtNs = connectedAtNs;
    long readGroupAtNs = connectedAtNs - Long.MAX_VALUE / 2;
    boolean watchedKeyChanged;
    /** It asked for a database that there is not, and some clients go on as if they had it. */
    boolean inWrongDatabase;

    boolean waiting;
    volatile boolean closing;
    boolean wrote;

    /** Null until it has logged in. */
    @Nullable
    User user;
    /** The one that it is queueing. */
    @Nullable
    Transaction transaction;

    @Nullable
    Transaction running;

    @Nullable
    Waiter waiter;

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
        return waiter != null;
    }

    /** Whether the connection ends after the replies written so far. */
    public boolean isClosing() {
        return closing || unanswered != null;
    }

    public long queuedBytes() {
        return transaction == null ? 0 : transaction.bytes();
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

    void resume() {
        waiting = false;
        takeTurn();
    }

    /** Even if it is waiting again, since a read that has just blocked needs polling for. */
    void takeTurn() {
        onResume.run();
    }
}
