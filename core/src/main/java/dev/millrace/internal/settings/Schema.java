package dev.millrace.internal.settings;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The options of the class {@code S}, in the order in which it declares them while it is initialised. */
public final class Schema<S> {
    final Function<Object[], S> constructor;
    final List<Option<?>> options = new ArrayList<>();

    public Schema(Function<Object[], S> constructor) {
        this.constructor = constructor;
    }

    public <V> Option<V> declare(String name, V defaultValue, Check<V> check) {
        Option<V> option = new Option<>(options.size(), name, defaultValue, check);
        options.add(option);
        return option;
    }

    /** Declares an option that takes any value. */
    public <V> Option<V> declare(String name, V defaultValue) {
        return declare(name, defaultValue, (unused, value) -> value);
    }

    /** Declares an option that is absent by default, and takes any value. */
    public <V> Option<Optional<V>> optional(String name) {
        return declare(name, Optional.empty());
    }

    public <V> Option<Optional<V>> optional(String name, Check<V> check) {
        return declare(name, Optional.empty(), Check.ifPresent(check));
    }

    /** Call it after the last declaration. */
    public S defaults() {
        return constructor.apply(new Object[options.size()]);
    }
}
