package dev.millrace.internal.settings;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The one declaration of an option. It is completed in the statement that {@linkplain Schema#declare declares} it. */
public final class Option<V> {
    record Stored<V>(int firstWord, Words<V> form) {}

    record Typed<V>(String name, ValueType<V> type, String meaning) {}

    final int index;
    final String name;
    final V defaultValue;
    final Check<V> check;

    @Nullable
    Stored<V> stored;

    @Nullable
    Typed<V> typed;

    boolean isSecret;

    Option(int index, String name, V defaultValue, Check<V> check) {
        this.index = index;
        this.name = name;
        this.defaultValue = defaultValue;
        this.check = check;
    }

    /** Gives it a place in its class's stored words. A new option goes after the last word, and zero must mean "off". */
    public Option<V> storedAt(int firstWord, Words<V> form) {
        stored = new Stored<>(firstWord, form);
        return this;
    }

    /** Lets people type it, as {@code max-in-flight} if it is called {@code maxInFlight}. */
    public Option<V> typed(ValueType<V> type, String meaning) {
        return typedAs(name.replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT), type, meaning);
    }

    public Option<V> typedAs(String typedName, ValueType<V> type, String meaning) {
        typed = new Typed<>(typedName, type, meaning);
        return this;
    }

    /** Keeps its value out of {@code toString}. */
    public Option<V> secret() {
        isSecret = true;
        return this;
    }
}
