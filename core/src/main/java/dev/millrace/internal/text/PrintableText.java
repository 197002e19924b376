package dev.millrace.internal.text;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/** Turns users' bytes into text that cannot act on a terminal or a log. */
public final class PrintableText {
    private PrintableText() {}

    public static String of(byte[] bytes) {
        CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
        ByteBuffer input = ByteBuffer.wrap(bytes);
        CharBuffer decoded = CharBuffer.allocate(bytes.length);
        StringBuilder text = new StringBuilder(bytes.length);
        while (input.hasRemaining()) {
            CoderResult result = decoder.decode(input, decoded.clear(), true);
            decoded.flip().codePoints().forEach(codePoint -> append(text, codePoint));
            if (result.isError()) {
                escape(text, input.get());
            }
        }
        return text.toString();
    }

    /** Whether a terminal may act on this character, or hide it, instead of showing it. */
    public static boolean isActive(int codePoint) {
        return switch (Character.getType(codePoint)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> true;
            default -> false;
        };
    }

    private static void append(StringBuilder text, int codePoint) {
        if (isActive(codePoint)) {
            for (byte unit : Character.toString(codePoint).getBytes(StandardCharsets.UTF_8)) {
                escape(text, unit);
            }
        } else {
            text.append(codePoint == '\\' ? "\\" : "").appendCodePoint(codePoint);
        }
    }

    private static void escape(StringBuilder text, byte unit) {
        text.append("\\x").append(HexFormat.of().toHexDigits(unit));
    }
}
