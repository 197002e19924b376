package dev.millrace.bench.scenario;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.report.Row;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.run.Crew;
import dev.millrace.bench.run.Harness;
import dev.millrace.bench.run.Medium;
import dev.millrace.bench.run.Scratch;
import dev.millrace.bench.run.Settings;
import java.io.IOException;
import java.util.List;
import java.util.function.BiConsumer;

/** One JVM's job on a store of its own. */
record Alone(String name, Job.Kind kind, long entries) {
    static Table compare(Harness harness, String title, Alone first, Alone second, BiConsumer<Outcome, Row> report)
            throws IOException, InterruptedException {
        return compare(harness, title, List.of(first, second), report);
    }

    static Table compare(Harness harness, String title, List<Alone> all, BiConsumer<Outcome, Row> report)
            throws IOException, InterruptedException {
        Settings settings = harness.settings();
        Medium medium = settings.medium(Medium.TMPFS);
        List<Alone> jobs = harness.peers(Peer.MILLRACE).isEmpty() ? List.of() : all;
        return harness.compare(title, medium, settings.longRounds(), jobs, (flow, job, row) -> {
            try (Scratch scratch = new Scratch(settings, medium)) {
                report.accept(job.runIn(flow.crew(), scratch), row);
            }
        });
    }

    Outcome runIn(Crew crew, Scratch scratch) throws IOException, InterruptedException {
        return crew.worker(Peer.MILLRACE, name)
                .runAlone(scratch.job(kind, Peer.MILLRACE, Load.of(Settings.STANDARD_PAYLOAD, entries), 0));
    }

    @Override
    public String toString() {
        return name;
    }
}
