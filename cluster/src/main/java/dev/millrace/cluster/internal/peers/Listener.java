package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.node.Frames;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.CloseHelper;

/** Serves each connection to a socket on a thread of its own, until it is closed. */
public final class Listener implements AutoCloseable {
    public interface Conversation {
        /** Answers one request. */
        void answer(Frames connection) throws IOException, InterruptedException;
    }

    private final ServerSocketChannel socket;
    private final CompletableFuture<?> accepting;
    private final Set<Frames> connections = ConcurrentHashMap.newKeySet();

    /** Takes over the socket. A connection beyond {@code most} is closed at once. */
    public Listener(String name, ServerSocketChannel socket, int most, Conversation conversation) {
        this.socket = socket;
        this.accepting = start(name, () -> {
            while (socket.isOpen()) {
                try {
                    Frames connection = new Frames(socket.accept());
                    if (connections.size() >= most) {
                        connection.close();
                    } else {
                        connections.add(connection);
                        CompletableFuture<?> unused = start(name, () -> serve(connection, conversation));
                    }
                } catch (IOException closedOrOutOfFiles) {
                    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
                }
            }
        });
    }

    private void serve(Frames connection, Conversation conversation) {
        try (connection) {
            while (socket.isOpen()) {
                conversation.answer(connection);
            }
        } catch (IOException | InterruptedException goneAway) {
            // There is nobody to tell.
        } finally {
            connections.remove(connection);
        }
    }

    private static CompletableFuture<?> start(String name, Runnable work) {
        return CompletableFuture.runAsync(work, task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            thread.start();
        });
    }

    @Override
    public void close() {
        CloseHelper.quietClose(socket);
        // The port is not free until that thread has left its call.
        accepting.join();
        connections.forEach(Frames::close);
    }
}
