package dev.millrace.bench.scenario;

import static dev.millrace.bench.job.Peer.MILLRACE_INDEXED;
import static dev.millrace.bench.job.Peer.MILLRACE_UNINDEXED;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.report.Measure;
import dev.millrace.bench.report.Row;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.run.Crew;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Medium;
import dev.millrace.bench.run.Scratch;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.run.Traffic;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** What an index saves those who look for a key, and what it costs the writer and its readers. */
final class Finding {
    private static final long USUAL = 10_000_000;
    private static final long LEAST = 10_000;
    private static final long APPENDS = 5_000_000;
    private static final long LATE_NS = 20_000;

    private Finding() {}

    static void find(Harness harness) throws IOException, InterruptedException {
        if (harness.peers(Peer.MILLRACE).isEmpty()) {
            return;
        }
        Settings settings = harness.settings();
        long most = Math.max(10 * LEAST, settings.scaledLarge(10 * USUAL));
        Alone few = new Alone("%,d entries".formatted(most / 10), Job.Kind.FIND, most / 10);
        Alone many = new Alone("%,d entries".formatted(most), Job.Kind.FIND, most);
        Table table = harness.newTable("Finding an order, and the latest of 5,000 symbols");
        for (Alone job : List.of(few, many)) {
            try (Scratch scratch = new Scratch(settings, settings.medium(Medium.DISK));
                    Crew crew = harness.newCrew()) {
                report(job.runIn(crew, scratch), table.row(job));
            }
        }
        // The stream of 10 M is the smaller in a full run, and the larger in a quick one.
        Alone usual = few.entries() >= USUAL ? few : many;
        Stream.of(
                        faster(table, usual, Measure.FIND_MICROS, "finding an order on a quiet stream")
                                .mustReach(1000),
                        faster(table, usual, Measure.BUSY_FIND_MICROS, "finding one at 1 M appends a second")
                                .mustReach(100),
                        faster(table, usual, Measure.JOIN_MICROS, "a late joiner's 5,000 symbols")
                                .mustReach(100),
                        Target.lower(
                                        "An index, for each entry and field",
                                        table.figure(many, Measure.BYTES_PER_ENTRY),
                                        " B")
                                .mustReach(12))
                .forEach(target -> harness.judge(target.judgedIf(most >= USUAL)));
        Stream.of(
                        Target.lower(
                                        "Finding among 100 M, against 10 M",
                                        table.ratio(many, few, Measure.FIND_MICROS),
                                        "x")
                                .mustReach(10),
                        Target.lower(
                                        "A late joiner among 100 M, against 10 M",
                                        table.ratio(many, few, Measure.JOIN_MICROS),
                                        "x")
                                .mustReach(2),
                        Target.lower(
                                        "An index's heap at 100 M, less that at 10 M",
                                        table.figure(many, Measure.HEAP_GROWTH_KIB)
                                                - table.figure(few, Measure.HEAP_GROWTH_KIB),
                                        " KiB")
                                .mustReach(1024))
                .forEach(target -> harness.judge(target.judgedIf(most >= 10 * USUAL)));
    }

    private static void report(Outcome outcome, Row row) {
        row.add(Measure.SCAN_MICROS, outcome.extra(Outcome.SCAN_NANOS) / 1e3);
        row.add(Measure.FIND_MICROS, outcome.extra(Outcome.FIND_NANOS) / 1e3);
        row.add(Measure.BUSY_FIND_MICROS, outcome.extra(Outcome.BUSY_FIND_NANOS) / 1e3);
        row.add(Measure.JOIN_MICROS, outcome.extra(Outcome.JOIN_NANOS) / 1e3);
        row.add(Measure.INDEX_NANOS, outcome.extra(Outcome.INDEX_NANOS));
        row.add(Measure.BYTES_PER_ENTRY, outcome.extra(Outcome.STORED_BYTES));
        row.add(Measure.HEAP_GROWTH_KIB, Math.max(0, outcome.extra(Outcome.HEAP_GROWTH) / 1024));
    }

    private static Target faster(Table table, Alone job, Measure measure, String what) {
        return Target.higher(
                "A scan of 10 M, against " + what,
                table.figure(job, Measure.SCAN_MICROS) / table.figure(job, measure),
                "x");
    }

    static void cost(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Medium medium = settings.medium(Medium.TMPFS);
        List<Peer> peers = harness.peers(MILLRACE_UNINDEXED, MILLRACE_INDEXED);
        Load paced = Load.paced(
                        Settings.STANDARD_PAYLOAD,
                        settings.rate(),
                        Math.max(2, settings.seconds(5, 2)),
                        settings.idle())
                .withReceivers(1, false);
        Table oneWay =
                harness.compare("One-way with an index", medium, settings.longRounds(), peers, (flow, peer, row) -> {
                    Traffic traffic = flow.live(peer, paced);
                    Histogram latencies = traffic.receiver().latencies();
                    row.add(latencies);
                    row.add(Measure.LATE_PERCENT, 100 - latencies.getPercentileAtOrBelowValue(LATE_NS));
                    row.add(
                            Measure.BACKGROUND_MILLIS,
                            traffic.sender().extra(Outcome.BACKGROUND_MILLIS)
                                    + traffic.receiver().extra(Outcome.BACKGROUND_MILLIS));
                });
        Table appends = harness.compare(
                "Appending with an index",
                medium,
                settings.longRounds(),
                peers,
                (flow, peer, row) -> row.add(
                        Measure.NANOS_EACH,
                        flow.live(
                                        peer,
                                        Load.of(Settings.STANDARD_PAYLOAD, settings.scaled(APPENDS))
                                                .withReceivers(0, false))
                                .sender()
                                .nanosEach()));

        // With no core to spare, each ms of background work in a second can make a thousandth of the entries late.
        double explainedPercent = added(oneWay, Measure.BACKGROUND_MILLIS) / 10;
        Stream.of(
                        Target.lower(
                                        "One-way p50, with an index against without",
                                        oneWay.ratio(MILLRACE_INDEXED, MILLRACE_UNINDEXED, Measure.P50),
                                        "x")
                                .mustReach(1.1),
                        Target.lower(
                                        "Late entries that an index adds, less what its CPU explains",
                                        added(oneWay, Measure.LATE_PERCENT) - explainedPercent,
                                        "%")
                                .mustReach(0.1),
                        Target.lower(
                                        "An index's background CPU for each entry",
                                        added(oneWay, Measure.BACKGROUND_MILLIS) * 1e6 / settings.rate(),
                                        " ns")
                                .aimFor(200),
                        Target.lower(
                                        "An append, with an index against without",
                                        appends.ratio(MILLRACE_INDEXED, MILLRACE_UNINDEXED, Measure.NANOS_EACH),
                                        "x")
                                .aimFor(1.1))
                .forEach(target -> Latency.judge(harness, target));
    }

    private static double added(Table table, Measure measure) {
        return table.figure(MILLRACE_INDEXED, measure) - table.figure(MILLRACE_UNINDEXED, measure);
    }
}
