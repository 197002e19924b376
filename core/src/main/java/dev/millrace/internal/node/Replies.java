package dev.millrace.internal.node;

import dev.millrace.MillraceException;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;

/** A reply is a flag, and then the result or the refusal. */
public final class Replies {
    private static final String BAD_ARGUMENT = "";

    private Replies() {}

    public static PacketWriter result() {
        return new PacketWriter().put(true);
    }

    public static PacketWriter refusal(RuntimeException cause) {
        return new PacketWriter()
                .put(false)
                .put(
                        cause instanceof MillraceException refusal
                                ? refusal.reason().name()
                                : BAD_ARGUMENT)
                .put(String.valueOf(cause.getMessage()));
    }

    /** Returns the result, or throws the refusal. */
    public static PacketReader open(byte[] reply) {
        PacketReader reader = new PacketReader(reply);
        if (reader.flag()) {
            return reader;
        }
        String reason = reader.text();
        throw reason.equals(BAD_ARGUMENT)
                ? new IllegalArgumentException(reader.text())
                : new MillraceException(MillraceException.Reason.valueOf(reason), reader.text());
    }

    public static MillraceException unavailable(String cause) {
        return new MillraceException(
                MillraceException.Reason.UNAVAILABLE,
                cause + " Nothing was changed, and nothing will be. See 'millrace cluster status', and try again.");
    }

    public static MillraceException unknown(String cause) {
        return new MillraceException(
                MillraceException.Reason.OUTCOME_UNKNOWN,
                cause
                        + " The entry or change may yet appear. Look before you send it again, or give it an idempotency key.");
    }
}
