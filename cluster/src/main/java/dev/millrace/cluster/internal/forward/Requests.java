package dev.millrace.cluster.internal.forward;

import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Replies;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Commands whose callers wait. Each is either withdrawn before it is sent, or sent and never withdrawn. Thread-safe. */
public final class Requests implements Machine.Listener {
    @SuppressWarnings("ArrayRecordComponent")
    private record Request(long number, byte[] command, CompletableFuture<PacketWriter> reply) {}

    private final Queue<Request> unsent = new ConcurrentLinkedQueue<>();
    private final Map<Long, Request> sent = new ConcurrentHashMap<>();
    private final AtomicLong numbers = new AtomicLong();
    private volatile long token;
    private volatile boolean shortOfSpace;

    /** Returns the reply, which may be a refusal. It waits up to {@code timeout} for a leader, and as long again for the outcome. */
    public PacketWriter call(byte[] command, Duration timeout) throws InterruptedException {
        Request request = new Request(numbers.incrementAndGet(), command, new CompletableFuture<>());
        unsent.add(request);
        try {
            PacketWriter reply = await(request, timeout);
            if (reply == null && unsent.remove(request)) {
                return Replies.refusal(Replies.unavailable(
                        "This machine's node is not in touch with a majority of its cluster, or is overloaded."));
            }
            reply = reply != null ? reply : await(request, timeout);
            return reply != null ? reply : unknown();
        } finally {
            unsent.remove(request);
        }
    }

    private static @Nullable PacketWriter await(Request request, Duration timeout) throws InterruptedException {
        try {
            return request.reply.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException | ExecutionException e) {
            return null;
        }
    }

    private static PacketWriter unknown() {
        return Replies.refusal(Replies.unknown("The command was sent to the cluster, which has not answered."));
    }

    /** While it is, this machine adds no entries, so that there is room left to log the trim that frees some. */
    public boolean isShortOfSpace() {
        return shortOfSpace;
    }

    public void setShortOfSpace(boolean isShort) {
        shortOfSpace = isShort;
    }

    /** Queues one of the node's own, which is never withdrawn. */
    public CompletableFuture<PacketWriter> submit(PacketWriter command) {
        Request request = new Request(numbers.incrementAndGet(), command.toBytes(), new CompletableFuture<>());
        unsent.add(request);
        return request.reply;
    }

    /** Adds a command to the message, ahead of those that wait. */
    CompletableFuture<PacketWriter> addTo(PacketWriter message, PacketWriter command) {
        Request request = new Request(numbers.incrementAndGet(), command.toBytes(), new CompletableFuture<>());
        send(request, message);
        return request.reply;
    }

    /** Adds the oldest that waits, and says whether there was one. */
    boolean addNextTo(PacketWriter message) {
        Request request = unsent.poll();
        if (request != null) {
            send(request, message);
        }
        return request != null;
    }

    private void send(Request request, PacketWriter message) {
        sent.put(request.number, request);
        message.put(request.number).put(request.command);
    }

    /** From now on, replies count under this token. Nobody will learn what became of those that were sent under the last. */
    public void restart(long newToken) {
        token = newToken;
        sent.values().forEach(request -> request.reply.complete(unknown()));
        sent.clear();
    }

    @Override
    public void onReply(long sendersToken, long number, PacketWriter reply) {
        Request request = sendersToken == token ? sent.remove(number) : null;
        if (request != null) {
            request.reply.complete(reply);
        }
    }
}
