package dev.millrace;

import static dev.millrace.internal.settings.Check.atLeast;

import dev.millrace.internal.settings.Option;
import dev.millrace.internal.settings.Options;
import dev.millrace.internal.settings.Schema;
import java.util.Optional;

/** XNACK's options. Immutable: each {@code with} method returns a copy. */
public final class ReleaseOptions extends Options<ReleaseOptions> {
    private static final Schema<ReleaseOptions> SCHEMA = new Schema<>(ReleaseOptions::new);

    private static final Option<Boolean> UNCOUNTED = SCHEMA.declare("uncounted", false);
    private static final Option<Optional<Long>> DELIVERIES = SCHEMA.optional("deliveries", atLeast(0));
    private static final Option<Boolean> FORCE = SCHEMA.declare("force", false);
    private static final Option<Boolean> FOR_CLAIMS = SCHEMA.declare("forClaims", false);

    private static final ReleaseOptions DEFAULTS = SCHEMA.defaults();

    private ReleaseOptions(Object[] values) {
        super(SCHEMA, values);
    }

    /** Keeps the delivery count (FAIL). */
    public static ReleaseOptions defaults() {
        return DEFAULTS;
    }

    /** Takes the latest delivery off the count, and skips the back-off (SILENT). */
    public ReleaseOptions withUncounted(boolean uncounted) {
        return with(UNCOUNTED, uncounted);
    }

    /** Sets the delivery count outright (RETRYCOUNT); {@code Long.MAX_VALUE} is FATAL. */
    public ReleaseOptions withDeliveries(long count) {
        return with(DELIVERIES, Optional.of(count));
    }

    /** Adds a released record for an existing entry that is not pending (FORCE). */
    public ReleaseOptions withForce(boolean force) {
        return with(FORCE, force);
    }

    /**
     * Leaves the entry to claims and attached consumers, as XNACK does. {@link ConsumerGroup#read} then hands it out only if the group
     * has order, an idle time-out, a back-off or a dead-letter stream.
     */
    public ReleaseOptions withForClaims(boolean forClaims) {
        return with(FOR_CLAIMS, forClaims);
    }

    /** Whether the latest delivery is taken off the count. */
    public boolean uncounted() {
        return get(UNCOUNTED);
    }

    /** The delivery count to record, if any. */
    public Optional<Long> deliveries() {
        return get(DELIVERIES);
    }

    /** Whether an entry that is not pending is released too. */
    public boolean force() {
        return get(FORCE);
    }

    /** Whether a plain read leaves the entry. */
    public boolean forClaims() {
        return get(FOR_CLAIMS);
    }
}
