package dev.millrace;

import static dev.millrace.internal.settings.Check.between;
import static dev.millrace.internal.settings.Check.notNegative;
import static dev.millrace.internal.settings.ValueType.COUNT;

import dev.millrace.internal.settings.Option;
import dev.millrace.internal.settings.Options;
import dev.millrace.internal.settings.Schema;
import java.time.Duration;
import java.util.Optional;

/** XREADGROUP's options for new entries. Immutable: each {@code with} method returns a copy. */
public final class ReadOptions extends Options<ReadOptions> {
    private static final Schema<ReadOptions> SCHEMA = new Schema<>(ReadOptions::new);

    private static final Option<Integer> COUNT =
            SCHEMA.declare("count", Integer.MAX_VALUE, between(1, Integer.MAX_VALUE));
    private static final Option<Boolean> NO_ACK = SCHEMA.declare("noAck", false);
    private static final Option<Optional<Duration>> CLAIM_IDLE = SCHEMA.optional("claimIdle", notNegative());
    private static final Option<Duration> TIMEOUT = SCHEMA.declare("timeout", Duration.ZERO, notNegative());

    private static final ReadOptions DEFAULTS = SCHEMA.defaults();

    // For hot paths.
    private final int count = get(COUNT);
    private final boolean noAck = get(NO_ACK);

    private ReadOptions(Object[] values) {
        super(SCHEMA, values);
    }

    /** Every new entry, kept pending, without waiting. */
    public static ReadOptions defaults() {
        return DEFAULTS;
    }

    /** Returns at most {@code count} entries. */
    public ReadOptions withCount(int count) {
        return with(COUNT, count);
    }

    /** Treats new entries as acknowledged on delivery (NOACK). */
    public ReadOptions withNoAck(boolean noAck) {
        return with(NO_ACK, noAck);
    }

    /** First claims released entries and those idle for at least {@code minIdle}, longest idle first (CLAIM). */
    public ReadOptions withClaimIdle(Duration minIdle) {
        return with(CLAIM_IDLE, Optional.of(minIdle));
    }

    /** Waits up to {@code timeout} for a first entry (BLOCK). */
    public ReadOptions withTimeout(Duration timeout) {
        return with(TIMEOUT, timeout);
    }

    /** The most entries to return. */
    public int count() {
        return count;
    }

    /** Whether new entries skip the pending list. */
    public boolean noAck() {
        return noAck;
    }

    /** The idle time from which pending entries are claimed first, if any. */
    public Optional<Duration> claimIdle() {
        return get(CLAIM_IDLE);
    }

    /** The longest wait for a first entry. */
    public Duration timeout() {
        return get(TIMEOUT);
    }
}
