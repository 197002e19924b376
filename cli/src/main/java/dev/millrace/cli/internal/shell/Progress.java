package dev.millrace.cli.internal.shell;

import dev.millrace.internal.text.Units;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Shows on standard error that long work is moving: one line redrawn on a terminal, and a line every ten seconds in a log. */
public final class Progress implements AutoCloseable {
    private static final long SILENCE_NS = TimeUnit.SECONDS.toNanos(2);
    private static final long REDRAW_NS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long LOG_NS = TimeUnit.SECONDS.toNanos(10);
    private static final String ERASE_LINE = "\r\033[K";

    private final Console console;
    private final String verb;
    private final boolean enabled;
    private final boolean onTerminal;
    private LongSupplier percent = () -> -1;
    private long dueNs = System.nanoTime() + SILENCE_NS;
    private long entries;
    private boolean drawn;

    public Progress(Console console, String verb, boolean enabled) {
        this.console = console;
        this.verb = verb;
        this.enabled = enabled;
        this.onTerminal = enabled && console.isTerminal(Console.Channel.ERR);
    }

    /** Also shows how much of {@code total} is done. */
    public void measure(LongSupplier done, long total) {
        percent = () -> 100 * done.getAsLong() / Math.max(1, total);
    }

    /** Counts one entry. */
    public void advance() {
        advance(1);
    }

    public void advance(long count) {
        entries += count;
        if (enabled && System.nanoTime() - dueNs >= 0) {
            dueNs = System.nanoTime() + (onTerminal ? REDRAW_NS : LOG_NS);
            long done = percent.getAsLong();
            String line = "millrace: " + verb + " " + Units.entries(entries) + (done < 0 ? "" : " (" + done + "%)");
            console.err().print(onTerminal ? ERASE_LINE + line : line + "\n");
            drawn = true;
        }
    }

    @Override
    public void close() {
        // In a log the last line stays, so it must have the total.
        if (drawn) {
            console.err().print(onTerminal ? ERASE_LINE : "millrace: " + verb + " " + Units.entries(entries) + "\n");
        }
    }
}
