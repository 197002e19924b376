package dev.millrace.bench.scenario;

import static dev.millrace.bench.job.Peer.CHRONICLE;
import static dev.millrace.bench.job.Peer.FLOOR;
import static dev.millrace.bench.job.Peer.MILLRACE;

import dev.millrace.StreamSettings;
import dev.millrace.bench.job.Idle;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Payload;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.report.Measure;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.run.Traffic;
import java.io.IOException;

/** The latency of the append call at a fixed rate. */
final class Latency {
    private static final long BYTES_BEFORE_TIMING = Load.RETAINED_BYTES * 3 / 2;

    private Latency() {}

    /** The time inside the append call, once segments are full-sized and old ones are being dropped. */
    static void appendTail(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        for (Variant variant : Variant.all(settings, Payload.SMALL)) {
            Load load = Load.paced(variant.payload(), settings.rate(), settings.seconds(5, 2.7), Idle.SPIN)
                    .withRetention(settings.scaled(
                            BYTES_BEFORE_TIMING / variant.payload().bytes()));
            Table table = harness.compare(
                    "Append's own time, " + variant.payload(),
                    variant.medium(),
                    settings.rounds(3, 2),
                    harness.peers(FLOOR, CHRONICLE, MILLRACE, Peer.MILLRACE_RESERVED),
                    (flow, peer, row) -> {
                        Traffic traffic = flow.live(peer, load);
                        row.add(traffic.sender().latencies());
                        row.add(Measure.ALLOCATED_PER_ROUND, traffic.allocatedBytes());
                    });
            if (variant.is(Payload.SMALL)) {
                boolean rolls = settings.isFullScale()
                        && load.measured() * variant.payload().bytes()
                                >= StreamSettings.defaults().maxSegmentBytes();
                judge(
                        harness,
                        Target.lower(
                                        variant.name("Append p99.99, reserved, against Chronicle Queue"),
                                        table.ratio(Peer.MILLRACE_RESERVED, CHRONICLE, Measure.P99_99),
                                        "x")
                                .mustReach(0.25)
                                .judgedIf(rolls));
                judge(
                        harness,
                        Target.lower(
                                        variant.name("Append p99.99, reserved, against the floor"),
                                        table.ratio(Peer.MILLRACE_RESERVED, FLOOR, Measure.P99_99),
                                        "x")
                                .aimFor(2)
                                .judgedIf(rolls));
                judge(
                        harness,
                        Target.lower(
                                        variant.name("Allocation by a round of appends, across rolls"),
                                        table.figure(MILLRACE, Measure.ALLOCATED_PER_ROUND),
                                        " B")
                                .mustReach(0)
                                .judgedIf(rolls));
            }
        }
    }

    static void judge(Harness harness, Target target) {
        harness.judge(target.judgedIf(harness.settings().rate() == Settings.STANDARD_RATE));
    }
}
