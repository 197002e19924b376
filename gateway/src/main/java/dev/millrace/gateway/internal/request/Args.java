package dev.millrace.gateway.internal.request;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.Name;
import dev.millrace.gateway.internal.resp.Decimal;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;

/** A command's words. Index 0 is its name. */
public final class Args {
    private static final int LONGEST_QUOTE = 128;

    private final List<byte[]> words;

    public Args(List<byte[]> words) {
        this.words = words;
    }

    public int size() {
        return words.size();
    }

    /** Whether there is a word at {@code index}. */
    public boolean has(int index) {
        return index < words.size();
    }

    public byte[] bytes(int index) {
        return words.get(index);
    }

    public List<byte[]> from(int index) {
        return words.subList(index, words.size());
    }

    public Name name(int index) {
        return Name.of(bytes(index));
    }

    public String text(int index) {
        return new String(bytes(index), ISO_8859_1);
    }

    /** A word as Redis's errors quote it: up to its first NUL. */
    public String quote(int index) {
        String text = text(index);
        return text.indexOf(0) < 0 ? text : text.substring(0, text.indexOf(0));
    }

    /** As {@link #quote}, cut short. */
    public String quoteBriefly(int index) {
        String text = quote(index);
        return text.substring(0, Math.min(text.length(), LONGEST_QUOTE));
    }

    /** A word in lower case, to compare with keywords. */
    public String word(int index) {
        return new String(bytes(index), 0, Math.min(bytes(index).length, LONGEST_QUOTE), ISO_8859_1)
                .toLowerCase(Locale.ROOT);
    }

    public boolean is(int index, char symbol) {
        return bytes(index).length == 1 && bytes(index)[0] == symbol;
    }

    /** Whether the word is this lower-case keyword, and at least {@code values} more words follow. */
    public boolean isOption(int index, String keyword, int values) {
        return has(index + values)
                && bytes(index).length == keyword.length()
                && word(index).equals(keyword);
    }

    public long integer(int index) {
        return integer(index, "value is not an integer or out of range");
    }

    public long integer(int index, String fault) {
        return integer(index, Long.MIN_VALUE, fault);
    }

    /** An integer of at least {@code least}, with one error for every other word. */
    public long integer(int index, long least, String fault) {
        OptionalLong value = Decimal.parse(bytes(index), 0, bytes(index).length);
        if (value.isEmpty() || value.getAsLong() < least) {
            throw Refusal.err(fault);
        }
        return value.getAsLong();
    }

    /** An integer of at least {@code least}, with its own error for a smaller one. */
    public long atLeast(int index, long least, String fault) {
        long value = integer(index);
        if (value < least) {
            throw Refusal.err(fault);
        }
        return value;
    }

    public Refusal subcommandSyntax() {
        return Refusal.err("unknown subcommand or wrong number of arguments for '%s'. Try %s HELP."
                .formatted(quoteBriefly(1), word(0).toUpperCase(Locale.ROOT)));
    }

    /** A count for the Java API, whose counts are {@code int}s from zero up. */
    public static int clamp(long count) {
        return (int) Math.max(0, Math.min(count, Integer.MAX_VALUE));
    }
}
