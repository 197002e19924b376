package dev.millrace;

import static dev.millrace.internal.settings.Check.atLeast;

import dev.millrace.internal.settings.Option;
import dev.millrace.internal.settings.Options;
import dev.millrace.internal.settings.Schema;
import java.util.Optional;

/** XCLAIM's options. Immutable: each {@code with} method returns a copy. */
public final class ClaimOptions extends Options<ClaimOptions> {
    private static final Schema<ClaimOptions> SCHEMA = new Schema<>(ClaimOptions::new);

    private static final Option<Optional<Long>> DELIVERED_AT_MILLIS = SCHEMA.optional("deliveredAtMillis");
    private static final Option<Optional<Long>> DELIVERIES = SCHEMA.optional("deliveries", atLeast(0));
    private static final Option<Boolean> FORCE = SCHEMA.declare("force", false);
    private static final Option<Boolean> IDS_ONLY = SCHEMA.declare("idsOnly", false);
    private static final Option<Optional<StreamId>> LAST_ID = SCHEMA.optional("lastId");

    private static final ClaimOptions DEFAULTS = SCHEMA.defaults();

    // For hot paths.
    private final Optional<Long> deliveredAtMillis = get(DELIVERED_AT_MILLIS);
    private final Optional<Long> deliveries = get(DELIVERIES);
    private final boolean idsOnly = get(IDS_ONLY);

    private ClaimOptions(Object[] values) {
        super(SCHEMA, values);
    }

    /** A plain claim. */
    public static ClaimOptions defaults() {
        return DEFAULTS;
    }

    /** Records this Unix time as the delivery time (TIME, IDLE). A negative or future time means now. */
    public ClaimOptions withDeliveredAtMillis(long millis) {
        return with(DELIVERED_AT_MILLIS, Optional.of(millis));
    }

    /** Sets the delivery count instead of adding one (RETRYCOUNT). */
    public ClaimOptions withDeliveries(long count) {
        return with(DELIVERIES, Optional.of(count));
    }

    /** Claims an existing entry even if it is not pending (FORCE). */
    public ClaimOptions withForce(boolean force) {
        return with(FORCE, force);
    }

    /** Copies no fields and adds nothing to delivery counts (JUSTID). */
    public ClaimOptions withIdsOnly(boolean idsOnly) {
        return with(IDS_ONLY, idsOnly);
    }

    /** Raises the group's cursor to {@code id} if it is below (LASTID). */
    public ClaimOptions withLastId(StreamId id) {
        return with(LAST_ID, Optional.ofNullable(id));
    }

    /** The delivery time to record in place of now, if any. */
    public Optional<Long> deliveredAtMillis() {
        return deliveredAtMillis;
    }

    /** The delivery count to record, if any. */
    public Optional<Long> deliveries() {
        return deliveries;
    }

    /** Whether an entry that is not pending is claimed too. */
    public boolean force() {
        return get(FORCE);
    }

    /** Whether only IDs are returned. */
    public boolean idsOnly() {
        return idsOnly;
    }

    /** The ID to raise the group's cursor to, if any. */
    public Optional<StreamId> lastId() {
        return get(LAST_ID);
    }
}
