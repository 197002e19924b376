package dev.millrace.bench.scenario;

import dev.millrace.bench.job.Job;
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
import dev.millrace.bench.run.Scratch;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.run.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three members on loopback: what a commit costs, what a group does there, and what must not grow. */
final class Clusters {
    private static final int MEMBERS = 3;

    /** The outcomes of its members, less those that only stood by. */
    private record Round(String name, Peer peer, Job.Kind kind, Load load, int members) {
        List<Outcome> run(Flow flow) throws IOException, InterruptedException {
            try (Scratch scratch = new Scratch(flow.settings(), flow.medium())) {
                int port = ThreadLocalRandom.current().nextInt(20_000, 32_000);
                Files.writeString(
                        scratch.directory().resolve(Job.MEMBERS_FILE),
                        IntStream.range(0, members)
                                .mapToObj(member -> "127.0.0.1:" + (port + 10 * member))
                                .collect(Collectors.joining(",")));
                List<Worker> workers = new ArrayList<>();
                for (int member = 0; member < members; member++) {
                    workers.add(
                            flow.crew().worker(peer, "member-" + member).open(scratch.job(kind, peer, load, member)));
                }
                workers.forEach(Worker::go);
                List<Outcome> outcomes = new ArrayList<>();
                for (Worker worker : workers) {
                    outcomes.add(worker.outcome());
                }
                for (Worker worker : workers) {
                    worker.closeJob();
                }
                return outcomes.stream().filter(outcome -> outcome.count() > 0).toList();
            }
        }

        @Override
        public String toString() {
            return name;
        }
    }

    private Clusters() {}

    private static Round clustered(String name, Job.Kind kind, Load load) {
        return new Round(name, Peer.MILLRACE_CLUSTER, kind, load, MEMBERS);
    }

    private static Load loadOf(Harness harness, long entries) {
        return Load.of(Settings.STANDARD_PAYLOAD, harness.settings().scaled(entries));
    }

    private static Table compare(
            Harness harness, String title, int rounds, BiConsumer<List<Outcome>, Row> report, Round... contenders)
            throws IOException, InterruptedException {
        return harness.compare(
                title,
                harness.settings().medium(Medium.DISK),
                harness.settings().rounds(rounds, 1),
                Stream.of(contenders)
                        .filter(round -> !harness.peers(round.peer).isEmpty())
                        .toList(),
                (flow, round, row) -> report.accept(round.run(flow), row));
    }

    private static void judge(Harness harness, Target... targets) {
        Stream.of(targets)
                .forEach(target ->
                        harness.judge(target.judgedIf(harness.settings().isFullScale())));
    }

    static void commit(Harness harness) throws IOException, InterruptedException {
        Load load = loadOf(harness, 1_000_000);
        Round bare = new Round("aeron-cluster", Peer.AERON_CLUSTER, Job.Kind.COMMIT, load, MEMBERS);
        Round ours = clustered("millrace-cluster", Job.Kind.COMMIT, load);
        Table table = compare(
                harness,
                "A replicated commit, 64 B",
                5,
                (outcomes, row) -> {
                    row.add(outcomes.get(0).latencies());
                    row.add(Measure.PER_SECOND, 1e9 / outcomes.get(0).nanosEach());
                },
                bare,
                ours,
                clustered("millrace-cluster, from a follower", Job.Kind.COMMIT_FROM_FOLLOWER, load),
                new Round("redis, a replica and WAIT", Peer.REDIS, Job.Kind.COMMIT, loadOf(harness, 500_000), 1));
        judge(
                harness,
                Target.lower(
                                "A cluster's commit p50, against bare Aeron Cluster",
                                table.ratio(ours, bare, Measure.P50),
                                "x")
                        .mustReach(1.25),
                Target.higher(
                                "A cluster's throughput, against the same",
                                table.ratio(ours, bare, Measure.PER_SECOND),
                                "x")
                        .mustReach(0.8));
    }

    static void pipeline(Harness harness) throws IOException, InterruptedException {
        Round singly = clustered("one at a time", Job.Kind.XADD_SINGLY, loadOf(harness, 1_500));
        Round pipelined = clustered("64 at a time", Job.Kind.XADD_PIPELINED, loadOf(harness, 64_000));
        Table table = compare(
                harness,
                "XADD to a cluster from one client, 64 B",
                3,
                (outcomes, row) ->
                        row.add(Measure.PER_SECOND, 1e9 / outcomes.get(0).nanosEach()),
                singly,
                pipelined);
        judge(
                harness,
                Target.higher(
                                "A cluster's XADDs in pipelines of 64, against one at a time",
                                table.ratio(pipelined, singly, Measure.PER_SECOND),
                                "x")
                        .mustReach(20));
    }

    static void quiet(Harness harness) throws IOException, InterruptedException {
        Round busiest = clustered("the busiest member", Job.Kind.TRICKLE, loadOf(harness, 500_000));
        Table table = compare(
                harness,
                "A cluster with little to do",
                1,
                (outcomes, row) -> {
                    row.add(Measure.IDLE_CPU, most(outcomes, outcome -> outcome.extra(Outcome.CPU_PERCENT)));
                    row.add(Measure.TRICKLE_CPU, most(outcomes, outcome -> outcome.extra(Outcome.TRICKLE_CPU_PERCENT)));
                    row.add(
                            Measure.AFTER_QUIET_MICROS,
                            most(
                                    outcomes,
                                    outcome -> (double) outcome.latencies().getValueAtPercentile(50) / 1e3));
                },
                busiest);
        judge(
                harness,
                Target.lower("An idle node's CPU", table.figure(busiest, Measure.IDLE_CPU), "%")
                        .mustReach(2),
                Target.lower("A node's CPU at ten entries a second", table.figure(busiest, Measure.TRICKLE_CPU), "%")
                        .mustReach(5),
                Target.lower(
                                "A commit's p50 after 300 ms of quiet",
                                table.figure(busiest, Measure.AFTER_QUIET_MICROS),
                                "us")
                        .mustReach(10_000));
    }

    private static double most(List<Outcome> outcomes, ToDoubleFunction<Outcome> figure) {
        return outcomes.stream().mapToDouble(figure).max().orElseThrow();
    }

    static void groups(Harness harness) throws IOException, InterruptedException {
        Round local = new Round("local", Peer.MILLRACE, Job.Kind.DRAIN, loadOf(harness, 1_000_000), 1);
        Round home = clustered("on a home", Job.Kind.DRAIN, local.load);
        Table drain = compare(
                harness,
                "Delivering and acknowledging a backlog, in a cluster",
                3,
                (outcomes, row) -> {
                    row.add(Measure.MILLIONS_PER_SECOND, 1e3 / outcomes.get(0).nanosEach());
                    row.add(Measure.ALLOCATED_PER_ROUND, (double)
                            outcomes.get(0).allocatedBytes());
                },
                local,
                home);
        Load backlog = Load.of(Settings.STANDARD_PAYLOAD, 50_000);
        Round one = clustered("one worker", Job.Kind.SLOW_WORK, backlog.withReceivers(1, true));
        Round three = clustered("one on each of three", Job.Kind.SLOW_WORK, backlog.withReceivers(MEMBERS, true));
        Table work = compare(
                harness,
                "A handler that sleeps 1 ms",
                1,
                (outcomes, row) -> row.add(
                        Measure.PER_SECOND,
                        outcomes.stream()
                                .mapToDouble(outcome -> 1e9 / outcome.nanosEach())
                                .sum()),
                one,
                three);
        Round few = clustered("1,000 pending", Job.Kind.PROGRESS, loadOf(harness, 1_000));
        Round many = clustered("100,000 pending", Job.Kind.PROGRESS, loadOf(harness, 100_000));
        Table progress = compare(
                harness,
                "The log's growth over 500 acknowledgements",
                1,
                (outcomes, row) -> row.add(
                        Measure.LOGGED_BYTES,
                        outcomes.get(0).extra(Outcome.STORED_BYTES)
                                / outcomes.get(0).count()),
                few,
                many);
        judge(
                harness,
                Target.higher(
                                "Delivery on a home, against a local group",
                                drain.ratio(home, local, Measure.MILLIONS_PER_SECOND),
                                "x")
                        .mustReach(0.7),
                Target.lower("Allocation by a round of that", drain.figure(home, Measure.ALLOCATED_PER_ROUND), " B")
                        .mustReach(0),
                Target.higher("Three nodes' work, against one's", work.ratio(three, one, Measure.PER_SECOND), "x")
                        .mustReach(2.5),
                Target.lower(
                                "Progress logged among 100,000 pending, against 1,000",
                                progress.ratio(many, few, Measure.LOGGED_BYTES),
                                "x")
                        .mustReach(1.25));
    }

    static void growth(Harness harness) throws IOException, InterruptedException {
        long retained = harness.settings().scaled(Load.RETAINED_BYTES / 1024);
        Round brief = clustered("3 times over", Job.Kind.RETAIN, Load.of(Payload.ofBytes(1024), 3 * retained));
        Round lasting = clustered("10 times over", Job.Kind.RETAIN, Load.of(Payload.ofBytes(1024), 10 * retained));
        Table disk = compare(
                harness,
                "A member's directory, with 64 MiB retained and written",
                1,
                (outcomes, row) -> row.add(Measure.PEAK_MIB, outcomes.get(0).extra(Outcome.PEAK_BYTES) / (1 << 20)),
                brief,
                lasting);
        Round few = new Round("500,000 entries", Peer.MILLRACE_CLUSTER, Job.Kind.RESTART, loadOf(harness, 500_000), 1);
        Round many =
                new Round("5,000,000 entries", Peer.MILLRACE_CLUSTER, Job.Kind.RESTART, loadOf(harness, 5_000_000), 1);
        Table restart = compare(
                harness,
                "From restarting a lone member to its first commit",
                3,
                (outcomes, row) -> row.add(Measure.MILLIS, outcomes.get(0).nanosEach() / 1e6),
                few,
                many);
        judge(
                harness,
                Target.lower(
                                "A member's disk after 10 times the retained size, against 3",
                                disk.ratio(lasting, brief, Measure.PEAK_MIB),
                                "x")
                        .mustReach(1.25),
                Target.lower(
                                "A restart with 5 M entries, against 500,000",
                                restart.ratio(many, few, Measure.MILLIS),
                                "x")
                        .mustReach(1.25));
    }
}
