package dev.millrace.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.bells.Sockets;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.threads.Patience;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Supplier;
import org.agrona.CloseHelper;

/** Sends commands to this machine's node, and waits until it has applied them. Thread-safe. */
public final class NodeLink implements AutoCloseable {
    public static final String SOCKET_NAME = "node.socket";

    // The node waits one time-out for a leader, and another for the outcome. Only one that is paused takes longer.
    private static final Duration GRACE = Duration.ofSeconds(1);
    private static final Duration LONGEST_TIMEOUT = Duration.ofDays(365);
    private static final int MOST_SPARE = 16;

    private record Place(long owner, int stepsDone) {
        static final Place OUTSIDE = new Place(0, 0);
    }

    private final ThreadLocal<Place> place = ThreadLocal.withInitial(() -> Place.OUTSIDE);
    private final StoreContext store;
    private final NodeFile file;
    private final Duration timeout;
    private final BlockingQueue<Frames> spare = new ArrayBlockingQueue<>(MOST_SPARE);

    public NodeLink(StoreContext store) {
        this.store = store;
        this.file = new NodeFile(store);
        this.timeout = Collections.min(List.of(store.options().lockTimeout(), LONGEST_TIMEOUT));
    }

    public NodeFile file() {
        return file;
    }

    /** The name under which the cluster knows a producer of this machine. */
    public Name ownName(Name producer) {
        byte[] name = producer.toBytes();
        byte[] suffix = ("@" + file.member()).getBytes(UTF_8);
        return Name.of(ByteBuffer.allocate(name.length + suffix.length)
                .put(name)
                .put(suffix)
                .array());
    }

    public static boolean isOwnName(Name producer) {
        return producer.toString().matches("(?s).*@[0-9]");
    }

    /** Throws for a name that could be some machine's own. */
    public static Name sharedName(Name producer) {
        if (isOwnName(producer)) {
            throw new IllegalArgumentException(
                    "'%s' ends like the name of one machine's producer. Choose another.".formatted(producer));
        }
        return producer;
    }

    /** Before values or scheduled entries are read, which a power loss or an upgrade may have left behind the log. */
    public void requireSettled() {
        if (!file.isSettled()) {
            throw Replies.unavailable("The node has not caught up with its cluster since this machine started.");
        }
    }

    /** Before a lane is written to. */
    public void awaitSettled() {
        for (Patience patience = new Patience(timeout); !file.isSettled(); ) {
            if (!patience.await()) {
                throw Replies.unavailable(
                        "The node has not caught up since this machine started, so it is not known which numbers the cluster has.");
            }
        }
    }

    /** Returns the result, or throws the refusal. It waits for a transaction that holds one of the command's keys. */
    public PacketReader call(PacketWriter command) {
        for (Patience patience = new Patience(timeout); ; ) {
            try {
                return exchange(command, patience, timeout);
            } catch (MillraceException e) {
                if (e.reason() != MillraceException.Reason.ROLE_HELD) {
                    throw e;
                } else if (!patience.await()) {
                    throw Replies.unavailable(String.valueOf(e.getMessage()));
                }
            }
        }
    }

    /** Returns once the store has all that was confirmed before, on any machine. A transaction has had that since it took its keys. */
    public void awaitCurrent() {
        if (place.get().owner == 0) {
            try {
                // Dropping no stream only takes a place in the log.
                call(Command.DROP.begin());
            } catch (MillraceException e) {
                throw e.reason() == MillraceException.Reason.OUTCOME_UNKNOWN
                        ? Replies.unavailable("The cluster has not answered.")
                        : e;
            }
        }
    }

    /** The commands that {@code work} sends from this thread are that transaction's. */
    public <T> T within(long owner, int stepsDone, Supplier<T> work) {
        Place outer = place.get();
        place.set(new Place(owner, stepsDone));
        try {
            return work.get();
        } finally {
            place.set(outer);
        }
    }

    /** For a command that changes nothing. It does not wait for a node to start. */
    public PacketReader ask(PacketWriter query, Duration wait) {
        return exchange(query, new Patience(Duration.ZERO), Collections.min(List.of(wait, LONGEST_TIMEOUT)));
    }

    public Duration timeout() {
        return timeout;
    }

    private PacketReader exchange(PacketWriter command, Patience patience, Duration wait) {
        if (command.length() > Command.MOST_BYTES) {
            throw Failures.tooLargeForCluster(Command.MOST_BATCH_BYTES);
        }
        Frames connection = send(command, wait, patience);
        byte[] reply;
        try {
            reply = connection.receive(
                    Integer.MAX_VALUE, wait.abs().multipliedBy(2).plus(GRACE));
        } catch (IOException e) {
            connection.close();
            throw Replies.unknown("The node was sent the command, but %s.".formatted(e.getMessage()));
        }
        if (store.isClosed() || !spare.offer(connection)) {
            connection.close();
        }
        return Replies.open(reply);
    }

    // A request that was not sent whole is never carried out.
    private Frames send(PacketWriter command, Duration wait, Patience patience) {
        while (true) {
            Frames kept = spare.poll();
            Frames connection = kept;
            try {
                connection = kept != null ? kept : connect();
                PacketWriter request = new PacketWriter()
                        .put(Math.max(0, wait.toMillis()))
                        // A node that was paused must not count the deadline from when it woke.
                        .put(file.hasSameClock() ? System.nanoTime() : 0)
                        .put(place.get().owner)
                        .put(place.get().stepsDone);
                connection.send(request.append(command.buffer(), 0, command.length()), timeout);
                return connection;
            } catch (IOException e) {
                CloseHelper.close(connection);
                if (kept == null && !patience.await()) {
                    throw Replies.unavailable("No node answers for %s (%s). Start 'millrace node'."
                            .formatted(store.directory(), e.getMessage()));
                }
            }
        }
    }

    private Frames connect() throws IOException {
        SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
        Frames connection = new Frames(channel);
        try {
            Sockets.withAddress(store.directory(), SOCKET_NAME, channel::connect);
            if (!channel.finishConnect()) {
                throw new IOException("it is not accepting connections");
            }
            return connection;
        } catch (IOException e) {
            connection.close();
            throw e;
        }
    }

    @Override
    public void close() {
        spare.forEach(Frames::close);
        file.close();
    }
}
