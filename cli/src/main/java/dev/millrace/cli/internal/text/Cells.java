package dev.millrace.cli.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.text.PrintableText;
import java.util.Base64;
import java.util.regex.Pattern;

/**
 * Bytes as a CSV cell that neither a spreadsheet nor a terminal acts on, and back.
 *
 * <pre>
 * ESZ6, -1.5     as they are
 * =A1, 'x        '=A1, ''x       an apostrophe makes it text
 * (no bytes)     '               because an empty cell means that the entry lacks the field
 * anything else  'base64:/w==    binary, control characters, or a formula behind a semicolon
 * </pre>
 */
public final class Cells {
    private static final String BASE64 = "'base64:";
    private static final String FORMULA = "[\\s\\p{Z}\"]*+[-=+@－＝＋＠]";
    private static final Pattern NEEDS_APOSTROPHE = Pattern.compile("'|\\z|" + FORMULA);
    private static final Pattern SIGNED_NUMBER = Pattern.compile("[-+]\\d+(\\.\\d+)?");
    // Where the list separator is a semicolon, a spreadsheet starts a new cell here, quoted or not.
    private static final Pattern INNER_FORMULA = Pattern.compile("[;\\n][ \\p{Z}\"]*+[-=+@－＝＋＠]");

    private Cells() {}

    /** A quick test for the usual values, which are their own cells and need no quotes. */
    public static boolean isPlain(byte[] bytes) {
        boolean isNegative = bytes.length > 0 && bytes[0] == '-';
        int first = isNegative ? 1 : 0;
        int points = 0;
        for (int at = first; at < bytes.length; at++) {
            int unit = bytes[at];
            boolean isInner = at > first && at < bytes.length - 1;
            boolean isLetter = (unit | ' ') >= 'a' && (unit | ' ') <= 'z';
            boolean fits = (unit >= '0' && unit <= '9')
                    || (isNegative
                            ? isInner && unit == '.' && ++points == 1
                            : isLetter || (isInner && ".:-_/ ".indexOf(unit) >= 0));
            if (!fits) {
                return false;
            }
        }
        return bytes.length > first;
    }

    public static String encode(byte[] bytes) {
        String text = SafeText.decode(bytes).orElse(null);
        if (text == null
                || text.codePoints().anyMatch(point -> point != '\n' && PrintableText.isActive(point))
                || INNER_FORMULA.matcher(text).find()) {
            return BASE64 + Base64.getEncoder().encodeToString(bytes);
        }
        return NEEDS_APOSTROPHE.matcher(text).lookingAt()
                        && !SIGNED_NUMBER.matcher(text).matches()
                ? "'" + text
                : text;
    }

    /** Undoes {@link #encode}. An apostrophe that it would not have added stays. */
    public static byte[] decode(String cell) {
        if (cell.startsWith(BASE64)) {
            return Base64.getDecoder().decode(cell.substring(BASE64.length()));
        }
        boolean marked = cell.startsWith("'")
                && NEEDS_APOSTROPHE.matcher(cell).region(1, cell.length()).lookingAt();
        return (marked ? cell.substring(1) : cell).getBytes(UTF_8);
    }
}
