package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Frames;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.time.Duration;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Packets that only those who know the secret can read or make. For one thread.
 *
 * <p>Each end sends a random text in the clear, and then an empty packet as its proof. Each direction has an AES-GCM key that is
 * derived from both texts, and counts its packets. So none can be replayed, reordered, reflected or moved to another connection.
 */
final class SealedFrames {
    // To 0.2.0 this is no question, and its refusal starts with 0.
    private static final int PROTOCOL = 16;
    private static final int LONGEST_HELLO = 1024;
    private static final int TAG_BYTES = 16;
    private static final int NONCE_BYTES = 12;
    private static final Duration HANDSHAKE = Duration.ofSeconds(2);

    private final Frames frames;
    private final Direction out;
    private final Direction in;

    /** Returns once the other end has shown that it knows the secret. */
    SealedFrames(Frames frames, Secret secret, boolean isCaller) throws IOException {
        this.frames = frames;
        String own = Secret.randomText();
        frames.send(new PacketWriter().put(PROTOCOL).put(own), HANDSHAKE);
        String theirs = textOf(new PacketReader(frames.receive(LONGEST_HELLO, HANDSHAKE)));
        this.out = new Direction(secret.keyFor("peers %b %s %s".formatted(isCaller, own, theirs)));
        this.in = new Direction(secret.keyFor("peers %b %s %s".formatted(!isCaller, theirs, own)));
        send(new PacketWriter(), HANDSHAKE);
        receive(0, HANDSHAKE);
    }

    private static String textOf(PacketReader hello) throws ProtocolException {
        try {
            PacketReader.require(hello.number() == PROTOCOL);
            return hello.text();
        } catch (IllegalArgumentException e) {
            throw new ProtocolException("it runs another release, or is no member");
        }
    }

    void send(PacketWriter packet, Duration timeout) throws IOException {
        byte[] sealed = out.next(Cipher.ENCRYPT_MODE, packet.toBytes());
        frames.send(new PacketWriter().append(new UnsafeBuffer(sealed), 0, sealed.length), timeout);
    }

    byte[] receive(int mostBytes, Duration timeout) throws IOException {
        byte[] sealed = frames.receive(mostBytes + TAG_BYTES, timeout);
        if (sealed.length < TAG_BYTES) {
            throw new ProtocolException("it sent something other than a sealed packet");
        }
        return in.next(Cipher.DECRYPT_MODE, sealed);
    }

    private static final class Direction {
        private final SecretKey key;
        private long count;

        Direction(SecretKey key) {
            this.key = key;
        }

        byte[] next(int mode, byte[] bytes) throws ProtocolException {
            byte[] nonce = ByteBuffer.allocate(NONCE_BYTES).putLong(count++).array();
            try {
                Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
                cipher.init(mode, key, new GCMParameterSpec(Byte.SIZE * TAG_BYTES, nonce));
                return cipher.doFinal(bytes);
            } catch (GeneralSecurityException e) {
                throw new ProtocolException("it has another secret, so check --secret-file");
            }
        }
    }
}
