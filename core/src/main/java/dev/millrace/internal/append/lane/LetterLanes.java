package dev.millrace.internal.append.lane;

import dev.millrace.Name;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The lanes through which groups send their dead letters. Each is named after its group's serial, which no rename changes. */
public final class LetterLanes {
    public static final long NO_GROUP = 0;
    private static final String PREFIX = "millrace.dead-letters.";
    private static final Pattern NAME = Pattern.compile(Pattern.quote(PREFIX) + "[0-9]{1,18}");

    private LetterLanes() {}

    public static Name nameOf(long group) {
        return Name.of(PREFIX + group);
    }

    /** {@link #NO_GROUP} for any other producer. */
    public static long groupOf(@Nullable Name producer) {
        String name = String.valueOf(producer);
        return NAME.matcher(name).matches() ? Long.parseLong(name.substring(PREFIX.length())) : NO_GROUP;
    }
}
