package dev.millrace;

import static dev.millrace.internal.settings.Check.between;
import static dev.millrace.internal.settings.Check.wholeMillis;
import static dev.millrace.internal.settings.ValueType.FIELD;
import static dev.millrace.internal.settings.ValueType.INT_COUNT;
import static dev.millrace.internal.settings.ValueType.NAME;
import static dev.millrace.internal.settings.ValueType.SWITCH;
import static dev.millrace.internal.settings.ValueType.TIME;

import dev.millrace.internal.settings.Backoff;
import dev.millrace.internal.settings.FieldFilter;
import dev.millrace.internal.settings.Option;
import dev.millrace.internal.settings.Options;
import dev.millrace.internal.settings.Schema;
import dev.millrace.internal.settings.Words;
import dev.millrace.internal.text.Checks;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Settings stored with a group. All are off by default, except {@link #takeoverOnDeath} and {@link #holdKey}. Immutable: each {@code with} method returns a copy. */
public final class GroupSettings extends Options<GroupSettings> {
    private static final Schema<GroupSettings> SCHEMA = new Schema<>(GroupSettings::new);

    // Word 24 names the file that holds orderBy and filter.
    private static final Option<Integer> MAX_IN_FLIGHT = SCHEMA.declare("maxInFlight", 0, between(0, 1_000_000))
            .storedAt(0, Words.INT)
            .typed(INT_COUNT.orOff(0), "Pending entries that one consumer may hold");
    private static final Option<Boolean> TAKEOVER_ON_DEATH = SCHEMA.declare("takeoverOnDeath", true)
            .storedAt(1, Words.FLAG)
            .typedAs("takeover", SWITCH, "Release a dead consumer's entries");
    private static final Option<Duration> IDLE_TIMEOUT = SCHEMA.declare("idleTimeout", Duration.ZERO, wholeMillis())
            .storedAt(2, Words.MILLIS)
            .typed(TIME.orOff(Duration.ZERO), "Release entries pending for this long");
    private static final Option<Backoff> BACKOFF = SCHEMA.declare("backoff", Backoff.NONE)
            .storedAt(3, Backoff.WORDS)
            .typed(Backoff.TEXT, "Delay of a retry, doubling: FIRST..LONGEST");
    private static final Option<Integer> MAX_DELIVERIES = SCHEMA.declare(
                    "maxDeliveries", 0, between(0, Integer.MAX_VALUE))
            .storedAt(5, Words.INT)
            .typed(INT_COUNT.orOff(0), "Deliveries before a dead letter");
    private static final Option<Optional<Name>> DEAD_LETTER_STREAM = SCHEMA.optional(
                    "deadLetterStream", GroupSettings::shortName)
            .storedAt(6, Words.SHORT_NAME)
            .typed(NAME, "Where dead letters go");
    private static final Option<Optional<Field>> ORDER_BY = SCHEMA.optional("orderBy", GroupSettings::shortField)
            .typed(FIELD, "Keep the entries with one value of this field in order");
    private static final Option<Boolean> HOLD_KEY = SCHEMA.declare("holdKey", true)
            .storedAt(23, Words.FLAG)
            .typed(SWITCH, "In an ordered group, a dead letter's key waits for it");
    private static final Option<FieldFilter> FILTER = SCHEMA.declare(
                    "filter", FieldFilter.NONE, GroupSettings::onShortField)
            .typed(FieldFilter.TEXT, "Only entries that match: FIELD=PATTERN,PATTERN");
    private static final Option<Integer> SHARES = SCHEMA.declare("shares", 1, between(1, 64))
            .storedAt(25, Words.INT_LESS_ONE)
            .typed(INT_COUNT, "Machines of a cluster that can deliver at once");

    private static final GroupSettings DEFAULTS = SCHEMA.defaults();

    // For hot paths.
    private final int maxInFlight = get(MAX_IN_FLIGHT);
    private final int maxDeliveries = get(MAX_DELIVERIES);
    private final Optional<Name> deadLetterStream = get(DEAD_LETTER_STREAM);
    private final Optional<Field> orderBy = get(ORDER_BY);
    private final boolean holdKey = get(HOLD_KEY);
    private final int shares = get(SHARES);

    private GroupSettings(Object[] values) {
        super(SCHEMA, values);
    }

    /** The defaults. */
    public static GroupSettings defaults() {
        return DEFAULTS;
    }

    /** Gives a consumer nothing more while it has this many entries pending, up to 1,000,000; 0 turns this off. */
    public GroupSettings withMaxInFlight(int entries) {
        return with(MAX_IN_FLIGHT, entries);
    }

    /** Releases the pending entries of an attached consumer once its process is dead. On by default. */
    public GroupSettings withTakeoverOnDeath(boolean takeOver) {
        return with(TAKEOVER_ON_DEATH, takeOver);
    }

    /** Releases entries that have been pending for this long, whoever holds them; zero turns this off. */
    public GroupSettings withIdleTimeout(Duration timeout) {
        return with(IDLE_TIMEOUT, timeout);
    }

    /** Delays a release, and XNACK, by {@code first}, doubling with each delivery up to {@code longest}. */
    public GroupSettings withBackoff(Duration first, Duration longest) {
        return with(BACKOFF, new Backoff(first, longest));
    }

    /** Makes a dead letter of an entry that would be delivered more often than this; 0 turns this off. It needs a dead-letter stream. */
    public GroupSettings withMaxDeliveries(int deliveries) {
        return with(MAX_DELIVERIES, deliveries);
    }

    /** Sends dead letters to this stream, which is created when needed; null for none. Its name is at most 128 bytes. */
    public GroupSettings withDeadLetterStream(@Nullable Name stream) {
        return with(DEAD_LETTER_STREAM, Optional.ofNullable(stream));
    }

    /**
     * Keeps entries with the same value of {@code key} in order: only the oldest unsettled one is ever out. An entry without
     * the field waits for nothing. Null turns this off. It can change only while the group has nothing pending or waiting.
     */
    public GroupSettings withOrderBy(@Nullable Field key) {
        return with(ORDER_BY, Optional.ofNullable(key));
    }

    /** In an {@linkplain #withOrderBy ordered} group, has a dead letter's key wait until the letter is redriven or discarded. On by default. */
    public GroupSettings withHoldKey(boolean hold) {
        return with(HOLD_KEY, hold);
    }

    /**
     * Gives the group only the entries whose {@code field} matches one of the patterns, which are Redis's globs over UTF-8
     * bytes: up to 4,096 of 1,024 bytes each. A null field turns this off. A change applies from the cursor on.
     */
    public GroupSettings withFilter(@Nullable Field field, String... patterns) {
        return with(FILTER, new FieldFilter(Optional.ofNullable(field), List.of(patterns)));
    }

    /**
     * Splits the group into up to 64 shares, which a cluster spreads over the machines that have active consumers. An entry's share follows from
     * its key if the group is ordered, and else from its ordinal. Outside a cluster this changes nothing.
     */
    public GroupSettings withShares(int count) {
        return with(SHARES, count);
    }

    /** The most entries that one consumer may have pending; 0 for no limit. */
    public int maxInFlight() {
        return maxInFlight;
    }

    /** Whether a dead consumer's entries are released. */
    public boolean takeoverOnDeath() {
        return get(TAKEOVER_ON_DEATH);
    }

    /** How long an entry may stay pending before it is released; zero for ever. */
    public Duration idleTimeout() {
        return get(IDLE_TIMEOUT);
    }

    /** The delay of a release after the first delivery. */
    public Duration firstBackoff() {
        return get(BACKOFF).first();
    }

    /** The delay up to which the back-off doubles. */
    public Duration longestBackoff() {
        return get(BACKOFF).longest();
    }

    /** The deliveries after which an entry becomes a dead letter; 0 for no limit. */
    public int maxDeliveries() {
        return maxDeliveries;
    }

    /** Where dead letters go, if anywhere. */
    public Optional<Name> deadLetterStream() {
        return deadLetterStream;
    }

    /** The field whose values are kept in order, if any. */
    public Optional<Field> orderBy() {
        return orderBy;
    }

    /** Whether a dead letter's key waits for it. */
    public boolean holdKey() {
        return holdKey;
    }

    /** The field that the filter looks at, if there is one. */
    public Optional<Field> filterField() {
        return get(FILTER).field();
    }

    /** The filter's patterns; empty if there is none. */
    public List<String> filterPatterns() {
        return get(FILTER).patterns();
    }

    /** How many machines of a cluster can deliver at once. */
    public int shares() {
        return shares;
    }

    private static Name shortName(String option, Name stream) {
        Checks.between("The length of a dead-letter stream's name", stream.toBytes().length, 0, Words.MOST_NAME_BYTES);
        return stream;
    }

    private static Field shortField(String option, Field field) {
        Checks.between("The length of a field's name", field.toBytes().length, 0, 1024);
        return Field.of(field.toBytes());
    }

    private static FieldFilter onShortField(String option, FieldFilter filter) {
        return new FieldFilter(filter.field().map(field -> shortField(option, field)), filter.patterns());
    }
}
