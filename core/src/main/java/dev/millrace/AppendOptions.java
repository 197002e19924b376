package dev.millrace;

import dev.millrace.internal.settings.Option;
import dev.millrace.internal.settings.Options;
import dev.millrace.internal.settings.Schema;
import java.util.Optional;

/** XADD's options. Immutable: each {@code with} method returns a copy. */
public final class AppendOptions extends Options<AppendOptions> {
    private static final Schema<AppendOptions> SCHEMA = new Schema<>(AppendOptions::new);

    private static final Option<Optional<StreamId>> ID = SCHEMA.optional("id");
    private static final Option<Optional<Long>> ID_MILLIS = SCHEMA.optional("idMillis");
    private static final Option<Optional<Trim>> TRIM = SCHEMA.optional("trim");
    private static final Option<Optional<Name>> PRODUCER = SCHEMA.optional("producer");
    private static final Option<Optional<Name>> IDEMPOTENCY_KEY = SCHEMA.optional("idempotencyKey");

    private static final AppendOptions DEFAULTS = SCHEMA.defaults();

    private AppendOptions(Object[] values) {
        super(SCHEMA, values);
    }

    /** An automatic ID, no trim and no idempotency key. */
    public static AppendOptions defaults() {
        return DEFAULTS;
    }

    /** Uses this ID. */
    public AppendOptions withId(StreamId id) {
        return with(ID, Optional.ofNullable(id), ID_MILLIS, Optional.empty());
    }

    /** Uses the next free sequence in this millisecond ({@code ms-*}). */
    public AppendOptions withIdMillis(long millis) {
        return with(ID_MILLIS, Optional.of(millis), ID, Optional.empty());
    }

    /** Trims after the append. */
    public AppendOptions withTrim(Trim trim) {
        return with(TRIM, Optional.ofNullable(trim));
    }

    /** If this producer has used this key lately, returns that entry's ID and does nothing else (IDMP). Needs an automatic ID. */
    public AppendOptions withIdempotencyKey(Name producer, Name key) {
        return with(PRODUCER, Optional.ofNullable(producer), IDEMPOTENCY_KEY, Optional.ofNullable(key));
    }

    /** As {@link #withIdempotencyKey}, with a key made from the entry's pairs in any order (IDMPAUTO). */
    public AppendOptions withContentKey(Name producer) {
        return with(PRODUCER, Optional.ofNullable(producer), IDEMPOTENCY_KEY, Optional.empty());
    }

    /** The explicit ID, if any. */
    public Optional<StreamId> id() {
        return get(ID);
    }

    /** The ID's first part, if only that is given. */
    public Optional<Long> idMillis() {
        return get(ID_MILLIS);
    }

    /** The trim that follows the append, if any. */
    public Optional<Trim> trim() {
        return get(TRIM);
    }

    /** Whose idempotency keys apply, if any. */
    public Optional<Name> producer() {
        return get(PRODUCER);
    }

    /** The idempotency key, unless it comes from the entry's content. */
    public Optional<Name> idempotencyKey() {
        return get(IDEMPOTENCY_KEY);
    }
}
