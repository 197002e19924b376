package dev.millrace;

import dev.millrace.internal.settings.Option;
import dev.millrace.internal.settings.Options;
import dev.millrace.internal.settings.Schema;
import dev.millrace.internal.text.Checks;
import java.util.Optional;
import java.util.OptionalLong;

/** Which old entries to remove. Immutable. Exact unless made {@link #approximately approximate}. */
public final class Trim extends Options<Trim> {
    private static final Schema<Trim> SCHEMA = new Schema<>(Trim::new);

    private static final Option<Long> MAX_LENGTH = SCHEMA.declare("maxLength", Long.MAX_VALUE);
    private static final Option<Optional<StreamId>> MIN_ID = SCHEMA.optional("minId");
    private static final Option<Boolean> APPROXIMATE = SCHEMA.declare("approximate", false);
    private static final Option<OptionalLong> LIMIT = SCHEMA.declare("limit", OptionalLong.empty());
    private static final Option<References> REFERENCES = SCHEMA.declare("references", References.KEEP);

    private static final Trim NOTHING = SCHEMA.defaults();

    private Trim(Object[] values) {
        super(SCHEMA, values);
    }

    /** Keeps the newest {@code length} entries (MAXLEN). */
    public static Trim toLength(long length) {
        return NOTHING.with(MAX_LENGTH, Checks.atLeast("A trim's length", length, 0));
    }

    /** Keeps the entries from {@code minId} on (MINID). */
    public static Trim before(StreamId minId) {
        return NOTHING.with(MIN_ID, Optional.of(minId));
    }

    /** Removes whole blocks only ({@code ~}), and at most a hundred blocks' worth of entries. */
    public Trim approximately() {
        return with(APPROXIMATE, true, LIMIT, OptionalLong.empty());
    }

    /** Removes whole blocks only, and at most {@code limit} entries; 0 lifts the limit. */
    public Trim approximately(long limit) {
        return with(APPROXIMATE, true, LIMIT, OptionalLong.of(Checks.atLeast("A trim's limit", limit, 0)));
    }

    /** Treats groups' references as told. With any but {@code KEEP}, an approximate trim does not round to blocks. */
    public Trim withReferences(References references) {
        return with(REFERENCES, references);
    }

    /** The length to keep; {@code Long.MAX_VALUE} for a trim by ID. */
    public long maxLength() {
        return get(MAX_LENGTH);
    }

    /** The lowest ID to keep, for a trim by ID. */
    public Optional<StreamId> minId() {
        return get(MIN_ID);
    }

    /** Whether it is approximate. */
    public boolean isApproximate() {
        return get(APPROXIMATE);
    }

    /** The limit, if one was given. */
    public OptionalLong limit() {
        return get(LIMIT);
    }

    /** How references are treated. */
    public References references() {
        return get(REFERENCES);
    }
}
