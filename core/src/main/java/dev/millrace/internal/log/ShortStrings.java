package dev.millrace.internal.log;

import dev.millrace.internal.offheap.record.FieldType;
import java.nio.charset.StandardCharsets;

/** The strings of the short texts that one reader has met lately. Symbols and codes repeat, and so are made once. */
final class ShortStrings {
    private static final int PLACE_BITS = 7;

    // A place that is still zero stands for the empty text, which only the first place can be asked for.
    private final long[] texts = new long[1 << PLACE_BITS];
    private final String[] strings = new String[1 << PLACE_BITS];

    ShortStrings() {
        strings[0] = "";
    }

    String of(long shortText) {
        int place = (int) ((shortText * 0x9E37_79B9_7F4A_7C15L) >>> (Long.SIZE - PLACE_BITS));
        return texts[place] == shortText ? strings[place] : make(place, shortText);
    }

    private String make(int place, long shortText) {
        byte[] bytes = new byte[FieldType.lengthOfShortText(shortText)];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (shortText >>> (Byte.SIZE * i));
        }
        strings[place] = new String(bytes, StandardCharsets.US_ASCII);
        texts[place] = shortText;
        return strings[place];
    }
}
