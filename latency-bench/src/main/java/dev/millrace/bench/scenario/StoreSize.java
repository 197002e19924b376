package dev.millrace.bench.scenario;

import static dev.millrace.bench.job.Payload.KIB;
import static dev.millrace.bench.job.Peer.MILLRACE;
import static dev.millrace.bench.job.Peer.REDIS;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Payload;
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
import dev.millrace.bench.run.Worker;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What a store's size costs, in time and in space. */
final class StoreSize {
    private static final long SEEK_ENTRIES = 100_000_000;
    private static final long SEEKS = 100_000;
    private static final long TEN_GB_OF_KIB = 10_000_000;
    private static final long QUIET_STREAMS = 10_000;
    private static final String UNUSED = "unused for 30 s";
    // Enough that the unused end of the last segment, and the one prepared ahead, are a small share.
    private static final long FOOTPRINT_ENTRIES = 20_000_000;
    private static final long REDIS_FOOTPRINT_ENTRIES = 500_000;

    private StoreSize() {}

    static void seek(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        long large = settings.scaledLarge(SEEK_ENTRIES);
        Sized small = new Sized("small", Load.of(KIB, settings.scaled(SEEK_ENTRIES / 100)));
        Sized big = new Sized("large", Load.of(KIB, large));
        Load seeks = Load.of(KIB, settings.scaled(SEEKS));
        Table table = compareSizes(
                harness,
                "Seek by ID and read",
                Medium.TMPFS,
                Job.Kind.FILL,
                List.of(small, big),
                (worker, scratch, row) -> row.add(
                        Measure.NANOS_EACH,
                        worker.runAlone(scratch.job(Job.Kind.SEEK, MILLRACE, seeks, 0))
                                .nanosEach()));
        boolean full = large >= SEEK_ENTRIES;
        harness.judge(
                Target.lower("Seek in 100 M entries, against 1 M", table.ratio(big, small, Measure.NANOS_EACH), "x")
                        .mustReach(2)
                        .judgedIf(full));
        harness.judge(Target.lower("Seek in 100 M entries", table.figure(big, Measure.NANOS_EACH), " ns")
                .aimFor(500)
                .judgedIf(full));
    }

    static void open(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        long large = settings.scaledLarge(TEN_GB_OF_KIB);
        Sized small = new Sized("small", Load.of(KIB, settings.scaled(TEN_GB_OF_KIB / 100)));
        Sized big = new Sized("large", Load.of(KIB, large));
        Table table = compareSizes(
                harness,
                "Open a cleanly closed store of 1 KiB entries",
                Medium.DISK,
                Job.Kind.SEND,
                List.of(small, big),
                (worker, scratch, row) -> row.add(
                        Measure.MILLIS,
                        worker.runAlone(scratch.job(Job.Kind.OPEN, MILLRACE, small.fill(), 0))
                                        .nanosEach()
                                / 1e6));
        harness.judge(Target.lower("Opening 10 GB, against 100 MB", table.ratio(big, small, Measure.MILLIS), "x")
                .mustReach(2)
                .judgedIf(large >= TEN_GB_OF_KIB));
    }

    /** Millrace's figure is all of the stream's files. Redis's is MEMORY USAGE. */
    static void footprint(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        for (Payload payload : List.of(Payload.SMALL, Payload.QUOTE)) {
            String values = payload.equals(Payload.SMALL) ? "64 B" : "three short fields";
            Table table = harness.newTable("Space for an XADD's entry, " + values);
            try (Crew crew = harness.newCrew()) {
                for (Peer peer : harness.peers(REDIS, MILLRACE)) {
                    Load load = Load.of(
                            payload, settings.scaled(peer == REDIS ? REDIS_FOOTPRINT_ENTRIES : FOOTPRINT_ENTRIES));
                    table.row(peer).add(Measure.BYTES_PER_ENTRY, bytesEach(harness, crew, Job.Kind.XADD, peer, load));
                }
            }
            harness.judge(Target.lower(
                            "Bytes for an XADD's entry, %s, against Redis".formatted(values),
                            table.ratio(MILLRACE, REDIS, Measure.BYTES_PER_ENTRY),
                            "x")
                    .mustReach(1.15)
                    .aimFor(1)
                    .judgedIf(settings.isFullScale()));
        }
    }

    /** Millrace's space for each entry of a stream that has only these. */
    static double bytesEach(Harness harness, Payload payload) throws IOException, InterruptedException {
        try (Crew crew = harness.newCrew()) {
            return bytesEach(
                    harness,
                    crew,
                    Job.Kind.SEND,
                    MILLRACE,
                    Load.of(payload, harness.settings().scaled(FOOTPRINT_ENTRIES)));
        }
    }

    private static double bytesEach(Harness harness, Crew crew, Job.Kind filler, Peer peer, Load load)
            throws IOException, InterruptedException {
        try (Scratch scratch =
                new Scratch(harness.settings(), harness.settings().medium(Medium.TMPFS))) {
            Outcome filled = crew.worker(peer, "filler").runAlone(scratch.job(filler, peer, load, 0));
            return filled.extra(Outcome.STORED_BYTES) / (double) filled.count();
        }
    }

    static void quiet(Harness harness) throws IOException, InterruptedException {
        if (harness.peers(MILLRACE).isEmpty()) {
            return;
        }
        Settings settings = harness.settings();
        Medium medium = settings.medium(Medium.DISK);
        long streams = settings.scaledLarge(QUIET_STREAMS);
        Table table = harness.newTable(String.format(Locale.ROOT, "%,d quiet streams, %s", streams, medium));
        if (!settings.isQuick()) {
            keepQuiet(harness, medium, Job.Kind.QUIET, streams, table.row(UNUSED));
        }
        keepQuiet(harness, medium, Job.Kind.QUIET_WRITERS, streams, table.row("each with an open writer"));
        boolean full = streams >= QUIET_STREAMS;
        harness.judge(Target.lower("10,000 quiet streams, space", table.figure(UNUSED, Measure.DISK_MIB), " MiB")
                .mustReach(1024)
                .judgedIf(full));
        harness.judge(Target.lower("10,000 quiet streams, idle CPU", table.figure(UNUSED, Measure.IDLE_CPU), "%")
                .mustReach(1)
                .judgedIf(full));
    }

    private static void keepQuiet(Harness harness, Medium medium, Job.Kind kind, long streams, Row row)
            throws IOException, InterruptedException {
        try (Scratch scratch = new Scratch(harness.settings(), medium);
                Crew crew = harness.newCrew()) {
            Outcome outcome =
                    crew.worker(MILLRACE, "store").runAlone(scratch.job(kind, MILLRACE, Load.of(KIB, streams), 0));
            row.add(Measure.DISK_MIB, outcome.extra(Outcome.STORED_BYTES) / (1 << 20));
            row.add(Measure.IDLE_CPU, outcome.extra(Outcome.CPU_PERCENT));
        }
    }

    /** Fills a small and a large store once, in the discarded round, then probes them in turn from one JVM. */
    private static Table compareSizes(
            Harness harness, String title, Medium byDefault, Job.Kind filler, List<Sized> sizes, Probe probe)
            throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Medium medium = settings.medium(byDefault);
        List<Sized> chosen = harness.peers(MILLRACE).isEmpty() ? List.of() : sizes;
        Set<Sized> filled = new LinkedHashSet<>();
        try (Scratch small = new Scratch(settings, medium);
                Scratch large = new Scratch(settings, medium)) {
            return harness.compare(title, medium, settings.rounds(9), chosen, (flow, size, row) -> {
                Scratch scratch = size.equals(sizes.get(0)) ? small : large;
                if (filled.add(size)) {
                    flow.crew().worker(MILLRACE, "filler").runAlone(scratch.job(filler, MILLRACE, size.fill(), 0));
                }
                probe.run(flow.crew().worker(MILLRACE, "probe"), scratch, row);
            });
        }
    }

    private interface Probe {
        void run(Worker worker, Scratch scratch, Row row) throws InterruptedException;
    }

    private record Sized(String name, Load fill) {
        @Override
        public String toString() {
            return String.format(Locale.ROOT, "%s: %,d entries", name, fill.measured());
        }
    }
}
