package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.copy.StoreCopy;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import org.agrona.CloseHelper;

/** Answers what members and operators ask a node over TCP, if they know the secret. It changes nothing. */
public final class PeerServer {
    private static final int MOST_CONNECTIONS = 32;
    private static final int LONGEST_QUESTION = 1024;
    // Small, since the JVM gives AES-GCM the processor's own instructions only after many calls.
    private static final int PIECE_BYTES = 16 << 10;

    /** The node that is asked. Either call throws {@link MillraceException} until it is ready. */
    public interface Host {
        Greeting greeting();

        Replica replica();
    }

    private PeerServer() {}

    public static Listener start(Peers peers, int self, Host host) {
        return new Listener("millrace-peers", listen(peers.members(), self), MOST_CONNECTIONS, frames -> {
            SealedFrames connection = new SealedFrames(frames, peers.secret(), false);
            while (true) {
                answer(connection, host);
            }
        });
    }

    private static void answer(SealedFrames connection, Host host) throws IOException {
        PacketReader question = new PacketReader(connection.receive(LONGEST_QUESTION, Peer.PATIENCE));
        PacketWriter reply;
        try {
            reply = switch (question.oneOf(Peer.Question.values())) {
                case GREETING -> host.greeting().toPacket();
                case STREAMS -> Digests.streams(host.replica());
                case DIGESTS -> Digests.of(host.replica(), question);
                case CLOCK -> Clocks.answer(host.replica());
                case TRIMS -> Relief.answer(host.replica());
                case SEED -> sendSeed(host.replica(), connection);
            };
        } catch (RuntimeException e) {
            reply = Replies.refusal(e);
        }
        connection.send(reply, Peer.PATIENCE);
    }

    /** Holding this port shows that no other process is running as that member. */
    public static ServerSocketChannel listen(Members members, int self) {
        ServerSocketChannel socket = null;
        try {
            socket = ServerSocketChannel.open();
            return socket.bind(members.address(self, Members.Port.PEERS));
        } catch (IOException e) {
            CloseHelper.quietClose(socket);
            throw members.cannotListen(self, Members.Port.PEERS, e);
        }
    }

    /** The store comes last, so it is at least as new as the latest snapshot. */
    private static PacketWriter sendSeed(Replica replica, SealedFrames connection) throws IOException {
        try (LogCopy log =
                LogCopy.of(replica.context().disk(), replica.context().directory())) {
            for (LogCopy.Part part : log.parts) {
                sendFile(connection, part.name(), part.length(), part.content());
            }
        }
        StoreCopy.run(
                replica.opened(),
                "",
                (name, content) -> sendFile(connection, name, 0, Channels.newInputStream(content)));
        return Replies.result();
    }

    private static void sendFile(SealedFrames connection, Path name, long length, InputStream content)
            throws IOException {
        connection.send(Replies.result().put(name.toString()).put(length), Peer.PATIENCE);
        byte[] piece;
        do {
            piece = content.readNBytes(PIECE_BYTES);
            connection.send(Replies.result().put(piece), Peer.PATIENCE);
        } while (piece.length > 0);
    }
}
