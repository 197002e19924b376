package dev.millrace;

import static dev.millrace.internal.settings.Check.between;
import static dev.millrace.internal.settings.Check.notNegative;
import static dev.millrace.internal.settings.ValueType.COUNT;

import dev.millrace.internal.settings.Option;
import dev.millrace.internal.settings.Options;
import dev.millrace.internal.settings.Schema;
import java.time.Duration;
import java.util.Optional;

/** Which pending records to list. Immutable: each {@code with} method returns a copy. */
public final class PendingQuery extends Options<PendingQuery> {
    private static final Schema<PendingQuery> SCHEMA = new Schema<>(PendingQuery::new);

    private static final Option<StreamId> FIRST = SCHEMA.declare("first", StreamId.MIN);
    private static final Option<StreamId> LAST = SCHEMA.declare("last", StreamId.MAX);
    private static final Option<Integer> COUNT =
            SCHEMA.declare("count", Integer.MAX_VALUE, between(0, Integer.MAX_VALUE));
    private static final Option<Duration> MIN_IDLE = SCHEMA.declare("minIdle", Duration.ZERO, notNegative());
    private static final Option<Optional<Name>> CONSUMER = SCHEMA.optional("consumer");

    private static final PendingQuery DEFAULTS = SCHEMA.defaults();

    private PendingQuery(Object[] values) {
        super(SCHEMA, values);
    }

    /** Every record. */
    public static PendingQuery all() {
        return DEFAULTS;
    }

    /** Lists the IDs from {@code first} to {@code last}, both included. */
    public PendingQuery withRange(StreamId first, StreamId last) {
        return with(FIRST, first, LAST, last);
    }

    /** Lists at most {@code count} records. */
    public PendingQuery withCount(int count) {
        return with(COUNT, count);
    }

    /** Lists released records, and those idle for at least {@code minIdle}. */
    public PendingQuery withMinIdle(Duration minIdle) {
        return with(MIN_IDLE, minIdle);
    }

    /** Lists only this consumer's records. */
    public PendingQuery withConsumer(Name consumer) {
        return with(CONSUMER, Optional.ofNullable(consumer));
    }

    /** The lowest ID to list. */
    public StreamId first() {
        return get(FIRST);
    }

    /** The highest ID to list. */
    public StreamId last() {
        return get(LAST);
    }

    /** The most records to list. */
    public int count() {
        return get(COUNT);
    }

    /** The least idle time to list. */
    public Duration minIdle() {
        return get(MIN_IDLE);
    }

    /** Whose records to list, if not all. */
    public Optional<Name> consumer() {
        return get(CONSUMER);
    }
}
