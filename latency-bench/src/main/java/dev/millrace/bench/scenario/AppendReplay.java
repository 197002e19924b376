package dev.millrace.bench.scenario;

import static dev.millrace.bench.job.Peer.CHRONICLE;
import static dev.millrace.bench.job.Peer.CHRONICLE_METHODS;
import static dev.millrace.bench.job.Peer.CHRONICLE_METHODS_BARE;
import static dev.millrace.bench.job.Peer.MILLRACE;
import static dev.millrace.bench.job.Peer.MILLRACE_RECORDS;
import static dev.millrace.bench.job.Peer.MILLRACE_RESERVED;
import static dev.millrace.bench.report.Measure.READ_NANOS;
import static dev.millrace.bench.report.Measure.WRITE_NANOS;

import dev.millrace.StreamSettings;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Payload;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.report.Measure;
import dev.millrace.bench.report.Row;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.run.Flow;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Medium;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.run.Traffic;
import java.io.IOException;
import java.util.List;

/** One JVM appends to an empty store at full speed, paying for fresh pages. Then another reads it all, mapping it as it goes. */
final class AppendReplay {
    private static final int SEGMENTS = 20;
    private static final long RECORDS = 2_000_000;

    private AppendReplay() {}

    static void run(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        List<Variant> variants = settings.isHeadline()
                ? Variant.all(settings, Payload.ORDER, Payload.SMALL)
                : Variant.all(settings, Payload.ORDER, Payload.SMALL, Payload.KIB);
        for (Variant variant : variants) {
            Table table = harness.compare(
                    "Append and replay, " + variant.payload(),
                    variant.medium(),
                    settings.longRounds(),
                    harness.peers(CHRONICLE, MILLRACE, MILLRACE_RESERVED),
                    (flow, peer, row) -> round(flow, peer, variant.payload(), filling(variant.payload()), row));
            judge(harness, targetsOf(variant, table));
        }
    }

    private static List<Target> targetsOf(Variant variant, Table table) {
        Target append = against(variant, "Appending", table.ratio(MILLRACE, CHRONICLE, WRITE_NANOS));
        Target replay = against(variant, "Replaying", table.ratio(MILLRACE, CHRONICLE, READ_NANOS));
        if (variant.is(Payload.ORDER)) {
            return List.of(
                    append.mustReach(0.5).aimFor(0.27), replay.mustReach(0.8).aimFor(0.4));
        }
        if (variant.is(Payload.SMALL)) {
            Target reserved = against(
                    variant, "Appending to reserved space", table.ratio(MILLRACE_RESERVED, CHRONICLE, WRITE_NANOS));
            return List.of(
                    append.mustReach(0.4).aimFor(0.25),
                    reserved.mustReach(0.33).aimFor(0.25),
                    replay.mustReach(0.5).aimFor(0.33));
        }
        return variant.is(Payload.KIB)
                ? List.of(
                        append.mustReach(0.7).aimFor(0.3), replay.mustReach(0.9).aimFor(0.5))
                : List.of();
    }

    private static Target against(Variant variant, String what, double ratio) {
        return Target.lower(
                variant.name("%s, %s, against Chronicle Queue's time".formatted(what, variant.payload())), ratio, "x");
    }

    /** Ten types in no pattern against one of the same size, in time and in space. */
    static void mixed(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        List<Payload> payloads =
                harness.peers(MILLRACE).isEmpty() ? List.of() : List.of(Payload.ONE_TYPE, Payload.TEN_TYPES);
        Table table = harness.compare(
                "Ten mixed types",
                settings.medium(Medium.TMPFS),
                settings.longRounds(),
                payloads,
                (flow, payload, row) -> round(flow, MILLRACE, payload, filling(payload), row));
        for (Payload payload : payloads) {
            table.row(payload).add(Measure.BYTES_PER_ENTRY, StoreSize.bytesEach(harness, payload));
        }
        judge(
                harness,
                List.of(
                        mixing(table, "appending", WRITE_NANOS),
                        mixing(table, "replaying", READ_NANOS),
                        mixing(table, "space", Measure.BYTES_PER_ENTRY)));
    }

    private static Target mixing(Table table, String what, Measure measure) {
        return Target.lower(
                        "Ten mixed types against one, " + what,
                        table.ratio(Payload.TEN_TYPES, Payload.ONE_TYPE, measure),
                        "x")
                .mustReach(1.15)
                .aimFor(1);
    }

    /** The order as an object, with no codec written for it. */
    static void records(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Table table = harness.compare(
                "Orders as objects",
                settings.medium(Medium.TMPFS),
                settings.longRounds(),
                harness.peers(CHRONICLE_METHODS, CHRONICLE_METHODS_BARE, MILLRACE_RECORDS),
                (flow, peer, row) -> round(flow, peer, Payload.ORDER, RECORDS, row));
        String what = "Records, written and read, against Chronicle's method writer and reader";
        double own = bothWays(table, MILLRACE_RECORDS);
        judge(
                harness,
                List.of(
                        Target.lower(what, own / bothWays(table, CHRONICLE_METHODS), "x")
                                .mustReach(0.2)
                                .aimFor(0.1),
                        Target.lower(what + " without names", own / bothWays(table, CHRONICLE_METHODS_BARE), "x")));
    }

    private static double bothWays(Table table, Peer peer) {
        return table.figure(peer, WRITE_NANOS) + table.figure(peer, READ_NANOS);
    }

    private static long filling(Payload payload) {
        return (long) SEGMENTS * StreamSettings.defaults().maxSegmentBytes() / payload.bytes();
    }

    private static void round(Flow flow, Peer peer, Payload payload, long count, Row row)
            throws IOException, InterruptedException {
        Traffic traffic = flow.backlog(
                peer, Load.of(payload, flow.settings().scaled(count)).withReceivers(1, false));
        Outcome sender = traffic.sender();
        row.add(WRITE_NANOS, sender.nanosEach());
        row.add(READ_NANOS, traffic.receiver().nanosEach());
        row.add(Measure.WRITE_CPU_NANOS, sender.cpuNanosEach());
        row.add(Measure.READ_CPU_NANOS, traffic.receiver().cpuNanosEach());
        row.add(Measure.ALLOCATED_PER_ROUND, traffic.allocatedBytes());
        if (sender.extras().containsKey(Outcome.STALLS)) {
            row.add(Measure.STALLS, sender.extra(Outcome.STALLS));
        }
    }

    private static void judge(Harness harness, List<Target> targets) {
        targets.forEach(
                target -> harness.judge(target.judgedIf(harness.settings().isFullScale())));
    }
}
