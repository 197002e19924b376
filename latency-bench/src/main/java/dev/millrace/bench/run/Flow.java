package dev.millrace.bench.run;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Peer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Runs rounds of traffic through a peer, each in fresh directories, with one JVM for each sender and receiver. */
public record Flow(Settings settings, Crew crew, Medium medium) {

    /** The receivers are waiting when the first message is sent. */
    public Traffic live(Peer peer, Load load) throws IOException, InterruptedException {
        try (Scratch scratch = new Scratch(settings, medium)) {
            List<Worker> senders = open(scratch, Job.Kind.SEND, peer, load, load.senders());
            List<Worker> receivers = open(scratch, Job.Kind.RECEIVE, peer, load, load.receivers());
            receivers.forEach(Worker::go);
            senders.forEach(Worker::go);
            Traffic traffic = new Traffic(load, outcomes(senders), outcomes(receivers));
            close(receivers);
            close(senders);
            return traffic;
        }
    }

    /** The receivers start when the last message is in the log. */
    public Traffic backlog(Peer peer, Load load) throws IOException, InterruptedException {
        try (Scratch scratch = new Scratch(settings, medium)) {
            return sendThenReceive(scratch, Job.Kind.SEND, peer, load);
        }
    }

    /** As {@link #backlog}, from many producers. Millrace's sequencer gets a JVM of its own. */
    public Traffic produced(Peer peer, Load load) throws IOException, InterruptedException {
        try (Scratch scratch = new Scratch(settings, medium)) {
            List<Worker> sequencers = open(scratch, Job.Kind.SEQUENCE, peer, load, peer == Peer.MILLRACE ? 1 : 0);
            Traffic traffic = sendThenReceive(scratch, Job.Kind.PRODUCE, peer, load);
            close(sequencers);
            return traffic;
        }
    }

    private Traffic sendThenReceive(Scratch scratch, Job.Kind kind, Peer peer, Load load)
            throws IOException, InterruptedException {
        List<Worker> senders = open(scratch, kind, peer, load, load.senders());
        senders.forEach(Worker::go);
        List<Outcome> sent = outcomes(senders);
        List<Worker> receivers = open(scratch, Job.Kind.RECEIVE, peer, load, load.receivers());
        receivers.forEach(Worker::go);
        Traffic traffic = new Traffic(load, sent, outcomes(receivers));
        close(receivers);
        close(senders);
        return traffic;
    }

    private List<Worker> open(Scratch scratch, Job.Kind kind, Peer peer, Load load, int count)
            throws IOException, InterruptedException {
        List<Worker> workers = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            // Each payload has its own JVMs, whose code is compiled for it alone.
            String role = "%s-%d (%s)".formatted(kind.name().toLowerCase(Locale.ROOT), index, load.payload());
            workers.add(crew.worker(peer, role));
        }
        for (int index = 0; index < count; index++) {
            workers.get(index).open(scratch.job(kind, peer, load, index));
        }
        return workers;
    }

    private static List<Outcome> outcomes(List<Worker> workers) throws InterruptedException {
        List<Outcome> outcomes = new ArrayList<>();
        for (Worker worker : workers) {
            outcomes.add(worker.outcome());
        }
        return outcomes;
    }

    private static void close(List<Worker> workers) throws InterruptedException {
        for (Worker worker : workers) {
            worker.closeJob();
        }
    }
}
