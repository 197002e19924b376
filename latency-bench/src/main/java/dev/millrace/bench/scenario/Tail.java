package dev.millrace.bench.scenario;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.report.Measure;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Medium;
import dev.millrace.bench.run.Scratch;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.run.Traffic;
import java.io.IOException;
import org.HdrHistogram.Histogram;

/** What the slowest entries meet in an application that has just started, and what runs beside its hot threads. */
final class Tail {
    private static final long LATE_NS = 20_000;
    private static final double UNTIMED_SECONDS = 2;

    private Tail() {}

    static void run(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Load load = Load.paced(
                        Settings.STANDARD_PAYLOAD,
                        settings.rate(),
                        Math.max(2, settings.seconds(10, 4)),
                        settings.idle())
                .withWarmUp(Math.round(UNTIMED_SECONDS * settings.rate()))
                .withReceivers(1, false);
        Table table = harness.compareFresh(
                "One-way tail in new JVMs, " + load.payload(),
                settings.medium(Medium.TMPFS),
                settings.rounds(3, 1),
                harness.peers(
                        Peer.FLOOR,
                        Peer.CHRONICLE,
                        Peer.MILLRACE,
                        Peer.MILLRACE_RESERVED,
                        Peer.MILLRACE_GROUP,
                        Peer.MILLRACE_GROUP_RESERVED),
                (flow, peer, row) -> {
                    Traffic traffic = flow.live(peer, load);
                    Histogram latencies = traffic.receiver().latencies();
                    row.add(latencies);
                    row.add(Measure.LATE_PERCENT, 100 - latencies.getPercentileAtOrBelowValue(LATE_NS));
                    row.add(Measure.BACKGROUND_MILLIS, ofBoth(traffic, Outcome.BACKGROUND_MILLIS));
                    row.add(Measure.WAKE_UPS, ofBoth(traffic, Outcome.WAKE_UPS));
                });
        Latency.judge(
                harness,
                late(table, "defaults", Peer.MILLRACE, Peer.CHRONICLE)
                        .mustReach(1.5)
                        .aimFor(1));
        Latency.judge(
                harness,
                late(table, "reserved", Peer.MILLRACE_RESERVED, Peer.CHRONICLE).mustReach(1));
        Latency.judge(
                harness,
                late(table, "reserved", Peer.MILLRACE_RESERVED, Peer.FLOOR).aimFor(1));
        Latency.judge(
                harness,
                background(table, "defaults", Peer.MILLRACE).mustReach(10).aimFor(3));
        Latency.judge(
                harness,
                background(table, "reserved", Peer.MILLRACE_RESERVED)
                        .mustReach(2)
                        .aimFor(0.5));
    }

    private static double ofBoth(Traffic traffic, String figure) {
        return traffic.sender().extra(figure) + traffic.receiver().extra(figure);
    }

    private static Target late(Table table, String setup, Peer peer, Peer baseline) {
        return Target.lower(
                "Entries later than 20 us, %s, against %s"
                        .formatted(setup, baseline == Peer.FLOOR ? "the floor" : "Chronicle Queue"),
                table.ratio(peer, baseline, Measure.LATE_PERCENT),
                "x");
    }

    // The floor's is the JVM's own.
    private static Target background(Table table, String setup, Peer peer) {
        return Target.lower(
                "Background CPU of both processes beyond the floor's, " + setup,
                table.figure(peer, Measure.BACKGROUND_MILLIS) - table.figure(Peer.FLOOR, Measure.BACKGROUND_MILLIS),
                " ms/s");
    }

    static void firstDelivery(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Table table = harness.compareFresh(
                "A new group's first delivery in a new JVM",
                settings.medium(Medium.TMPFS),
                settings.rounds(5, 1),
                harness.peers(Peer.MILLRACE_GROUP, Peer.MILLRACE_GROUP_RESERVED),
                (flow, peer, row) -> {
                    try (Scratch scratch = new Scratch(settings, flow.medium())) {
                        Job job = scratch.job(Job.Kind.FIRST_DELIVERY, peer, Load.of(Settings.STANDARD_PAYLOAD, 1), 0);
                        row.add(
                                Measure.MICROS,
                                flow.crew().worker(peer, "first").runAlone(job).nanosEach() / 1e3);
                    }
                });
        harness.judge(Target.lower(
                        "A new group's first delivery, warmed up",
                        table.figure(Peer.MILLRACE_GROUP_RESERVED, Measure.MICROS),
                        " us")
                .mustReach(20)
                .aimFor(2));
    }
}
