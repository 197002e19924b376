package dev.millrace.bench.job;

import java.util.Map;

/**
 * What one message holds.
 *
 * @param bytes its greatest size at fixed offsets, which is how a peer without fields carries it
 */
public record Payload(Kind kind, int bytes) {
    public static final Payload ORDER = new Payload(Kind.ORDER, 64);
    public static final Payload QUOTE = new Payload(Kind.QUOTE, 56);
    public static final Payload REPORT = new Payload(Kind.REPORT, 484);
    public static final Payload TEN_TYPES = new Payload(Kind.TEN_TYPES, 56);
    public static final Payload ONE_TYPE = new Payload(Kind.ONE_TYPE, TEN_TYPES.bytes);
    public static final Payload SMALL = ofBytes(64);
    public static final Payload KIB = ofBytes(1024);

    private static final Map<String, Payload> NAMED =
            Map.of("order", ORDER, "quote", QUOTE, "report", REPORT, "ten-types", TEN_TYPES, "one-type", ONE_TYPE);
    private static final int MIN_BYTES = 24;
    private static final int MAX_BYTES = 65_536;

    /** Each has its class in the package {@code message}. */
    public enum Kind {
        BINARY,
        ORDER,
        QUOTE,
        REPORT,
        TEN_TYPES,
        ONE_TYPE
    }

    public static Payload ofBytes(int bytes) {
        return new Payload(Kind.BINARY, bytes);
    }

    public static Payload parse(String text) {
        Payload named = NAMED.get(text);
        if (named != null) {
            return named;
        }
        int bytes = text.matches("[0-9]{1,6}") ? Integer.parseInt(text) : -1;
        if (bytes < MIN_BYTES || bytes > MAX_BYTES) {
            throw new IllegalArgumentException(
                    "give order, quote, report, ten-types, one-type, or a size from %d to %d bytes"
                            .formatted(MIN_BYTES, MAX_BYTES));
        }
        return ofBytes(bytes);
    }

    @Override
    public String toString() {
        return switch (kind) {
            case BINARY -> bytes + " B";
            case ORDER -> "order";
            case QUOTE -> "quote";
            case REPORT -> "execution report";
            case TEN_TYPES -> "ten types";
            case ONE_TYPE -> "one type";
        };
    }
}
