package dev.millrace.cluster.internal;

import dev.millrace.MillraceException;
import dev.millrace.cluster.internal.forward.Requests;
import dev.millrace.cluster.internal.peers.Listener;
import dev.millrace.internal.bells.Sockets;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.offheap.Varints;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Takes commands from this machine's processes, on a Unix socket in the store. */
final class Callers {
    private static final int MOST_CONNECTIONS = 4096;
    private static final Duration IDLE = Duration.ofDays(36_500);
    private static final Duration REPLY = Duration.ofSeconds(10);

    private Callers() {}

    /** What the node answers alone. */
    interface Queries {
        PacketWriter answer(Command kind, PacketReader query, Duration timeout);
    }

    static Listener start(StoreContext store, Requests requests, Queries queries) throws IOException {
        Path file = store.directory().resolve(NodeLink.SOCKET_NAME);
        Files.deleteIfExists(file);
        ServerSocketChannel socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        Sockets.withAddress(store.directory(), NodeLink.SOCKET_NAME, address -> socket.bind(address, MOST_CONNECTIONS));
        store.disk().adopt(file);
        return new Listener("millrace-callers", socket, MOST_CONNECTIONS, connection -> {
            PacketReader request =
                    new PacketReader(connection.receive(Command.MOST_BYTES + 4 * Varints.MOST_BYTES, IDLE));
            PacketWriter reply;
            try {
                Duration timeout = Duration.ofMillis(request.number());
                long sentAtNs = request.number();
                PacketReader command = request.copy();
                boolean isStep = command.number() != 0;
                command.number();
                Command kind = command.oneOf(Command.values());
                // Only a node may send these, which every member must trust.
                PacketReader.require(
                        kind != Command.ADOPT_VERSION && kind != Command.APPEND_DUE && kind != Command.CALL);
                if (!kind.isLogged()) {
                    reply = queries.answer(kind, command, timeout);
                } else if (requests.isShortOfSpace()
                        && !isStep
                        && (kind == Command.APPEND
                                || kind == Command.SCHEDULE
                                || (kind == Command.TRANSACT && command.flag()))) {
                    throw new MillraceException(
                            MillraceException.Reason.FULL,
                            "This machine's disk is nearly full, so its node takes no entries. Trim or delete a stream, or free some space.");
                } else {
                    reply = requests.call(request, sentAtNs == 0 ? System.nanoTime() : sentAtNs, timeout, store::now);
                }
            } catch (MillraceException | IllegalArgumentException e) {
                reply = Replies.refusal(e);
            }
            connection.send(reply, REPLY);
        });
    }
}
