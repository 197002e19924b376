package dev.millrace.cli.internal.migrate;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A sum of hashes, one for each fact about a stream. So the digest after a command is known before it is sent.
 *
 * @param entries of what the entries hold, which takes reading them all
 * @param outline of all else, and the number of entries
 */
record Digest(long entries, long outline) {
    static final Digest NONE = new Digest(0, 0);

    static Digest of(Object... fact) {
        return new Digest(0, hash(Stream.of(fact)));
    }

    static Digest ofEntry(Answer entry) {
        return new Digest(
                hash(Stream.concat(Stream.of(entry.get(0)), entry.get(1).items().stream())
                        .map(Answer::name)),
                1);
    }

    /** Idle times run on, so all that counts is whether the entry is released. */
    static Digest ofPending(Object group, @Nullable Answer record) {
        return record == null
                ? NONE
                : of(
                        "pending",
                        group,
                        record.get(0).name(),
                        record.get(1).name(),
                        record.get(2).number() < 0,
                        record.get(3).number());
    }

    private static long hash(Stream<?> words) {
        try {
            MessageDigest sha = MessageDigest.getInstance("SHA-256");
            words.map(Side::bytesOf).forEach(word -> {
                sha.update(
                        ByteBuffer.allocate(Integer.BYTES).putInt(word.length).array());
                sha.update(word);
            });
            return ByteBuffer.wrap(sha.digest()).getLong();
        } catch (NoSuchAlgorithmException everyJvmHasIt) {
            throw new IllegalStateException(everyJvmHasIt);
        }
    }

    Digest plus(Digest other) {
        return new Digest(entries + other.entries, outline + other.outline);
    }

    Digest minus(Digest other) {
        return new Digest(entries - other.entries, outline - other.outline);
    }

    long whole() {
        return entries + outline;
    }
}
