package dev.millrace.internal.settings;

import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An immutable value for each option of a {@link Schema}. {@link #get} allocates nothing, but takes several loads, so a
 * class keeps what hot paths read in a final field as well.
 */
public abstract class Options<S extends Options<S>> {
    final Schema<S> schema;
    private final Object[] values;

    protected Options(Schema<S> schema, Object[] values) {
        this.schema = schema;
        this.values = values;
    }

    @SuppressWarnings("unchecked") // Only a V is ever put at the index of an Option<V>.
    protected final <V> V get(Option<V> option) {
        return isSet(option) ? (V) values[option.index] : option.defaultValue;
    }

    /** False if it has been left at its default. */
    final boolean isSet(Option<?> option) {
        return values[option.index] != null;
    }

    private List<?> all() {
        return schema.options.stream().map(this::get).toList();
    }

    protected final <V> S with(Option<V> option, V value) {
        return schema.constructor.apply(set(values.clone(), option, value));
    }

    /** Sets two options, in one copy. */
    protected final <V, W> S with(Option<V> option, V value, Option<W> other, W otherValue) {
        return schema.constructor.apply(set(set(values.clone(), option, value), other, otherValue));
    }

    private static <V> Object[] set(Object[] copy, Option<V> option, V value) {
        copy[option.index] = option.check.apply(option.name, Objects.requireNonNull(value, option.name));
        return copy;
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof Options<?> options && schema.equals(options.schema) && all().equals(options.all());
    }

    @Override
    public final int hashCode() {
        return all().hashCode();
    }

    /** Names the options that differ from their defaults. */
    @Override
    public final String toString() {
        return schema.options.stream()
                .filter(option -> !get(option).equals(option.defaultValue))
                .map(option -> option.name + "=" + (option.isSecret ? "(hidden)" : get(option)))
                .collect(Collectors.joining(", ", getClass().getSimpleName() + "[", "]"));
    }
}
