package dev.millrace.gateway.internal.dispatch;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StoreTransaction;
import dev.millrace.StreamId;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.internal.request.Request;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import dev.millrace.gateway.internal.resp.RequestDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The commands between MULTI and EXEC, or in a cluster a run of XADDs that came together, and how far they have run. */
public final class Transaction {
    private static final Set<String> NEVER_QUEUED = Set.of("multi", "exec", "discard", "quit", "reset", "watch");
    private static final int REQUEST_OVERHEAD_BYTES = 96;

    final List<Request> queued = new ArrayList<>();
    public final TransactionTime time = new TransactionTime();
    int next;
    int replyMark;
    // Only once it has had to wait.
    @Nullable
    Set<Name> heldKeys;

    // Only while the store has it recorded.
    @Nullable
    StoreTransaction steps;

    // A pipeline's answer to each of its commands, if the cluster could not be reached.
    @Nullable
    MillraceException refusal;

    private long bytes;
    private boolean doomed;

    static boolean queues(Command command) {
        return !NEVER_QUEUED.contains(command.name());
    }

    public void add(Request request) {
        if (!doomed) {
            queued.add(request);
            bytes += RequestDecoder.sizeOf(request.args().from(0)) + REQUEST_OVERHEAD_BYTES;
        }
    }

    public void beginReply(ReplyWriter out) {
        replyMark = out.size();
        out.array(queued.size());
    }

    /** The ID of the command that is running, if that is an append which the commit has made. */
    Optional<StreamId> appended() {
        if (refusal != null) {
            throw refusal;
        }
        return steps == null ? Optional.empty() : steps.appended(next - 1);
    }

    void doom() {
        doomed = true;
        queued.clear();
        bytes = 0;
    }

    public boolean isDoomed() {
        return doomed;
    }

    public int size() {
        return queued.size();
    }

    public long bytes() {
        return bytes;
    }
}
