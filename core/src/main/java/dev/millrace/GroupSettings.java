package dev.millrace;

import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.Glob;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Settings stored with a group. All are off by default, as in Redis. Once takeover, the idle time-out, a back-off, a dead-letter stream or order is on, {@link ConsumerGroup#read} hands out released entries too. Immutable: each {@code with} method returns a copy. */
public final class GroupSettings {
    private static final GroupSettings DEFAULTS = new GroupSettings();
    private static final int MOST_FIELD_BYTES = 1024;
    private static final int MOST_PATTERNS = 4096;
    private static final int MOST_SHARES = 64;

    // Set only on a fresh copy, before it is returned.
    private int maxInFlight;
    private boolean takeoverOnDeath;
    private Duration idleTimeout = Duration.ZERO;
    private Duration firstBackoff = Duration.ZERO;
    private Duration longestBackoff = Duration.ZERO;
    private int maxDeliveries;
    private @Nullable Name deadLetterStream;
    private @Nullable Field orderBy;
    private boolean holdKey;
    private int shares = 1;
    private @Nullable Field filterField;
    private List<String> filterPatterns = List.of();

    private GroupSettings() {}

    /** The defaults. */
    public static GroupSettings defaults() {
        return DEFAULTS;
    }

    /** Gives a consumer nothing more while it has this many entries pending, up to 1,000,000; 0 turns this off. */
    public GroupSettings withMaxInFlight(int entries) {
        GroupSettings copy = copy();
        copy.maxInFlight = Checks.between("maxInFlight", entries, 0, 1_000_000);
        return copy;
    }

    /** Releases the pending entries of an attached consumer as soon as its process is dead. */
    public GroupSettings withTakeoverOnDeath(boolean takeOver) {
        GroupSettings copy = copy();
        copy.takeoverOnDeath = takeOver;
        return copy;
    }

    /** Releases entries that have been pending for this long, whoever holds them; zero turns this off. */
    public GroupSettings withIdleTimeout(Duration timeout) {
        GroupSettings copy = copy();
        copy.idleTimeout = Duration.ofMillis(Checks.millis("idleTimeout", timeout));
        return copy;
    }

    /** Delays {@link GroupConsumer#release(EntryView)} by {@code first}, doubling with each delivery up to {@code longest}. */
    public GroupSettings withBackoff(Duration first, Duration longest) {
        GroupSettings copy = copy();
        long firstMillis = Checks.millis("The first back-off", first);
        copy.firstBackoff = Duration.ofMillis(firstMillis);
        copy.longestBackoff = Duration.ofMillis(Checks.atLeast(
                "The longest back-off in ms", Checks.millis("The longest back-off", longest), firstMillis));
        return copy;
    }

    /** Makes a dead letter of an entry that would be delivered more often than this; 0 turns this off. It needs a dead-letter stream. */
    public GroupSettings withMaxDeliveries(int deliveries) {
        GroupSettings copy = copy();
        copy.maxDeliveries = Checks.between("maxDeliveries", deliveries, 0, Integer.MAX_VALUE);
        return copy;
    }

    /** Sends dead letters to this stream, which is created when needed; null for none. Its name is at most 128 bytes. */
    public GroupSettings withDeadLetterStream(@Nullable Name stream) {
        GroupSettings copy = copy();
        if (stream != null) {
            Checks.between("The length of a dead-letter stream's name", stream.toBytes().length, 0, 128);
        }
        copy.deadLetterStream = stream;
        return copy;
    }

    /**
     * Keeps entries with the same value of {@code key} in order: only the oldest unsettled one is ever out. An entry without
     * the field waits for nothing. Null turns this off. It can change only while the group has nothing pending or waiting.
     */
    public GroupSettings withOrderBy(@Nullable Field key) {
        GroupSettings copy = copy();
        copy.orderBy = checked(key);
        return copy;
    }

    /** Has a dead letter's key wait until the letter is redriven or discarded. It needs {@link #withOrderBy}. */
    public GroupSettings withHoldKey(boolean hold) {
        GroupSettings copy = copy();
        copy.holdKey = hold;
        return copy;
    }

    /**
     * Gives the group only the entries whose {@code field} matches one of the patterns, which are Redis's globs over UTF-8
     * bytes: up to 4,096 of 1,024 bytes each. A null field turns this off. A change applies from the cursor on.
     */
    public GroupSettings withFilter(@Nullable Field field, String... patterns) {
        GroupSettings copy = copy();
        copy.filterField = checked(field);
        Checks.between(
                "The number of a filter's patterns",
                patterns.length,
                field == null ? 0 : 1,
                field == null ? 0 : MOST_PATTERNS);
        copy.filterPatterns = List.of(patterns);
        copy.filterPatterns.forEach(pattern -> Checks.between(
                "The length of a filter's pattern", pattern.getBytes(StandardCharsets.UTF_8).length, 0, Glob.LONGEST));
        return copy;
    }

    /**
     * Splits the group into up to 64 shares, which a cluster spreads over the machines that have active consumers. An entry's share follows from
     * its key if the group is ordered, and else from its ordinal. Outside a cluster this changes nothing.
     */
    public GroupSettings withShares(int count) {
        GroupSettings copy = copy();
        copy.shares = Checks.between("shares", count, 1, MOST_SHARES);
        return copy;
    }

    private static @Nullable Field checked(@Nullable Field field) {
        if (field == null) {
            return null;
        }
        Checks.between("The length of a field's name", field.toBytes().length, 0, MOST_FIELD_BYTES);
        return Field.of(field.toBytes());
    }

    /** The most entries that one consumer may have pending; 0 for no limit. */
    public int maxInFlight() {
        return maxInFlight;
    }

    /** Whether a dead consumer's entries are released. */
    public boolean takeoverOnDeath() {
        return takeoverOnDeath;
    }

    /** How long an entry may stay pending before it is released; zero for ever. */
    public Duration idleTimeout() {
        return idleTimeout;
    }

    /** The delay of a release after the first delivery. */
    public Duration firstBackoff() {
        return firstBackoff;
    }

    /** The delay up to which the back-off doubles. */
    public Duration longestBackoff() {
        return longestBackoff;
    }

    /** The deliveries after which an entry becomes a dead letter; 0 for no limit. */
    public int maxDeliveries() {
        return maxDeliveries;
    }

    /** Where dead letters go, if anywhere. */
    public Optional<Name> deadLetterStream() {
        return Optional.ofNullable(deadLetterStream);
    }

    /** The field whose values are kept in order, if any. */
    public Optional<Field> orderBy() {
        return Optional.ofNullable(orderBy);
    }

    /** Whether a dead letter's key waits for it. */
    public boolean holdKey() {
        return holdKey;
    }

    /** The field that the filter looks at, if there is one. */
    public Optional<Field> filterField() {
        return Optional.ofNullable(filterField);
    }

    /** The filter's patterns; empty if there is none. */
    public List<String> filterPatterns() {
        return filterPatterns;
    }

    /** How many machines of a cluster can deliver at once. */
    public int shares() {
        return shares;
    }

    private GroupSettings copy() {
        GroupSettings copy = new GroupSettings();
        copy.maxInFlight = maxInFlight;
        copy.takeoverOnDeath = takeoverOnDeath;
        copy.idleTimeout = idleTimeout;
        copy.firstBackoff = firstBackoff;
        copy.longestBackoff = longestBackoff;
        copy.maxDeliveries = maxDeliveries;
        copy.deadLetterStream = deadLetterStream;
        copy.orderBy = orderBy;
        copy.holdKey = holdKey;
        copy.shares = shares;
        copy.filterField = filterField;
        copy.filterPatterns = filterPatterns;
        return copy;
    }
}
