package dev.millrace.cli.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.text.PrintableText;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Keeps users' bytes from acting on a terminal or a shell. */
public final class SafeText {
    private static final Pattern PLAIN_WORD = Pattern.compile("[\\w@%+:,./-][\\w@%+:,./=-]*");

    private SafeText() {}

    /** The text as one inert line. Text that is already safe stays as it is. */
    public static String line(String text) {
        return text.codePoints()
                .mapToObj(point -> PrintableText.isActive(point)
                        ? of(Character.toString(point).getBytes(UTF_8))
                        : Character.toString(point))
                .collect(Collectors.joining());
    }

    /** Any bytes, escaped as names are. */
    public static String of(byte[] bytes) {
        return PrintableText.of(bytes);
    }

    /** The bytes as text, if they are well-formed UTF-8. */
    public static Optional<String> decode(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return Arrays.equals(text.getBytes(UTF_8), bytes) ? Optional.of(text) : Optional.empty();
    }

    /** The bytes as one word that can be pasted into bash or zsh. */
    public static String shellWord(byte[] bytes) {
        String shown = of(bytes);
        if (PLAIN_WORD.matcher(shown).matches()) {
            return shown;
        }
        return shown.contains("\\") || shown.contains("'")
                ? "$'" + shown.replace("'", "\\x27") + "'"
                : "'" + shown + "'";
    }
}
