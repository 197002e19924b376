package dev.millrace.internal.settings;

import dev.millrace.Name;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.Units;
import java.time.Duration;

/** A group's back-off, which is typed as FIRST..LONGEST. */
public record Backoff(Duration first, Duration longest) {
    public static final Backoff NONE = new Backoff(Duration.ZERO, Duration.ZERO);
    public static final ValueType<Backoff> TEXT = new ValueType<>(Backoff::parse, Backoff::show);
    public static final Words<Backoff> WORDS = new Words<>(
            2,
            (words, backoff) -> words.put(backoff.first.toMillis()).put(backoff.longest.toMillis()),
            words -> new Backoff(Duration.ofMillis(words.get()), Duration.ofMillis(words.get())));

    public Backoff {
        first = Duration.ofMillis(Checks.millis("The first back-off", first));
        longest = Duration.ofMillis(Checks.millis("The longest back-off", longest));
        Checks.atLeast("The longest back-off in ms", longest.toMillis(), first.toMillis());
    }

    private static Backoff parse(Name text) {
        String[] ends = text.toString().split("\\.\\.", 2);
        return new Backoff(parseEnd(ends[0]), parseEnd(ends[ends.length - 1]));
    }

    private static Duration parseEnd(String text) {
        return ValueType.TIME.orOff(Duration.ZERO).parse().apply(Name.of(text));
    }

    private Name show() {
        return Name.of(longest.isZero() ? ValueType.OFF : Units.exactTime(first) + ".." + Units.exactTime(longest));
    }
}
