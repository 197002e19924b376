package dev.millrace.bench.scenario;

import dev.millrace.bench.job.Idle;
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
import java.util.EnumSet;
import java.util.Set;

/** From the time a message was due until a receiver that was asleep has read it. */
final class Waking {
    // Slow enough for a core to go idle, and no multiple of a poller's period.
    private static final int RATE = 193;
    // Slow enough to sleep between messages, and fast enough to get that compiled.
    private static final int COMPILING_RATE = 10_000;

    private Waking() {}

    static void run(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Set<Peer> compiled = EnumSet.noneOf(Peer.class);
        Table table = harness.compare(
                "Waking a consumer, " + Settings.STANDARD_PAYLOAD,
                settings.medium(Medium.TMPFS),
                settings.rounds(7, 1),
                harness.peers(Peer.PIPE, Peer.MILLRACE_WOKEN, Peer.MILLRACE_POLLING),
                (flow, peer, row) -> {
                    int rate = compiled.add(peer) ? COMPILING_RATE : RATE;
                    Load load = Load.paced(
                            Settings.STANDARD_PAYLOAD, rate, Math.max(2.1, settings.seconds(3, 2)), Idle.SPIN);
                    Traffic traffic = flow.live(peer, load.withReceivers(1, false));
                    row.add(traffic.receiver().latencies());
                    row.add(Measure.RECEIVER_CPU, traffic.receiver().extra(Outcome.CPU_PERCENT));
                    row.add(Measure.WRITER_NANOS, (double)
                            traffic.sender().latencies().getValueAtPercentile(50));
                });
        harness.judge(Target.lower(
                        "Waking a sleeping consumer, p50, against a pipe",
                        table.ratio(Peer.MILLRACE_WOKEN, Peer.PIPE, Measure.P50),
                        "x")
                .mustReach(1.5)
                .aimFor(1.1));
    }
}
