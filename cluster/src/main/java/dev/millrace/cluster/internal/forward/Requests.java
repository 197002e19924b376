package dev.millrace.cluster.internal.forward;

import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.Replies;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.agrona.concurrent.EpochClock;
import org.jspecify.annotations.Nullable;

/** Commands whose callers wait. Each is either withdrawn before it is sent, or sent and never withdrawn. Thread-safe. */
public final class Requests implements Machine.Listener {
    // A command has this long to reach the leader. Its caller waits as long again, since two members' clocks can differ
    // by that.
    private static final Duration LEEWAY = Duration.ofMillis(500);

    private record Request(long number, Supplier<PacketWriter> command, CompletableFuture<PacketWriter> reply) {}

    private final Queue<Request> unsent = new ConcurrentLinkedQueue<>();
    private final Map<Long, Request> sent = new ConcurrentHashMap<>();
    private final AtomicLong numbers = new AtomicLong();
    private final Runnable wakeSender;
    private volatile long token;
    private volatile boolean shortOfSpace;

    public Requests(Runnable wakeSender) {
        this.wakeSender = wakeSender;
    }

    /**
     * Returns the reply, which may be a refusal. It waits up to {@code timeout} for a leader, and then for the outcome. Once it has given up,
     * the command has its place in the log or will be refused there.
     */
    public PacketWriter call(PacketReader command, long calledAtNs, Duration timeout, EpochClock clock)
            throws InterruptedException {
        // The clock is read as the command leaves, since the cluster's time is known by then.
        Request request = request(() -> Command.CALL
                .begin()
                .put(clock.time()
                        + timeout.plus(LEEWAY)
                                .minusNanos(System.nanoTime() - calledAtNs)
                                .toMillis())
                .append(command.buffer(), command.offset(), command.remaining()));
        unsent.add(request);
        wakeSender.run();
        try {
            PacketWriter reply = await(request, timeout);
            if (reply == null && unsent.remove(request)) {
                return Replies.refusal(Replies.unavailable(
                        "This machine's node is not in touch with a majority of its cluster, or is overloaded."));
            }
            reply = reply != null ? reply : await(request, Collections.max(List.of(timeout, LEEWAY.multipliedBy(2))));
            return reply != null ? reply : unknown();
        } finally {
            unsent.remove(request);
        }
    }

    private Request request(Supplier<PacketWriter> command) {
        return new Request(numbers.incrementAndGet(), command, new CompletableFuture<>());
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
        Request request = request(() -> command);
        unsent.add(request);
        wakeSender.run();
        return request.reply;
    }

    /** Adds a command to the message, ahead of those that wait. */
    CompletableFuture<PacketWriter> addTo(PacketWriter message, PacketWriter command) {
        Request request = request(() -> command);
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
        PacketWriter command = request.command.get();
        message.put(request.number).put(command.buffer(), 0, command.length());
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
