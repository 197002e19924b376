package dev.millrace.cli.internal.demo;

import dev.millrace.GroupInfo;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.text.Table;
import dev.millrace.internal.text.Units;
import java.util.Locale;
import org.HdrHistogram.Histogram;

/**
 * The demo's result. Acknowledgements are counted order by order in the ledger; the group gives the other two counts.
 *
 * @param repeated orders that were acknowledged more than once
 */
record Audit(
        long produced,
        long acknowledged,
        long repeated,
        long outOfSequence,
        long redelivered,
        long pending,
        Histogram latencyNs) {
    private static final int WARM_UP_ORDERS = 2 * Orders.PER_SECOND;

    static Audit of(Ledger ledger, GroupInfo group) {
        long produced = ledger.get(Ledger.Word.PRODUCED);
        long acknowledged = 0;
        long repeated = 0;
        Histogram latencyNs = new Histogram(3);
        for (int order = 0; order < produced; order++) {
            acknowledged += ledger.acks(order) > 0 ? 1 : 0;
            repeated += ledger.acks(order) > 1 ? 1 : 0;
            if (order >= WARM_UP_ORDERS && ledger.latencyNs(order) > 0) {
                latencyNs.recordValue(ledger.latencyNs(order));
            }
        }
        return new Audit(
                produced,
                acknowledged,
                repeated,
                ledger.get(Ledger.Word.OUT_OF_SEQUENCE),
                group.redeliveries(),
                group.pending(),
                latencyNs);
    }

    /** Prints the result, and fails unless every order was acknowledged once. */
    void report(Console console) {
        console.println("");
        new Table("<>")
                .row("  produced", Units.count(produced))
                .row("  acknowledged", Units.count(acknowledged))
                .row("  redelivered", Units.count(redelivered))
                .row("  pending", Units.count(pending))
                .row("  missing", Units.count(produced - acknowledged))
                .row("  out of sequence", Units.count(outOfSequence))
                .lines()
                .forEach(console::println);
        console.println("\nFrom append in one process to handler in another, in microseconds");
        console.println("(%s orders, after %s to warm up):\n"
                .formatted(Units.count(latencyNs.getTotalCount()), Units.count(WARM_UP_ORDERS)));
        new Table(">>>>>")
                .row("p50", "p90", "p99", "p99.9", "max")
                .row(micros(50), micros(90), micros(99), micros(99.9), micros(100))
                .lines()
                .forEach(line -> console.println("  " + line));
        console.println("\nThree processes shared %d cores unpinned, so the tail includes scheduling."
                .formatted(Runtime.getRuntime().availableProcessors()));
        if (acknowledged != produced || repeated != 0 || pending != 0 || outOfSequence != 0) {
            throw new Failure("The audit failed: %d missing, %d acknowledged twice, %d pending, %d out of sequence."
                    .formatted(produced - acknowledged, repeated, pending, outOfSequence));
        }
        console.println("Every order was acknowledged exactly once, and each key's in sequence.");
    }

    private String micros(double percentile) {
        return String.format(Locale.ROOT, "%,.1f", latencyNs.getValueAtPercentile(percentile) / 1e3);
    }
}
