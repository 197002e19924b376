package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.copy.StoreCopy;
import dev.millrace.internal.node.Frames;
import dev.millrace.internal.node.Replies;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Enumeration;

/** A connection to another member's {@link PeerServer}. */
public final class Peer implements AutoCloseable {
    enum Question {
        GREETING,
        STREAMS,
        DIGESTS,
        SEED,
        CLOCK,
        TRIMS
    }

    static final int MOST_BYTES = 64 << 20;
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final Duration GREETING_PATIENCE = Duration.ofSeconds(1);

    private final Frames connection;
    private final SealedFrames frames;

    Peer(Members members, int member, Secret secret) throws IOException {
        connection = connect(members, member);
        try {
            frames = new SealedFrames(connection, secret, true);
        } catch (IOException e) {
            connection.close();
            throw e;
        }
    }

    private static Frames connect(Members members, int member) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            channel.socket().connect(members.address(member, Members.Port.PEERS), (int) GREETING_PATIENCE.toMillis());
        } catch (IOException e) {
            channel.close();
            throw e;
        }
        return new Frames(channel);
    }

    Greeting greet() throws IOException {
        return Greeting.read(ask(new PacketWriter().put(Question.GREETING), GREETING_PATIENCE));
    }

    PacketReader ask(PacketWriter question, Duration patience) throws IOException {
        frames.send(question, patience);
        return Replies.open(frames.receive(MOST_BYTES, patience));
    }

    /** Writes its log and its store, without what is local to its machine, into a directory. */
    public void fetchSeed(Path target) throws IOException {
        StoreCopy.Sink sink = StoreCopy.into(target);
        for (PacketReader file = ask(new PacketWriter().put(Question.SEED), PATIENCE);
                file.hasMore();
                file = nextPacket()) {
            Path name = Path.of(file.text());
            long length = file.number();
            sink.accept(name, Channels.newChannel(new SequenceInputStream(new Pieces())));
            if (length > 0) {
                try (RandomAccessFile copy =
                        new RandomAccessFile(target.resolve(name).toFile(), "rw")) {
                    copy.setLength(length);
                }
            }
        }
    }

    private PacketReader nextPacket() throws IOException {
        return Replies.open(frames.receive(MOST_BYTES, PATIENCE));
    }

    /** A file's, up to an empty one. */
    @SuppressWarnings("JdkObsolete") // SequenceInputStream takes nothing else.
    private final class Pieces implements Enumeration<InputStream> {
        private boolean ended;

        @Override
        public boolean hasMoreElements() {
            return !ended;
        }

        @Override
        public InputStream nextElement() {
            try {
                byte[] piece = nextPacket().bytes();
                ended = piece.length == 0;
                return new ByteArrayInputStream(piece);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Override
    public void close() {
        connection.close();
    }
}
