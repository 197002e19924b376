package dev.millrace.bench.worker;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.MillraceEntries;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** Stages, and what they stand in for. */
final class StageTasks {
    private static final Name STAGE = Name.of("stage");
    private static final int POLL_LIMIT = 64;
    private static final long TRIP_INTERVAL_NS = 5000;
    private static final StageHandler FORWARD = (input, out) -> forward(input, out.begin());

    private StageTasks() {}

    private static void forward(EntryView input, EntryBuilder output) {
        DirectBuffer data = input.value(MillraceEntries.DATA);
        output.put(MillraceEntries.DATA, data, 0, data.capacity()).commit();
    }

    static Outcome hop(Job job) {
        long count = job.load().total();
        try (StreamStore store = StreamStore.open(job.path())) {
            MappedStream input = store.stream(MillraceEntries.STREAM);
            MappedStream output = store.stream(MillraceEntries.OUTPUT);
            MillraceEntries entries = new MillraceEntries(job.load().payload());
            try (StreamWriter writer = input.writer()) {
                for (long number = 0; number < count; number++) {
                    entries.encode(writer.begin(), 0, number).commit();
                }
            }
            // Or making the output's files would be most of what is timed.
            output.reserve(count * 2 * job.load().payload().bytes());
            IntSupplier poll = job.kind() == Job.Kind.STAGE_HOP ? staged(input, output) : plain(input, output);
            // The first polls take the role, and cross the stream's first, small segments.
            long done = 0;
            while (done < count / 10) {
                done += poll.getAsInt();
            }
            long timed = count - done;
            long allocatedBefore = Allocation.ofThisThread();
            long startNs = System.nanoTime();
            while (done < count) {
                done += poll.getAsInt();
            }
            long endNs = System.nanoTime();
            long allocated = Allocation.ofThisThread() - allocatedBefore;
            requireLength(output, count);
            return new Outcome(startNs, endNs, timed, 0, allocated, Map.of(), "");
        }
    }

    static Outcome trips(Job job) throws InterruptedException {
        long count = job.load().total();
        try (StreamStore store = StreamStore.open(job.path())) {
            MappedStream input = store.stream(MillraceEntries.STREAM);
            MappedStream output = store.stream(MillraceEntries.OUTPUT);
            Stream.of(input, output)
                    .forEach(stream ->
                            stream.reserve(count * 2 * job.load().payload().bytes()));
            IntSupplier poll = job.kind() == Job.Kind.STAGE_TRIP ? staged(input, output) : plain(input, output);
            Thread middle = start(() -> {
                for (long done = 0; done < count; ) {
                    done += poll.getAsInt();
                }
            });
            MillraceEntries entries = new MillraceEntries(job.load().payload());
            StreamWriter writer = input.writer();
            StreamReader reader = output.readerAfter(StreamId.MIN);
            Histogram latencies = Outcome.newHistogram();
            for (long number = 0; number < count; number++) {
                long sentNs = System.nanoTime();
                entries.encode(writer.begin(), 0, number).commit();
                while (reader.poll(entry -> {}, 1) == 0) {
                    Thread.onSpinWait();
                }
                latencies.recordValue(System.nanoTime() - sentNs);
                while (System.nanoTime() - sentNs < TRIP_INTERVAL_NS) {
                    Thread.onSpinWait();
                }
            }
            middle.join();
            requireLength(output, count);
            return new Outcome(0, 0, count, 0, 0, Map.of(), Outcome.encode(latencies));
        }
    }

    private static Thread start(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((failed, failure) -> WorkerMain.fail(failure));
        thread.start();
        return thread;
    }

    private static IntSupplier staged(MappedStream input, MappedStream output) {
        Stage stage = output.stage(STAGE, input);
        return () -> stage.poll(FORWARD, POLL_LIMIT);
    }

    private static IntSupplier plain(MappedStream input, MappedStream output) {
        StreamReader reader = input.readerAfter(StreamId.MIN);
        StreamWriter writer = output.writer();
        EntryHandler handler = entry -> forward(entry, writer.begin());
        return () -> reader.poll(handler, POLL_LIMIT);
    }

    /** It handles one input and then stands still, so that the next waits for its standby. */
    static Task standby(Job job) {
        StreamStore store = StreamStore.open(job.path());
        Stage stage = store.stream(MillraceEntries.OUTPUT).standby(STAGE, store.stream(MillraceEntries.STREAM));
        start(() -> {
            IdleStrategy idle = new BackoffIdleStrategy();
            for (int handled = 0; handled == 0; ) {
                handled = stage.poll(FORWARD, 1);
                idle.idle(handled);
            }
        });
        return () -> {
            throw new IllegalStateException("A standby has nothing to time.");
        };
    }

    /** The input keeps only what is unread, so that 100 M small outputs are all that takes room. */
    static Outcome runOverNewInputs(Job job) {
        try (StreamStore store = StreamStore.open(job.path())) {
            MappedStream input = store.stream(MillraceEntries.STREAM);
            input.configure(settings -> settings.withRetainEntries(1).withKeepUnacknowledged(true));
            long startNs = System.nanoTime();
            try (StreamWriter writer = input.writer();
                    Stage stage = store.stream(MillraceEntries.OUTPUT).stage(STAGE, input)) {
                for (long number = 0; number < job.load().total(); number++) {
                    writer.begin().put(MillraceEntries.DATA, 'x').commit();
                    stage.poll(FORWARD, 1);
                }
            }
            requireLength(store.stream(MillraceEntries.OUTPUT), job.load().total());
            return Outcome.timed(startNs, System.nanoTime(), job.load().total());
        }
    }

    static Outcome resume(Job job) {
        try (StreamStore store = StreamStore.open(job.path())) {
            store.stream(MillraceEntries.STREAM).append(Fields.of("data", "x"));
        }
        long startNs = System.nanoTime();
        try (StreamStore store = StreamStore.open(job.path());
                Stage stage = store.stream(MillraceEntries.OUTPUT).stage(STAGE, store.stream(MillraceEntries.STREAM))) {
            if (stage.poll(FORWARD, POLL_LIMIT) != 1) {
                throw new IllegalStateException("The stage did not resume at its position.");
            }
            return Outcome.timed(startNs, System.nanoTime(), 1);
        }
    }

    private static void requireLength(MappedStream output, long count) {
        if (output.length() != count) {
            throw new IllegalStateException("There are %d outputs for %d inputs.".formatted(output.length(), count));
        }
    }
}
