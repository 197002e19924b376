package dev.millrace.bench.scenario;

import dev.millrace.bench.job.Job;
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
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** An archive's size, and what reading it costs at one size and at ten times that. */
final class History {
    private static final long ENTRIES = 100_000_000;

    private History() {}

    static void run(Harness harness) throws IOException, InterruptedException {
        if (harness.peers(Peer.MILLRACE).isEmpty()) {
            return;
        }
        Settings settings = harness.settings();
        Medium medium = settings.medium(Medium.DISK);
        long most = Math.max(10_000, settings.scaledLarge(ENTRIES));
        try (Scratch small = new Scratch(settings, medium);
                Scratch large = new Scratch(settings, medium);
                Crew crew = harness.newCrew()) {
            new Alone("history", Job.Kind.FILL_ARCHIVE, most / 10).runIn(crew, small);
            Outcome filled = new Alone("history", Job.Kind.FILL_ARCHIVE, most).runIn(crew, large);
            Row sizes = harness.newTable("Archiving six-field orders").row("archive");
            sizes.add(Measure.BYTES_PER_ENTRY, filled.extra(Outcome.STORED_BYTES) / filled.count());
            sizes.add(Measure.ZSTD_BYTES_PER_ENTRY, filled.extra(Outcome.ZSTD_BYTES) / filled.count());
            sizes.add(Measure.MILLIONS_PER_SECOND, 1e3 / filled.nanosEach());

            Alone live = new Alone("live", Job.Kind.REPLAY_LIVE, 0);
            Alone few = new Alone("archive of %,d".formatted(most / 10), Job.Kind.REPLAY_ARCHIVE, most / 10);
            Alone many = new Alone("archive of %,d".formatted(most), Job.Kind.REPLAY_ARCHIVE, most);
            Table replay = harness.compare(
                    "Replaying orders", medium, settings.rounds(3), List.of(live, few, many), (flow, job, row) -> {
                        Outcome outcome = job.runIn(flow.crew(), job.entries() == most ? large : small);
                        row.add(Measure.MILLIONS_PER_SECOND, 1e3 / outcome.nanosEach());
                        row.add(Measure.MEMORY_MIB, outcome.extra(Outcome.PEAK_BYTES) / (1 << 20));
                    });
            Alone seek = new Alone(many.name(), Job.Kind.SEEK_ARCHIVE, most);
            Table seeks = harness.compare(
                    "Seeking in an archive",
                    medium,
                    settings.rounds(3),
                    List.of(seek),
                    (flow, job, row) -> row.add(job.runIn(flow.crew(), large).latencies()));
            Stream.of(
                            Target.lower(
                                            "An archive's size, against zstd -3 of the segments",
                                            filled.extra(Outcome.STORED_BYTES) / filled.extra(Outcome.ZSTD_BYTES),
                                            "x")
                                    .mustReach(1.15),
                            Target.higher(
                                            "Replay from an archive, against live",
                                            replay.ratio(many, live, Measure.MILLIONS_PER_SECOND),
                                            "x")
                                    .mustReach(1 / 3.0),
                            Target.lower(
                                            "A seek in an archive of 100 M, p99",
                                            seeks.figure(seek, Measure.P99) / 1e6,
                                            " ms")
                                    .mustReach(5),
                            Target.lower(
                                            "Memory to read 100 M archived, against 10 M",
                                            replay.ratio(many, few, Measure.MEMORY_MIB),
                                            "x")
                                    .mustReach(1.25))
                    .forEach(target -> harness.judge(target.judgedIf(most >= ENTRIES)));
        }
    }
}
