package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.copy.StoreCopy;
import dev.millrace.internal.node.Frames;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import org.agrona.CloseHelper;

/** Answers what members and operators ask a node over TCP. It changes nothing. */
public final class PeerServer {
    private static final int MOST_CONNECTIONS = 32;
    private static final int LONGEST_QUESTION = 1024;
    private static final int PIECE_BYTES = 1 << 20;

    /** The node that is asked. Either call throws {@link MillraceException} until it is ready. */
    public interface Host {
        Greeting greeting();

        Replica replica();
    }

    private PeerServer() {}

    public static Listener start(Members members, int self, Host host) {
        return new Listener("millrace-peers", listen(members, self), MOST_CONNECTIONS, connection -> {
            PacketReader question = new PacketReader(connection.receive(LONGEST_QUESTION, Peer.PATIENCE));
            PacketWriter reply;
            try {
                reply = switch (question.oneOf(Peer.Question.values())) {
                    case GREETING -> host.greeting().toPacket();
                    case STREAMS -> Digests.streams(host.replica());
                    case DIGESTS -> Digests.of(host.replica(), question);
                    case STORE -> sendStore(host.replica(), connection);
                };
            } catch (RuntimeException e) {
                reply = Replies.refusal(e);
            }
            connection.send(reply, Peer.PATIENCE);
        });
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

    private static PacketWriter sendStore(Replica replica, Frames connection) throws IOException {
        StoreCopy.Sink sink = (name, content) -> {
            connection.send(Replies.result().put(name.toString()), Peer.PATIENCE);
            InputStream bytes = Channels.newInputStream(content);
            byte[] piece;
            do {
                piece = bytes.readNBytes(PIECE_BYTES);
                connection.send(Replies.result().put(piece), Peer.PATIENCE);
            } while (piece.length > 0);
        };
        StoreCopy.run(replica.opened(), "", sink);
        Path genesis = Path.of(Card.DIRECTORY, "genesis");
        try (FileChannel content =
                FileChannel.open(replica.context().directory().resolve(genesis))) {
            sink.accept(genesis, content);
        }
        return Replies.result();
    }
}
