package dev.millrace.cli.internal.export;

import dev.millrace.Entry;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.text.SafeText;
import java.math.BigDecimal;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** A line for each entry, for people: the ID, then {@code name=value} pairs, escaped and quoted where needed. */
final class TextWriter implements EntryWriter {
    private static final Pattern BARE = Pattern.compile("[^ \"=]+");

    private final Console console;

    TextWriter(Console console) {
        this.console = console;
    }

    @Override
    public void write(Entry entry, OptionalLong hopNs) {
        StringBuilder line = new StringBuilder(entry.id().toString());
        for (int i = 0; i < entry.fields().size(); i++) {
            line.append(' ')
                    .append(word(entry.fields().name(i)))
                    .append('=')
                    .append(word(entry.fields().value(i)));
        }
        hopNs.ifPresent(nanos -> line.append(" @hop=").append(duration(nanos)));
        console.println(line.toString());
    }

    @Override
    public void flush() {
        console.flush();
    }

    /** In one word, with all its digits. */
    private static String duration(long nanos) {
        int scale = Math.abs(nanos) < 1_000_000 ? 3 : Math.abs(nanos) < 1_000_000_000 ? 6 : 9;
        String unit = scale == 3 ? "us" : scale == 6 ? "ms" : "s";
        return BigDecimal.valueOf(nanos, scale).stripTrailingZeros().toPlainString() + unit;
    }

    private static String word(byte[] bytes) {
        String text = SafeText.of(bytes);
        return BARE.matcher(text).matches() ? text : '"' + text.replace("\"", "\\\"") + '"';
    }
}
