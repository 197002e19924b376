package dev.millrace.cluster.internal.aeron;

import dev.millrace.cluster.internal.peers.Secret;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts and authenticates with AES-GCM. For one thread.
 *
 * <pre>
 * 0      2      18      22                      length
 * +------+------+-------+------------+-----------+
 * | mark | salt | count | ciphertext | tag of 16 |
 * +------+------+-------+------------+-----------+
 * </pre>
 *
 * <p>Each object draws a random salt, from which its key is derived, and counts its nonces under that key. Nothing is stored, so neither a
 * restart nor a copied directory can repeat a nonce. The mark is a varint that no writer makes, so nothing of 0.2.0's starts with it.
 */
public final class Seal {
    private static final short MARK = 0x0080;
    private static final int SALT_OFFSET = 2;
    private static final int COUNT_OFFSET = 18;
    private static final int HEAD_BYTES = 22;
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BYTES = 16;
    // Well within what one key may safely encrypt.
    private static final int MOST_PER_SALT = 1 << 20;
    private static final int MOST_KEYS_KEPT = 64;

    private final Function<String, SecretKey> keys;
    private final Map<UUID, SecretKey> proved = new HashMap<>();
    private final ExpandableArrayBuffer received = new ExpandableArrayBuffer();
    private final ExpandableArrayBuffer opened = new ExpandableArrayBuffer();
    private final Cipher cipher;
    private UUID salt = UUID.randomUUID();
    private SecretKey key;
    private int count;

    public static Seal ofMessages(Secret secret, long clusterSeed) {
        return new Seal(secret, "message", clusterSeed);
    }

    public static Seal ofSnapshot(Secret secret, long clusterSeed, long position) {
        return new Seal(secret, "snapshot " + position, clusterSeed);
    }

    /** What is sealed for one purpose or cluster does not open for another. */
    private Seal(Secret secret, String purpose, long clusterSeed) {
        this.keys = text -> secret.keyFor(purpose + " " + clusterSeed + " " + text);
        this.key = keys.apply(salt.toString());
        try {
            this.cipher = Cipher.getInstance("AES/GCM/NoPadding");
        } catch (GeneralSecurityException e) {
            throw failed(e);
        }
    }

    public static boolean isOn(PacketReader bytes) {
        return bytes.remaining() >= HEAD_BYTES + TAG_BYTES && bytes.buffer().getShort(bytes.offset()) == MARK;
    }

    public byte[] seal(PacketWriter plain) {
        if (++count > MOST_PER_SALT) {
            salt = UUID.randomUUID();
            key = keys.apply(salt.toString());
            count = 1;
        }
        byte[] sealed = new byte[HEAD_BYTES + plain.length() + TAG_BYTES];
        UnsafeBuffer head = new UnsafeBuffer(sealed);
        head.putShort(0, MARK);
        head.putLong(SALT_OFFSET, salt.getMostSignificantBits());
        head.putLong(SALT_OFFSET + Long.BYTES, salt.getLeastSignificantBits());
        head.putInt(COUNT_OFFSET, count);
        try {
            cipher.init(Cipher.ENCRYPT_MODE, key, nonceOf(sealed));
            cipher.doFinal(plain.buffer().byteArray(), 0, plain.length(), sealed, HEAD_BYTES);
            return sealed;
        } catch (GeneralSecurityException e) {
            throw failed(e);
        }
    }

    /** The content, which is valid until the next call; null unless it was sealed with this secret, and is unchanged. */
    public @Nullable PacketReader open(PacketReader sealed) {
        if (!isOn(sealed)) {
            return null;
        }
        int length = sealed.remaining();
        received.putBytes(0, sealed.buffer(), sealed.offset(), length);
        opened.checkLimit(length);
        UUID theirs = new UUID(received.getLong(SALT_OFFSET), received.getLong(SALT_OFFSET + Long.BYTES));
        SecretKey known = proved.get(theirs);
        SecretKey theirKey = known != null ? known : keys.apply(theirs.toString());
        try {
            cipher.init(Cipher.DECRYPT_MODE, theirKey, nonceOf(received.byteArray()));
            length = cipher.doFinal(received.byteArray(), HEAD_BYTES, length - HEAD_BYTES, opened.byteArray(), 0);
        } catch (AEADBadTagException forged) {
            return null;
        } catch (GeneralSecurityException e) {
            throw failed(e);
        }
        if (proved.size() == MOST_KEYS_KEPT) {
            proved.clear();
        }
        proved.put(theirs, theirKey);
        return new PacketReader(opened, 0, length);
    }

    /** The count, and before it as much of the salt as fills the nonce. */
    private static GCMParameterSpec nonceOf(byte[] sealed) {
        return new GCMParameterSpec(Byte.SIZE * TAG_BYTES, sealed, HEAD_BYTES - NONCE_BYTES, NONCE_BYTES);
    }

    private static IllegalStateException failed(GeneralSecurityException cause) {
        return new IllegalStateException("This JDK's AES-GCM does not work. Check its security providers.", cause);
    }
}
