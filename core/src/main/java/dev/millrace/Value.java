package dev.millrace;

import java.time.Instant;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A few bytes, and when they expire. Immutable. */
public final class Value {
    /** The most bytes in a value. */
    public static final int MAX_BYTES = 64 << 10;

    private final byte[] bytes;
    private final @Nullable Instant expiresAt;

    private Value(byte[] bytes, @Nullable Instant expiresAt) {
        this.bytes = bytes;
        this.expiresAt = expiresAt;
    }

    /**
     * One that never expires.
     *
     * @throws MillraceException with {@code TOO_LARGE} if it is over {@link #MAX_BYTES}
     */
    public static Value of(byte[] bytes) {
        if (bytes.length > MAX_BYTES) {
            throw new MillraceException(
                    MillraceException.Reason.TOO_LARGE,
                    "A value of %d bytes is over the limit of 64 KiB. Put it in a stream.".formatted(bytes.length));
        }
        return new Value(bytes.clone(), null);
    }

    /** A copy that expires at this time, to the millisecond; with null, never. */
    public Value expiringAt(@Nullable Instant time) {
        return new Value(bytes, time == null ? null : Instant.ofEpochMilli(Math.max(1, time.toEpochMilli())));
    }

    /** A copy of its bytes. */
    public byte[] bytes() {
        return bytes.clone();
    }

    /** From when it is absent. */
    public Optional<Instant> expiresAt() {
        return Optional.ofNullable(expiresAt);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Value value
                && Arrays.equals(bytes, value.bytes)
                && Objects.equals(expiresAt, value.expiresAt);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return Name.of(bytes) + (expiresAt == null ? "" : " until " + expiresAt);
    }
}
