package dev.millrace.cluster.internal.peers;

import dev.millrace.MillraceException;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.copy.StoreCopy;
import dev.millrace.internal.node.Frames;
import dev.millrace.internal.node.Replies;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Enumeration;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** A connection to another member's {@link PeerServer}. */
public final class Peer implements AutoCloseable {
    enum Question {
        GREETING,
        STREAMS,
        DIGESTS,
        STORE
    }

    static final int MOST_BYTES = 64 << 20;
    static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Duration GREETING_PATIENCE = Duration.ofSeconds(1);

    private final Frames frames;

    public Peer(Members members, int member) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            channel.socket().connect(members.address(member, Members.Port.PEERS), (int) GREETING_PATIENCE.toMillis());
        } catch (IOException e) {
            channel.close();
            throw e;
        }
        frames = new Frames(channel);
    }

    /** Those of the members other than {@code self} that answer, by their places in the list. */
    public static NavigableMap<Integer, Greeting> greetAll(Members members, int self) {
        NavigableMap<Integer, Greeting> greetings = new TreeMap<>();
        IntStream.range(0, members.count()).filter(member -> member != self).forEach(member -> {
            try (Peer peer = new Peer(members, member)) {
                greetings.put(
                        member, Greeting.read(peer.ask(new PacketWriter().put(Question.GREETING), GREETING_PATIENCE)));
            } catch (IOException | IllegalArgumentException | MillraceException downOrNoMember) {
                // It is left out.
            }
        });
        return greetings;
    }

    PacketReader ask(PacketWriter question, Duration patience) throws IOException {
        frames.send(question, patience);
        return Replies.open(frames.receive(MOST_BYTES, patience));
    }

    /** Writes its store, without what is local to its machine, into a directory. */
    public void fetchStore(Path target) throws IOException {
        StoreCopy.Sink sink = StoreCopy.into(target);
        for (PacketReader file = ask(new PacketWriter().put(Question.STORE), PATIENCE);
                file.hasMore();
                file = nextPacket()) {
            sink.accept(Path.of(file.text()), Channels.newChannel(new SequenceInputStream(new Pieces())));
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
        frames.close();
    }
}
