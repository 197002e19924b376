package dev.millrace.bench.scenario;

import static dev.millrace.bench.job.Peer.MILLRACE_KEYED;
import static dev.millrace.bench.job.Peer.MILLRACE_ORDERED;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.report.Measure;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Medium;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.run.Traffic;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Ordered groups, filters and scheduled entries, each against what it adds to. */
final class Orders {
    private static final Measure RATE = Measure.MILLIONS_PER_SECOND;
    private static final long BACKLOG = 3_000_000;
    private static final long MILLION = 1_000_000;
    private static final double MIB = 1 << 20;

    private Orders() {}

    static void ordered(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Medium medium = settings.medium(Medium.TMPFS);
        List<Peer> peers = harness.peers(MILLRACE_KEYED, MILLRACE_ORDERED);
        Table oneWay = harness.compare(
                "One-way through an ordered group", medium, settings.rounds(9), peers, (flow, peer, row) -> {
                    Load load = Load.paced(
                            Settings.STANDARD_PAYLOAD, settings.rate(), settings.seconds(1, 0.3), settings.idle());
                    Traffic traffic = flow.live(peer, load.withReceivers(1, false));
                    row.add(traffic.receiver().latencies());
                    row.add(Measure.ALLOCATED_PER_ROUND, traffic.allocatedBytes());
                });
        Latency.judge(
                harness,
                Target.lower(
                                "One-way p50, ordered against plain",
                                oneWay.ratio(MILLRACE_ORDERED, MILLRACE_KEYED, Measure.P50),
                                "x")
                        .mustReach(1.3));

        Table backlog = harness.compare(
                "An ordered group's backlog", medium, settings.longRounds(), peers, (flow, peer, row) -> {
                    Traffic traffic = flow.backlog(
                            peer,
                            Load.of(Settings.STANDARD_PAYLOAD, settings.scaled(BACKLOG))
                                    .withReceivers(1, false));
                    row.add(RATE, traffic.receiveRate());
                    row.add(Measure.ALLOCATED_PER_ROUND, (double)
                            traffic.receiver().allocatedBytes());
                });
        judge(
                harness,
                Target.higher(
                                "Backlog, ordered against plain",
                                backlog.ratio(MILLRACE_ORDERED, MILLRACE_KEYED, RATE),
                                "x")
                        .mustReach(0.5));

        Alone flowing = new Alone("none stuck", Job.Kind.ALL_KEYS, settings.scaled(MILLION));
        Alone stuck = new Alone("one stuck", Job.Kind.STUCK_KEY, flowing.entries());
        Table keys = Alone.compare(
                harness,
                "Other keys, with %,d entries behind one".formatted(stuck.entries()),
                flowing,
                stuck,
                (outcome, row) -> {
                    row.add(RATE, 1000 / outcome.nanosEach());
                    row.add(Measure.HEAP_GROWTH_KIB, Math.max(0, outcome.extra(Outcome.HEAP_GROWTH) / 1024));
                });
        judge(
                harness,
                Target.higher("Other keys' rate, with one stuck", keys.ratio(stuck, flowing, RATE), "x")
                        .mustReach(0.8));
    }

    static void filter(Harness harness) throws IOException, InterruptedException {
        Alone replay =
                new Alone("replay", Job.Kind.READ_KEYS, harness.settings().scaled(BACKLOG));
        Alone filter = new Alone("filter", Job.Kind.FILTER, replay.entries());
        Table table = Alone.compare(
                harness,
                "Passing over entries",
                replay,
                filter,
                (outcome, row) -> row.add(RATE, 1000 / outcome.nanosEach()));
        judge(
                harness,
                Target.higher("A filter's rate, against replay", table.ratio(filter, replay, RATE), "x")
                        .mustReach(0.5));
    }

    static void schedule(Harness harness) throws IOException, InterruptedException {
        long most = harness.settings().scaledLarge(MILLION);
        Alone few = new Alone("few: %,d".formatted(most / 10), Job.Kind.SCHEDULE, Math.max(1, most / 10));
        Alone many = new Alone("many: %,d".formatted(most), Job.Kind.SCHEDULE, most);
        Table table = Alone.compare(
                harness, "Scheduled entries, 90% cancelled, and how late the rest are", few, many, (outcome, row) -> {
                    row.add(outcome.latencies());
                    row.add(Measure.SCHEDULE_NANOS, outcome.extra(Outcome.SCHEDULE_NANOS));
                    row.add(Measure.CANCEL_NANOS, outcome.extra(Outcome.CANCEL_NANOS));
                    row.add(Measure.APPEND_NANOS, outcome.extra(Outcome.APPEND_NANOS));
                    row.add(Measure.EARLY, outcome.extra(Outcome.EARLY));
                    row.add(Measure.PEAK_MIB, outcome.extra(Outcome.PEAK_BYTES) / MIB);
                    row.add(Measure.DISK_MIB, outcome.extra(Outcome.STORED_BYTES) / MIB);
                });
        double worst = Stream.of(Measure.SCHEDULE_NANOS, Measure.CANCEL_NANOS, Measure.APPEND_NANOS)
                .mapToDouble(cost -> table.ratio(many, few, cost))
                .max()
                .orElseThrow();
        Stream.of(
                        Target.lower("Worst cost among 1 M scheduled entries, against 100,000", worst, "x")
                                .mustReach(2),
                        Target.lower("Scheduled entries that were early", table.figure(many, Measure.EARLY), "")
                                .mustReach(0),
                        Target.lower("Lateness of scheduled entries, p99", table.figure(many, Measure.P99) / 1e6, " ms")
                                .mustReach(5))
                .forEach(target -> harness.judge(target.judgedIf(most >= MILLION)));
    }

    private static void judge(Harness harness, Target target) {
        harness.judge(target.judgedIf(harness.settings().isFullScale()));
    }
}
