package dev.millrace.internal.text;

import java.util.Optional;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;

/** Redis's patterns: {@code *}, {@code ?}, {@code [a-z]}, {@code [^a]} and backslash. No recursion, and no allocation. */
public final class Glob {
    /** Matching can take the pattern's length times the text's. */
    public static final int LONGEST = 1024;

    public static final int ANY_BYTE = -1;

    private final byte[] pattern;

    public Glob(byte[] pattern) {
        this.pattern = pattern.clone();
    }

    /** The byte that every match starts with, or {@link #ANY_BYTE}. */
    public int firstByte() {
        return pattern.length == 0 || "*?[\\".indexOf(unit(0)) >= 0 ? ANY_BYTE : unit(0);
    }

    /** The only text that matches, if the pattern has no special byte. */
    public Optional<byte[]> literal() {
        return IntStream.range(0, pattern.length).anyMatch(at -> "*?[\\".indexOf(unit(at)) >= 0)
                ? Optional.empty()
                : Optional.of(pattern.clone());
    }

    public boolean matches(DirectBuffer text) {
        int at = 0;
        int position = 0;
        // Only the latest star ever needs to take more.
        int afterStar = -1;
        int starEnd = 0;
        while (position < text.capacity()) {
            if (is(at, '*')) {
                afterStar = ++at;
                starEnd = position;
                if (at == pattern.length) {
                    return true;
                }
                continue;
            }
            at = at < pattern.length ? step(at, Byte.toUnsignedInt(text.getByte(position++))) : -1;
            if (at < 0) {
                if (afterStar < 0) {
                    return false;
                }
                at = afterStar;
                position = ++starEnd;
            }
        }
        while (is(at, '*')) {
            at++;
        }
        return at == pattern.length;
    }

    /** Where the pattern goes on if its element at {@code at} matches {@code unit}; otherwise -1. */
    private int step(int at, int unit) {
        if (is(at, '[')) {
            return stepOverClass(at + 1, unit);
        }
        int literal = is(at, '\\') && at + 1 < pattern.length ? at + 1 : at;
        return is(at, '?') || is(literal, unit) ? literal + 1 : -1;
    }

    private int stepOverClass(int first, int unit) {
        boolean negated = is(first, '^');
        boolean found = false;
        int at = negated ? first + 1 : first;
        for (; at < pattern.length && !is(at, ']'); at++) {
            if (is(at, '\\') && at + 1 < pattern.length) {
                found |= is(++at, unit);
            } else if (is(at + 1, '-') && at + 2 < pattern.length) {
                int one = unit(at);
                at += 2;
                found |= unit >= Math.min(one, unit(at)) && unit <= Math.max(one, unit(at));
            } else {
                found |= is(at, unit);
            }
        }
        return found == negated ? -1 : Math.min(at + 1, pattern.length);
    }

    private boolean is(int at, int symbol) {
        return at < pattern.length && unit(at) == symbol;
    }

    private int unit(int at) {
        return Byte.toUnsignedInt(pattern[at]);
    }
}
