package dev.millrace.bench.scenario;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.peer.MillraceEntries;
import dev.millrace.bench.report.Measure;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.run.Crew;
import dev.millrace.bench.run.Flow;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Medium;
import dev.millrace.bench.run.Scratch;
import dev.millrace.bench.run.Settings;
import dev.millrace.bench.run.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * From SIGKILL of the writer until a standby has appended an entry that was waiting in a lane, or in a stage's input. Every round has new
 * JVMs, so the standby takes over with cold code, as a real one does.
 */
final class Failover {
    private static final long POLL_NS = 50_000;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private Failover() {}

    private interface Trial {
        double millis(Flow flow) throws IOException, InterruptedException;
    }

    static void run(Harness harness) throws IOException, InterruptedException {
        run(harness, "Standby's first append after SIGKILL", Failover::failOver);
    }

    static void ofStage(Harness harness) throws IOException, InterruptedException {
        run(harness, "A standby stage's first output after SIGKILL", Failover::failStageOver);
    }

    private static void run(Harness harness, String title, Trial trial) throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Table table = harness.compare(
                title,
                settings.medium(Medium.TMPFS),
                settings.rounds(9, 5),
                harness.peers(Peer.MILLRACE),
                (flow, peer, row) -> {
                    double millis = trial.millis(flow);
                    row.add(Measure.MILLIS, millis);
                    row.add(Measure.WORST_MILLIS, millis);
                });
        harness.judge(Target.lower(title + ", worst round", table.figure(Peer.MILLRACE, Measure.WORST_MILLIS), " ms")
                .mustReach(50));
    }

    private static double failStageOver(Flow flow) throws IOException, InterruptedException {
        Load load = Load.of(Settings.STANDARD_PAYLOAD, 1);
        try (Scratch scratch = new Scratch(flow.settings(), flow.medium());
                StreamStore store = StreamStore.open(scratch.directory())) {
            try {
                Stream.of("handled", "waiting")
                        .forEach(data -> store.stream(MillraceEntries.STREAM).append(Fields.of("data", data)));
                MappedStream output = store.stream(MillraceEntries.OUTPUT);
                Worker stage = flow.crew()
                        .worker(Peer.MILLRACE, "stage")
                        .open(scratch.job(Job.Kind.STANDBY, Peer.MILLRACE, load, 0));
                output.read(StreamId.MIN, 1, PATIENCE);
                flow.crew()
                        .worker(Peer.MILLRACE, "standby")
                        .open(scratch.job(Job.Kind.STANDBY, Peer.MILLRACE, load, 1));
                return killAndAwaitAppend(flow.crew(), stage, output);
            } finally {
                flow.crew().dismiss();
            }
        }
    }

    private static double failOver(Flow flow) throws IOException, InterruptedException {
        Load load = Load.of(Settings.STANDARD_PAYLOAD, flow.settings().scaled(100_000));
        try (Scratch scratch = new Scratch(flow.settings(), flow.medium())) {
            Worker writer = flow.crew().worker(Peer.MILLRACE, "writer");
            Worker standby = flow.crew().worker(Peer.MILLRACE, "standby");
            writer.open(scratch.job(Job.Kind.SEND, Peer.MILLRACE, load, 0)).go().outcome();
            standby.open(scratch.job(Job.Kind.SEQUENCE, Peer.MILLRACE, load, 0));
            try (StreamStore store = StreamStore.open(scratch.directory())) {
                MappedStream stream = store.stream(MillraceEntries.STREAM);
                stream.producer("gateway")
                        .begin()
                        .put(MillraceEntries.DATA, "waiting")
                        .commit();
                double millis = killAndAwaitAppend(flow.crew(), writer, stream);
                if (stream.length() != load.total() + 1) {
                    throw new IllegalStateException(
                            "The failover left %d entries of %d.".formatted(stream.length(), load.total() + 1));
                }
                return millis;
            } finally {
                flow.crew().dismiss();
            }
        }
    }

    private static double killAndAwaitAppend(Crew crew, Worker writer, MappedStream stream)
            throws InterruptedException {
        long before = stream.lastOrdinal();
        // At random, so that the kill does not keep step with the standby's polling.
        Thread.sleep(ThreadLocalRandom.current().nextLong(200, 300));
        if (stream.lastOrdinal() != before) {
            throw new IllegalStateException("The standby appended while the writer was alive.");
        }
        long killedNs = System.nanoTime();
        writer.kill();
        while (stream.lastOrdinal() == before) {
            crew.checkAlive();
            if (System.nanoTime() - killedNs > PATIENCE.toNanos()) {
                throw new IllegalStateException("The standby did not take over in " + PATIENCE.toSeconds() + " s.");
            }
            LockSupport.parkNanos(POLL_NS);
        }
        return (double) (System.nanoTime() - killedNs) / 1e6;
    }
}
