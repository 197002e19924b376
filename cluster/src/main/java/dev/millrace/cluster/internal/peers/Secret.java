package dev.millrace.cluster.internal.peers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Name;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.offheap.Disk;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Optional;
import javax.crypto.Mac;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** What the members of a cluster know, and strangers do not. Only keys that are derived from it leave this class. */
public final class Secret {
    private static final String HMAC = "HmacSHA256";
    private static final int LEAST_BYTES = 32;
    private static final int MOST_BYTES = 4096;
    private static final String RECIPE = "Make one with '(umask 077; head -c 32 /dev/urandom | base64 > FILE)'";

    private final SecretKey root;

    private Secret(byte[] bytes) {
        this.root = new SecretKeySpec(bytes, HMAC);
    }

    /** From {@code file} or, if there is none and all the members are on this machine, from the user's own. */
    public static Secret of(@Nullable Path file, Members members) {
        if (file != null) {
            return read(file);
        }
        Path configuration = Optional.ofNullable(System.getenv("XDG_CONFIG_HOME"))
                .map(Path::of)
                .filter(Path::isAbsolute)
                .orElseGet(() ->
                        Path.of(System.getenv().getOrDefault("HOME", System.getProperty("user.home")), ".config"));
        if (!members.areAllLoopback() || !configuration.isAbsolute()) {
            throw new Refused("Give the secret that the members share, as --secret-file. %s if they have none yet."
                    .formatted(RECIPE));
        }
        return createUnlessPresent(configuration.resolve("millrace/cluster-secret"));
    }

    /** Processes that race here end up with the same. */
    public static Secret createUnlessPresent(Path file) {
        Path directory = Objects.requireNonNull(file.toAbsolutePath().getParent());
        try {
            if (!Files.exists(file)) {
                Files.createDirectories(directory);
                Disk disk = StoreDirectory.disk(directory, false, false);
                disk.createFlushed(file, (randomText() + "\n").getBytes(UTF_8));
                disk.flush(directory);
                disk.flush(directory.resolve(".."));
            }
        } catch (IOException e) {
            throw unusable(file, "its directory cannot be made");
        }
        return read(file);
    }

    /** 256 bits, in hex. */
    static String randomText() {
        byte[] bytes = new byte[LEAST_BYTES];
        new SecureRandom().nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    private static Secret read(Path file) {
        try (InputStream content = Files.newInputStream(file)) {
            byte[] bytes = content.readNBytes(MOST_BYTES + 1);
            // An editor or a copy may change the ends of lines, and must not make it another secret.
            String text = new String(bytes, ISO_8859_1).replaceAll("\\s", "");
            if (Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ)) {
                throw unusable(file, "every user may read it, until you run 'chmod o= FILE'");
            } else if (!text.matches("\\p{Graph}*")) {
                throw unusable(file, "it must be plain ASCII text, with no byte order mark");
            } else if (text.length() < LEAST_BYTES || bytes.length > MOST_BYTES) {
                throw unusable(file, "it must have from %d to %d characters".formatted(LEAST_BYTES, MOST_BYTES));
            }
            return new Secret(text.getBytes(ISO_8859_1));
        } catch (IOException e) {
            throw unusable(file, "this user cannot read such a file");
        }
    }

    private static Refused unusable(Path file, String cause) {
        return new Refused("Cannot use %s as the secret: %s. Check --secret-file. %s if the members have none yet."
                .formatted(Name.of(file.toString()), cause, RECIPE));
    }

    /** An AES key of 256 bits. It tells nothing of the secret, or of the key for any other purpose. */
    public SecretKey keyFor(String purpose) {
        try {
            Mac mac = Mac.getInstance(HMAC);
            mac.init(root);
            return new SecretKeySpec(mac.doFinal(purpose.getBytes(UTF_8)), "AES");
        } catch (GeneralSecurityException everyJdkHasIt) {
            throw new IllegalStateException(everyJdkHasIt);
        }
    }

    /** Tells it from other secrets, and is safe to store. It is never 0. */
    public long fingerprint() {
        return ByteBuffer.wrap(keyFor("fingerprint").getEncoded()).getLong() | 1;
    }
}
