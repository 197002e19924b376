package dev.millrace.bench.scenario;

import static dev.millrace.bench.job.Peer.CHRONICLE;
import static dev.millrace.bench.job.Peer.MILLRACE;
import static dev.millrace.bench.job.Peer.MILLRACE_GROUP;
import static dev.millrace.bench.job.Peer.REDIS;

import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Payload;
import dev.millrace.bench.report.Measure;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.run.Traffic;
import java.io.IOException;

/** Sustained rates. Every round ends by reading back and checking all that was sent. */
final class Throughput {
    private static final long BACKLOG = 3_000_000;
    // Redis's rate does not depend on the backlog's length, and it takes far longer to fill.
    private static final long REDIS_BACKLOG = 200_000;
    private static final long PER_PRODUCER = 750_000;
    private static final Measure RATE = Measure.MILLIONS_PER_SECOND;

    private Throughput() {}

    static void deliver(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        for (Variant variant : Variant.all(settings, Payload.SMALL)) {
            Table table = harness.compare(
                    "Deliver and acknowledge a backlog, " + variant.payload(),
                    variant.medium(),
                    settings.longRounds(),
                    harness.peers(REDIS, MILLRACE_GROUP),
                    (flow, peer, row) -> {
                        long count = settings.scaled(variant.equivalentOf(peer == REDIS ? REDIS_BACKLOG : BACKLOG));
                        Traffic traffic = flow.backlog(peer, oneReceiver(variant, count));
                        row.add(RATE, traffic.receiveRate());
                        row.add(Measure.READ_CPU_NANOS, traffic.receiver().cpuNanosEach());
                        row.add(Measure.ALLOCATED_PER_ROUND, (double)
                                traffic.receiver().allocatedBytes());
                    });
            judge(
                    harness,
                    variant,
                    Target.higher(
                                    variant.name("Delivering and acknowledging, against pipelined Redis"),
                                    table.ratio(MILLRACE_GROUP, REDIS, RATE),
                                    "x")
                            .mustReach(20));
            judge(
                    harness,
                    variant,
                    Target.higher(
                                    variant.name("Delivering and acknowledging a backlog"),
                                    table.figure(MILLRACE_GROUP, RATE),
                                    " M/s")
                            .mustReach(28)
                            .aimFor(50));
        }
    }

    /** Four processes feed one log: through lanes and a sequencer, or as Chronicle Queue's appenders. */
    static void producers(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        for (Variant variant : Variant.all(settings, Payload.SMALL)) {
            Load load = oneReceiver(variant, settings.scaled(variant.equivalentOf(PER_PRODUCER)))
                    .withSenders(4);
            Table table = harness.compare(
                    "Four producers to one log, " + variant.payload(),
                    variant.medium(),
                    settings.longRounds(),
                    harness.peers(CHRONICLE, MILLRACE),
                    (flow, peer, row) -> row.add(RATE, flow.produced(peer, load).sendRate()));
            judge(
                    harness,
                    variant,
                    Target.higher(
                                    variant.name("Four producers, against four Chronicle Queue appenders"),
                                    table.ratio(MILLRACE, CHRONICLE, RATE),
                                    "x")
                            .mustReach(2));
        }
    }

    private static Load oneReceiver(Variant variant, long messages) {
        return Load.of(variant.payload(), messages).withReceivers(1, false);
    }

    private static void judge(Harness harness, Variant variant, Target target) {
        if (variant.is(Payload.SMALL)) {
            harness.judge(target.judgedIf(harness.settings().isFullScale()));
        }
    }
}
