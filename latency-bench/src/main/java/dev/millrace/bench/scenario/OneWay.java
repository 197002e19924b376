package dev.millrace.bench.scenario;

import static dev.millrace.bench.job.Peer.AERON;
import static dev.millrace.bench.job.Peer.AERON_ARCHIVE;
import static dev.millrace.bench.job.Peer.AERON_CLAIM;
import static dev.millrace.bench.job.Peer.AERON_SBE;
import static dev.millrace.bench.job.Peer.CHRONICLE;
import static dev.millrace.bench.job.Peer.FLOOR;
import static dev.millrace.bench.job.Peer.MILLRACE;
import static dev.millrace.bench.job.Peer.MILLRACE_GROUP;
import static dev.millrace.bench.job.Peer.MILLRACE_PRODUCER;
import static dev.millrace.bench.job.Peer.REDIS;

import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Payload;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.report.Measure;
import dev.millrace.bench.report.Placement;
import dev.millrace.bench.report.Row;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.run.Flow;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Medium;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.run.Traffic;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** From the time a message was due in one JVM until another JVM has read all of it, on near cores and on far ones. */
final class OneWay {
    // Half of what one connection carries when a round trip is slow.
    private static final int REDIS_MAX_RATE = 5_000;
    private static final int SLOW_RATE = 100;
    // A slower round does not get its code compiled.
    private static final int COMPILING_RATE = 1_000;
    private static final double COMPILING_SECONDS = 0.2;
    // Or a slow round of a message with many shapes would time mostly the first entry of each.
    private static final int FEWEST_UNTIMED = 250;
    // A target is against the quickest of these.
    private static final List<Peer> AERONS = List.of(AERON, AERON_CLAIM, AERON_SBE);
    private static final List<Peer> CHRONICLES = List.of(CHRONICLE);

    private OneWay() {}

    static void run(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        for (Variant variant : Variant.all(settings, Payload.ORDER, Payload.SMALL, Payload.KIB)) {
            Table table = compare(harness, variant, settings.rate(), settings.rounds(9), peersFor(harness, variant));
            targetsOf(variant, table).forEach(target -> Latency.judge(harness, target));
        }
    }

    /** Messages other than the order, on a slow stream and a busy one. They have no targets. */
    static void untuned(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        for (Payload payload : settings.payloadsOr(List.of(Payload.QUOTE, Payload.REPORT))) {
            for (int rate : new int[] {Settings.STANDARD_RATE, SLOW_RATE}) {
                compare(
                        harness,
                        new Variant(payload, settings.medium(Medium.TMPFS)),
                        rate,
                        settings.rounds(7, 2),
                        harness.peers(AERON_CLAIM, CHRONICLE, MILLRACE, MILLRACE_PRODUCER));
            }
        }
    }

    /** A brief run has only those that its targets and the README need, unless it names others. */
    private static List<Peer> peersFor(Harness harness, Variant variant) {
        List<Peer> peers = new ArrayList<>(harness.peers(
                FLOOR,
                AERON,
                AERON_CLAIM,
                AERON_SBE,
                AERON_ARCHIVE,
                CHRONICLE,
                REDIS,
                MILLRACE,
                MILLRACE_GROUP,
                MILLRACE_PRODUCER));
        if (!variant.is(Payload.ORDER)) {
            peers.remove(AERON_SBE);
        }
        if (harness.settings().isBrief() && !harness.settings().choosesPeers()) {
            peers.remove(AERON_ARCHIVE);
            if (!variant.is(Payload.ORDER)) {
                peers.removeAll(List.of(FLOOR, REDIS, MILLRACE_PRODUCER));
            }
            if (variant.is(Payload.KIB)) {
                peers.remove(MILLRACE_GROUP);
            }
        }
        return peers;
    }

    private static Table compare(Harness harness, Variant variant, int rate, int rounds, List<Peer> peers)
            throws IOException, InterruptedException {
        double seconds = harness.settings().seconds(1, rate < COMPILING_RATE ? 0.6 : 0.3);
        return harness.compare(
                String.format(Locale.ROOT, "One-way latency, %s, %,d a second", variant.payload(), rate),
                variant.medium(),
                rounds,
                peers,
                (flow, peer, row) -> {
                    if (rate < COMPILING_RATE) {
                        round(flow, peer, variant.payload(), Settings.STANDARD_RATE, COMPILING_SECONDS, new Row());
                    }
                    round(flow, peer, variant.payload(), rate, seconds, row);
                });
    }

    private static void round(Flow flow, Peer peer, Payload payload, int rate, double seconds, Row row)
            throws IOException, InterruptedException {
        Load load = Load.paced(
                        payload,
                        peer == REDIS ? Math.min(rate, REDIS_MAX_RATE) : rate,
                        seconds,
                        flow.settings().idle())
                .withReceivers(1, false);
        load = load.withWarmUp(Math.max(load.warmUp(), FEWEST_UNTIMED));
        Traffic traffic = flow.live(peer, peer == REDIS ? load : load.inSlices());
        if (peer == REDIS) {
            // Its three processes sleep and wake, and so have no cores of their own.
            row.add(traffic.receiver().latencies());
            row.add(Measure.WRITER_NANOS, (double) traffic.sender().latencies().getValueAtPercentile(50));
        } else {
            row.addTail(traffic.receiver().latencies());
            row.add(traffic.receiver().slices(), flow.settings().farNs());
        }
        row.add(Measure.ALLOCATED_PER_ROUND, traffic.allocatedBytes());
    }

    private static List<Target> targetsOf(Variant variant, Table table) {
        if (variant.is(Payload.ORDER)) {
            String aeron = variant.name("An order, one-way p50, against Aeron IPC");
            String chronicle = variant.name("An order, one-way p50, against Chronicle Queue");
            return List.of(
                    Placement.NEAR
                            .ratio(aeron, table, MILLRACE, AERONS)
                            .mustReach(0.9)
                            .aimFor(0.7),
                    Placement.FAR
                            .ratio(aeron, table, MILLRACE, AERONS)
                            .mustReach(0.9)
                            .aimFor(0.7),
                    Placement.NEAR
                            .ratio(chronicle, table, MILLRACE, CHRONICLES)
                            .mustReach(0.55)
                            .aimFor(0.45),
                    Placement.FAR
                            .ratio(chronicle, table, MILLRACE, CHRONICLES)
                            .mustReach(0.55)
                            .aimFor(0.45),
                    Target.lower(
                                    variant.name("An order through a group, in the slower case, against Redis"),
                                    Placement.slowerP50(table, MILLRACE_GROUP) / table.figure(REDIS, Measure.P50),
                                    "x")
                            .mustReach(0.02));
        }
        String aeron = variant.name(variant.payload() + ", one-way p50, against Aeron IPC");
        Target near = Placement.NEAR
                .ratio(aeron, table, MILLRACE, AERONS)
                .mustReach(1)
                .aimFor(0.85);
        Target far = Placement.FAR.ratio(aeron, table, MILLRACE, AERONS);
        if (variant.is(Payload.SMALL)) {
            String group = variant.name("64 B through a group, against Chronicle Queue's plain read");
            return List.of(
                    near,
                    far,
                    Placement.NEAR
                            .ratio(group, table, MILLRACE_GROUP, CHRONICLES)
                            .mustReach(0.75)
                            .aimFor(0.55),
                    Placement.FAR
                            .ratio(group, table, MILLRACE_GROUP, CHRONICLES)
                            .mustReach(0.75)
                            .aimFor(0.55));
        }
        return variant.is(Payload.KIB) ? List.of(near, far) : List.of();
    }
}
