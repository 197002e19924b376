package dev.millrace.bench.scenario;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.report.Measure;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.run.Crew;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Medium;
import dev.millrace.bench.run.Scratch;
import dev.millrace.bench.run.Settings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** What a stage costs: for each input, after a death, and to resume. */
final class Stages {
    private static final long BACKLOG = 3_000_000;
    private static final long TRIPS = 100_000;
    private static final long LONG_HISTORY = 100_000_000;

    private Stages() {}

    static void hop(Harness harness) throws IOException, InterruptedException {
        Alone plainTrip = new Alone(
                "read and append", Job.Kind.PLAIN_TRIP, harness.settings().scaled(TRIPS));
        Alone stageTrip = new Alone("stage", Job.Kind.STAGE_TRIP, plainTrip.entries());
        Table trips = Alone.compare(
                harness,
                "From an append to one stream until it is read from the next",
                plainTrip,
                stageTrip,
                (outcome, row) -> row.add(outcome.latencies()));
        Alone plain = new Alone(
                "read and append", Job.Kind.PLAIN_HOP, harness.settings().scaled(BACKLOG));
        Alone stage = new Alone("stage", Job.Kind.STAGE_HOP, plain.entries());
        Table table = Alone.compare(harness, "A backlog from one stream to the next", plain, stage, (outcome, row) -> {
            row.add(Measure.NANOS_EACH, outcome.nanosEach());
            row.add(Measure.ALLOCATED_PER_ROUND, (double) outcome.allocatedBytes());
        });
        Stream.of(
                        Target.lower(
                                        "A stage's hop p50, against a read and an append",
                                        trips.ratio(stageTrip, plainTrip, Measure.P50),
                                        "x")
                                .mustReach(1.25),
                        Target.lower(
                                        "A stage's time for a backlog, against the same",
                                        table.ratio(stage, plain, Measure.NANOS_EACH),
                                        "x")
                                .mustReach(1.25),
                        Target.lower(
                                        "Allocation by a round of a stage",
                                        table.figure(stage, Measure.ALLOCATED_PER_ROUND),
                                        " B")
                                .mustReach(0))
                .forEach(target ->
                        harness.judge(target.judgedIf(harness.settings().isFullScale())));
    }

    static void resume(Harness harness) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Medium medium = settings.medium(Medium.DISK);
        long most = settings.scaledLarge(LONG_HISTORY);
        Alone few = new Alone("short: %,d".formatted(most / 100), Job.Kind.RESUME, Math.max(1, most / 100));
        Alone many = new Alone("long: %,d".formatted(most), Job.Kind.RESUME, most);
        List<Alone> jobs = harness.peers(Peer.MILLRACE).isEmpty() ? List.of() : List.of(few, many);
        try (Scratch small = new Scratch(settings, medium);
                Scratch large = new Scratch(settings, medium);
                Crew crew = harness.newCrew()) {
            Map<Alone, Scratch> stores = Map.of(few, small, many, large);
            for (Alone job : jobs) {
                new Alone("history", Job.Kind.RUN_STAGE, job.entries())
                        .runIn(crew, Objects.requireNonNull(stores.get(job)));
            }
            Table table = harness.compare(
                    "Resuming a stage, by the inputs that it has had",
                    medium,
                    settings.rounds(15, 9),
                    jobs,
                    (flow, job, row) -> row.add(
                            Measure.MILLIS,
                            job.runIn(flow.crew(), Objects.requireNonNull(stores.get(job)))
                                            .nanosEach()
                                    / 1e6));
            harness.judge(Target.lower(
                            "Resuming after 100 M inputs, against 1 M", table.ratio(many, few, Measure.MILLIS), "x")
                    .mustReach(1.25)
                    .judgedIf(most >= LONG_HISTORY));
        }
    }
}
