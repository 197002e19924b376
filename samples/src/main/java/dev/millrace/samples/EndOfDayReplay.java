package dev.millrace.samples;

import dev.millrace.Decimal;
import dev.millrace.MappedStream;
import dev.millrace.Messages;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;

/** Records a trading day, then replays one half hour of it. An ID is a time, so the index finds the start. */
public final class EndOfDayReplay {
    record Trade(@Decimal(2) long price, int quantity) {}

    private static final Instant OPEN = Instant.parse("2026-03-02T14:30:00Z");
    private static final Instant CLOSE = Instant.parse("2026-03-02T21:00:00Z");

    private long shares;
    private long turnoverCents;

    private EndOfDayReplay() {}

    public static void main(String[] args) {
        Path directory = Path.of(args[0]);
        recordDay(directory);
        new EndOfDayReplay().replay(directory, CLOSE.minus(Duration.ofMinutes(30)), CLOSE);
    }

    /** A live feed would call {@code begin()} and get the clock's time. Here each trade brings its own. */
    private static void recordDay(Path directory) {
        try (StreamStore store = StreamStore.open(directory);
                StreamWriter writer = store.stream("trades").writer()) {
            for (Instant time = OPEN; time.isBefore(CLOSE); time = time.plusMillis(100)) {
                long minute = Duration.between(OPEN, time).toMinutes();
                writer.beginAt(time.toEpochMilli())
                        .putAll(new Trade(500_00 + 2 * minute, 100))
                        .commit();
            }
        }
    }

    private void replay(Path directory, Instant from, Instant until) {
        // Read-only: a report can run beside the live feed, or on a copy, and cannot disturb either.
        try (StreamStore store = StreamStore.openReadOnly(directory)) {
            MappedStream trades = store.findStream("trades").orElseThrow();
            Messages add = Messages.on(Trade.class, this::add);
            // A range includes both ends.
            int count = trades.range(StreamId.at(from), StreamId.at(until).previous(), Integer.MAX_VALUE, add);
            System.out.println(count + " of " + trades.length() + " trades fell between " + from + " and " + until);
            System.out.println(shares + " shares at an average of " + turnoverCents / shares + " cents");
        }
    }

    private void add(Trade trade) {
        shares += trade.quantity();
        turnoverCents += trade.quantity() * trade.price();
    }
}
