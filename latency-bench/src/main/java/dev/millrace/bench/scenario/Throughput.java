package dev.millrace.bench.scenario;

import static dev.millrace.bench.job.Peer.CHRONICLE;
import static dev.millrace.bench.job.Peer.MILLRACE;
import static dev.millrace.bench.job.Peer.MILLRACE_GROUP;
import static dev.millrace.bench.job.Peer.REDIS;

import dev.millrace.StreamSettings;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Payload;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.report.Measure;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.run.Traffic;
import java.io.IOException;
import java.util.List;

/** Sustained rates. Every round ends by reading back and checking all that was sent. */
final class Throughput {
    private static final int SEGMENTS = 20;
    private static final long BACKLOG = 3_000_000;
    // Redis's rate does not depend on the backlog's length, and it takes far longer to fill.
    private static final long REDIS_BACKLOG = 200_000;
    private static final long PER_PRODUCER = 750_000;
    private static final Measure RATE = Measure.MILLIONS_PER_SECOND;

    private Throughput() {}

    /** Appends into an empty store, so the cost of fresh pages is in the figure. */
    static void append(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        long bytes = (long) SEGMENTS * StreamSettings.defaults().maxSegmentBytes();
        for (Variant variant : Variant.all(settings)) {
            Load load = oneReceiver(
                    variant, settings.scaled(bytes / variant.payload().bytes()));
            Table table = harness.compare(
                    "Sustained append, " + variant.payload(),
                    variant.medium(),
                    settings.longRounds(),
                    harness.peers(CHRONICLE, MILLRACE),
                    (flow, peer, row) -> {
                        Outcome sender = flow.backlog(peer, load).sender();
                        row.add(Measure.NANOS_EACH, sender.nanosEach());
                        row.add(Measure.ALLOCATED_PER_ROUND, (double) sender.allocatedBytes());
                        if (peer == MILLRACE) {
                            row.add(Measure.STALLS, sender.extra(Outcome.STALLS));
                        }
                    });
            Target target = Target.lower(
                    variant.name(
                            "Append time over 20 segments, %s, against Chronicle Queue".formatted(variant.payload())),
                    table.ratio(MILLRACE, CHRONICLE, Measure.NANOS_EACH),
                    "x");
            judgeBySize(
                    harness,
                    variant,
                    target.mustReach(0.5).aimFor(0.2),
                    target.mustReach(0.7).aimFor(0.3));
        }
    }

    static void replay(Harness harness) throws IOException, InterruptedException {
        for (Variant variant : Variant.all(harness.settings())) {
            Table table = drain(harness, "Replay of a backlog", variant, harness.peers(CHRONICLE, MILLRACE));
            Target target = Target.higher(
                    variant.name("Replay rate, %s, against Chronicle Queue".formatted(variant.payload())),
                    table.ratio(MILLRACE, CHRONICLE, RATE),
                    "x");
            judgeBySize(
                    harness,
                    variant,
                    target.mustReach(2).aimFor(3),
                    target.mustReach(1.1).aimFor(2));
            judge(
                    harness,
                    variant,
                    Target.higher(variant.name("Replay rate"), table.figure(MILLRACE, RATE), " M/s")
                            .aimFor(50));
        }
    }

    static void deliver(Harness harness) throws IOException, InterruptedException {
        for (Variant variant : Variant.all(harness.settings())) {
            Table table =
                    drain(harness, "Deliver and acknowledge a backlog", variant, harness.peers(REDIS, MILLRACE_GROUP));
            judge(
                    harness,
                    variant,
                    Target.higher(
                                    variant.name("Deliver and acknowledge, against pipelined Redis"),
                                    table.ratio(MILLRACE_GROUP, REDIS, RATE),
                                    "x")
                            .mustReach(20));
            judge(
                    harness,
                    variant,
                    Target.higher(variant.name("Deliver and acknowledge"), table.figure(MILLRACE_GROUP, RATE), " M/s")
                            .aimFor(30));
        }
    }

    /** Four processes feed one log: through lanes and a sequencer, or as Chronicle Queue's appenders. */
    static void producers(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        for (Variant variant : Variant.all(settings)) {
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

    private static Table drain(Harness harness, String title, Variant variant, List<Peer> peers)
            throws IOException, InterruptedException {
        Settings settings = harness.settings();
        return harness.compare(
                title + ", " + variant.payload(), variant.medium(), settings.longRounds(), peers, (flow, peer, row) -> {
                    long count = settings.scaled(variant.equivalentOf(peer == REDIS ? REDIS_BACKLOG : BACKLOG));
                    Traffic traffic = flow.backlog(peer, oneReceiver(variant, count));
                    row.add(RATE, traffic.receiveRate());
                    row.add(Measure.ALLOCATED_PER_ROUND, (double)
                            traffic.receiver().allocatedBytes());
                });
    }

    private static Load oneReceiver(Variant variant, long messages) {
        return Load.of(variant.payload(), messages).withReceivers(1, false);
    }

    private static void judgeBySize(Harness harness, Variant variant, Target standard, Target large) {
        judge(harness, variant, standard);
        if (variant.payload().equals(Payload.ofBytes(1024))) {
            harness.judge(large.judgedIf(harness.settings().isFullScale()));
        }
    }

    private static void judge(Harness harness, Variant variant, Target target) {
        if (variant.hasTargets()) {
            harness.judge(target.judgedIf(harness.settings().isFullScale()));
        }
    }
}
