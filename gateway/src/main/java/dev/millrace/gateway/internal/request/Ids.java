package dev.millrace.gateway.internal.request;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.StreamId;
import dev.millrace.gateway.internal.resp.InlineCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The spellings of an ID. These are laxer than {@link StreamId#parse}: a part may start with blanks. */
public final class Ids {
    private static final int LONGEST = 127;

    private Ids() {}

    /** {@code ms-seq}, or {@code ms} for {@code ms-0}. */
    public static StreamId exact(byte[] word) {
        return orRefuse(parse(word, 0, word.length, 0));
    }

    public static boolean isExact(byte[] word) {
        return parse(word, 0, word.length, 0) != null;
    }

    /** All are parsed before any is used, so that a bad one changes nothing. */
    public static List<StreamId> allExact(List<byte[]> words) {
        List<StreamId> ids = new ArrayList<>(words.size());
        words.forEach(word -> ids.add(exact(word)));
        return ids;
    }

    /** The {@code ms} of {@code ms-*}, or empty if the word has another form. */
    public static OptionalLong millisOfWildcard(byte[] word) {
        int dash = word.length - 2;
        if (dash < 0 || word[dash] != '-' || word[dash + 1] != '*' || word.length > LONGEST) {
            return OptionalLong.empty();
        }
        return part(word, 0, dash);
    }

    /** An ID, {@code -} or {@code +}. */
    public static StreamId bound(byte[] word, long missingSequence) {
        if (word.length == 1 && (word[0] == '-' || word[0] == '+')) {
            return word[0] == '-' ? StreamId.MIN : StreamId.MAX;
        }
        return orRefuse(parse(word, 0, word.length, missingSequence));
    }

    /** The first ID of a range, which {@code (} makes exclusive. */
    public static StreamId start(byte[] word) {
        if (!isExclusive(word)) {
            return bound(word, 0);
        }
        StreamId id = orRefuse(parse(word, 1, word.length, 0));
        if (id.equals(StreamId.MAX)) {
            throw Refusal.err("invalid start ID for the interval");
        }
        return id.next();
    }

    /** The last ID of a range, which {@code (} makes exclusive. */
    public static StreamId end(byte[] word) {
        if (!isExclusive(word)) {
            return bound(word, -1);
        }
        StreamId id = orRefuse(parse(word, 1, word.length, -1));
        if (id.equals(StreamId.MIN)) {
            throw Refusal.err("invalid end ID for the interval");
        }
        return id.previous();
    }

    private static boolean isExclusive(byte[] word) {
        return word.length > 1 && word[0] == '(';
    }

    private static StreamId orRefuse(@Nullable StreamId id) {
        if (id == null) {
            throw Refusal.err("Invalid stream ID specified as stream command argument");
        }
        return id;
    }

    private static @Nullable StreamId parse(byte[] word, int from, int to, long missingSequence) {
        if (to - from > LONGEST) {
            return null;
        }
        int dash = from;
        while (dash < to && word[dash] != '-') {
            dash++;
        }
        OptionalLong millis = part(word, from, dash);
        OptionalLong sequence = dash == to ? OptionalLong.of(missingSequence) : part(word, dash + 1, to);
        return millis.isPresent() && sequence.isPresent()
                ? new StreamId(millis.getAsLong(), sequence.getAsLong())
                : null;
    }

    private static OptionalLong part(byte[] word, int from, int to) {
        int first = from;
        while (first < to && InlineCommand.isBlank(word[first])) {
            first++;
        }
        try {
            return OptionalLong.of(Long.parseUnsignedLong(new String(word, first, to - first, ISO_8859_1)));
        } catch (NumberFormatException e) {
            return OptionalLong.empty();
        }
    }
}
