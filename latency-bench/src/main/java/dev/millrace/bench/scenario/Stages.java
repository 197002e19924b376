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
import java.util.stream.IntStream;

/** What a stage costs: for each input, after a death, and to resume. */
final class Stages {
    private static final long BACKLOG = 3_000_000;
    private static final long TRIPS = 100_000;
    private static final long LONG_HISTORY = 100_000_000;

    private static final long SLEEPS = 1500;
    private static final long SNAPSHOTS = 100;
    private static final long LONG_STATEFUL_HISTORY = 50_000_000;
    private static final List<String> HOPS = List.of("read and append", "stage", "with a journal", "with three inputs");

    private Stages() {}

    static void hop(Harness harness) throws IOException, InterruptedException {
        List<Alone> trips = jobs(
                HOPS,
                harness.settings().scaled(TRIPS),
                Job.Kind.PLAIN_TRIP,
                Job.Kind.STAGE_TRIP,
                Job.Kind.JOURNAL_TRIP,
                Job.Kind.MERGE_TRIP);
        Table latencies = Alone.compare(
                harness,
                "From an append to one stream until it is read from the next",
                trips,
                (outcome, row) -> row.add(outcome.latencies()));
        judgeAgainstFirst(harness, "A hop's p50", latencies, trips, Measure.P50, 1.25);

        List<Alone> backlogs = jobs(
                HOPS,
                harness.settings().scaled(BACKLOG),
                Job.Kind.PLAIN_HOP,
                Job.Kind.STAGE_HOP,
                Job.Kind.JOURNAL_HOP,
                Job.Kind.MERGE_HOP);
        Table table = Alone.compare(harness, "A backlog from one stream to the next", backlogs, (outcome, row) -> {
            row.add(Measure.NANOS_EACH, outcome.nanosEach());
            row.add(Measure.READ_CPU_NANOS, outcome.cpuNanosEach());
            row.add(Measure.ALLOCATED_PER_ROUND, (double) outcome.allocatedBytes());
        });
        judgeAgainstFirst(harness, "A backlog's time", table, backlogs, Measure.NANOS_EACH, 1.3);
        for (Alone job : backlogs.subList(1, backlogs.size())) {
            harness.judge(
                    Target.lower("Allocation by a round: " + job, table.figure(job, Measure.ALLOCATED_PER_ROUND), " B")
                            .mustReach(0)
                            .judgedIf(harness.settings().isFullScale()));
        }
    }

    static void sleeping(Harness harness) throws IOException, InterruptedException {
        List<Alone> trips = jobs(
                List.of("read and append", "a stage with two inputs", "a stage whose lane another drains"),
                harness.settings().scaled(SLEEPS),
                Job.Kind.SLEEPING_READER,
                Job.Kind.SLEEPING_JOIN,
                Job.Kind.SLEEPING_LANE);
        Table table = Alone.compare(
                harness,
                "From one stream to the next, through threads that sleep",
                trips,
                (outcome, row) -> row.add(outcome.latencies()));
        judgeAgainstFirst(harness, "A sleeping hop's p50", table, trips, Measure.P50, 2);
    }

    static void snapshot(Harness harness) throws IOException, InterruptedException {
        Alone job = new Alone("stage", Job.Kind.SNAPSHOT, harness.settings().scaled(SNAPSHOTS));
        Table table = Alone.compare(
                harness,
                "A poll that saves 1 MB of state, less the time of save itself",
                List.of(job),
                (outcome, row) -> row.add(outcome.latencies()));
        harness.judge(Target.lower("A snapshot's pause beyond save, p99", table.figure(job, Measure.P99), " ns")
                .mustReach(1e6));
    }

    private static List<Alone> jobs(List<String> names, long entries, Job.Kind... kinds) {
        return IntStream.range(0, kinds.length)
                .mapToObj(i -> new Alone(names.get(i), kinds[i], entries))
                .toList();
    }

    private static void judgeAgainstFirst(
            Harness harness, String what, Table table, List<Alone> jobs, Measure measure, double bar) {
        for (Alone job : jobs.subList(1, jobs.size())) {
            harness.judge(Target.lower(
                            "%s, against a read and an append: %s".formatted(what, job),
                            table.ratio(job, jobs.get(0), measure),
                            "x")
                    .mustReach(bar)
                    .judgedIf(harness.settings().isFullScale()));
        }
    }

    static void resume(Harness harness) throws IOException, InterruptedException {
        restart(harness, "Resuming a stage", Job.Kind.RUN_STAGE, Job.Kind.RESUME, LONG_HISTORY, 100);
    }

    static void restore(Harness harness) throws IOException, InterruptedException {
        restart(
                harness,
                "Restarting with 1 MB of state",
                Job.Kind.RUN_STATEFUL,
                Job.Kind.RESUME_STATEFUL,
                LONG_STATEFUL_HISTORY,
                10);
    }

    private static void restart(Harness harness, String what, Job.Kind run, Job.Kind resume, long history, int factor)
            throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Medium medium = settings.medium(Medium.DISK);
        long most = settings.scaledLarge(history);
        Alone few = new Alone("short: %,d".formatted(most / factor), resume, Math.max(1, most / factor));
        Alone many = new Alone("long: %,d".formatted(most), resume, most);
        List<Alone> jobs = harness.peers(Peer.MILLRACE).isEmpty() ? List.of() : List.of(few, many);
        try (Scratch small = new Scratch(settings, medium);
                Scratch large = new Scratch(settings, medium);
                Crew crew = harness.newCrew()) {
            Map<Alone, Scratch> stores = Map.of(few, small, many, large);
            for (Alone job : jobs) {
                new Alone("history", run, job.entries()).runIn(crew, Objects.requireNonNull(stores.get(job)));
            }
            Table table = harness.compare(
                    what + ", by the inputs that it has had",
                    medium,
                    settings.rounds(15, 9),
                    jobs,
                    (flow, job, row) -> row.add(
                            Measure.MILLIS,
                            job.runIn(flow.crew(), Objects.requireNonNull(stores.get(job)))
                                            .nanosEach()
                                    / 1e6));
            harness.judge(Target.lower(
                            "%s after %,d inputs, against %,d".formatted(what, most, most / factor),
                            table.ratio(many, few, Measure.MILLIS),
                            "x")
                    .mustReach(1.25)
                    .judgedIf(most >= history));
        }
    }
}
