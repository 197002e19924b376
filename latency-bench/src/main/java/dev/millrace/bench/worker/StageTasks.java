package dev.millrace.bench.worker;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StageBuilder;
import dev.millrace.StageHandler;
import dev.millrace.StageState;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.MillraceEntries;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.agrona.CloseHelper;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.NoOpIdleStrategy;

/** Stages, and what they stand in for. */
final class StageTasks {
    private static final Name STAGE = Name.of("stage");
    private static final int POLL_LIMIT = 64;
    private static final long TRIP_INTERVAL_NS = 5000;
    private static final long SLEEP_NS = 1_000_000;
    private static final int INPUTS_PER_SNAPSHOT = 1000;
    // Or a restart's time would depend on where in the usual interval between snapshots the history happened to end.
    private static final int INPUTS_TO_REPLAY = 125_000;
    private static final StageHandler FORWARD = (input, out) -> forward(input, out.begin());

    private StageTasks() {}

    private static void forward(EntryView input, EntryBuilder output) {
        DirectBuffer data = input.value(MillraceEntries.DATA);
        output.put(MillraceEntries.DATA, data, 0, data.capacity()).commit();
    }

    static Outcome hop(Job job) {
        long count = job.load().total();
        try (StreamStore store = StreamStore.open(job.path())) {
            List<MappedStream> inputs = inputsOf(store, job);
            MappedStream output = store.stream(MillraceEntries.OUTPUT);
            MillraceEntries entries = new MillraceEntries(job.load().payload());
            List<StreamWriter> writers =
                    inputs.stream().map(MappedStream::writer).toList();
            for (long number = 0; number < count; number++) {
                entries.encode(writers.get((int) (number % writers.size())).begin(), 0, number)
                        .commit();
            }
            CloseHelper.closeAll(writers);
            // Or making the output's files would be most of what is timed.
            output.reserve(count * 2 * job.load().payload().bytes());
            IntSupplier poll = pollOf(job, store, inputs, output);
            // The first polls take the role, and cross the stream's first, small segments.
            long done = 0;
            while (done < count / 10) {
                done += poll.getAsInt();
            }
            long timed = count - done;
            long cpuBeforeNs = CpuMeter.ofThisThreadNs();
            long allocatedBefore = Allocation.ofThisThread();
            long startNs = System.nanoTime();
            while (done < count) {
                done += poll.getAsInt();
            }
            long endNs = System.nanoTime();
            long allocated = Allocation.ofThisThread() - allocatedBefore;
            double cpuNs = (double) (CpuMeter.ofThisThreadNs() - cpuBeforeNs);
            requireLength(output, count);
            return new Outcome(startNs, endNs, timed, 0, allocated, Map.of(Outcome.THREAD_CPU_NANOS, cpuNs), "");
        }
    }

    static Outcome trips(Job job) throws InterruptedException {
        long count = job.load().total();
        boolean sleeps = EnumSet.of(Job.Kind.SLEEPING_READER, Job.Kind.SLEEPING_JOIN, Job.Kind.SLEEPING_LANE)
                .contains(job.kind());
        try (StreamStore store = StreamStore.open(job.path())) {
            List<MappedStream> inputs = inputsOf(store, job);
            MappedStream output = store.stream(MillraceEntries.OUTPUT);
            Stream.concat(inputs.stream(), Stream.of(output)).forEach(stream -> {
                stream.configure(settings -> settings.withWakeSleepers(sleeps));
                stream.reserve(count * 2 * job.load().payload().bytes());
            });
            List<Thread> threads = new ArrayList<>();
            if (job.kind() == Job.Kind.SLEEPING_LANE) {
                MappedStream silent = store.stream(Name.of("silent"), output.settings());
                Stage holder = output.stage("holder", silent);
                holder.poll(FORWARD, 1);
                threads.add(run(() -> holder.poll(FORWARD, 1), store.doorbell(List.of(silent))));
            }
            threads.add(run(
                    pollOf(job, store, inputs, output), sleeps ? store.doorbell(inputs) : NoOpIdleStrategy.INSTANCE));
            Histogram latencies = timeTrips(job, inputs, output, sleeps);
            for (Thread thread : threads) {
                thread.interrupt();
                thread.join();
            }
            requireLength(output, count);
            return new Outcome(0, 0, count, 0, 0, Map.of(), Outcome.encode(latencies));
        }
    }

    private static Histogram timeTrips(Job job, List<MappedStream> inputs, MappedStream output, boolean sleeps) {
        MillraceEntries entries = new MillraceEntries(job.load().payload());
        List<StreamWriter> writers = inputs.stream().map(MappedStream::writer).toList();
        StreamReader reader = output.readerAfter(StreamId.MIN);
        Histogram latencies = Outcome.newHistogram();
        for (long number = 0; number < job.load().total(); number++) {
            StreamWriter writer = writers.get((int) (number % writers.size()));
            long sentNs = System.nanoTime();
            entries.encode(writer.begin(), 0, number).commit();
            while (reader.poll(entry -> {}, 1) == 0) {
                pause(sleeps);
            }
            latencies.recordValue(System.nanoTime() - sentNs);
            while (System.nanoTime() - sentNs < (sleeps ? SLEEP_NS : TRIP_INTERVAL_NS)) {
                pause(sleeps);
            }
        }
        return latencies;
    }

    /** The kernel may wake a sleeper on this thread's core. */
    @SuppressWarnings("ThreadPriorityCheck")
    private static void pause(boolean othersSleep) {
        if (othersSleep) {
            Thread.yield();
        } else {
            Thread.onSpinWait();
        }
    }

    private static List<MappedStream> inputsOf(StreamStore store, Job job) {
        int count = switch (job.kind()) {
            case MERGE_HOP, MERGE_TRIP -> 3;
            case SLEEPING_JOIN -> 2;
            default -> 1;
        };
        return IntStream.range(0, count)
                .mapToObj(input -> store.stream("input-" + input))
                .toList();
    }

    private static IntSupplier pollOf(Job job, StreamStore store, List<MappedStream> inputs, MappedStream output) {
        return switch (job.kind()) {
            case PLAIN_HOP, PLAIN_TRIP, SLEEPING_READER -> plain(inputs.get(0), output);
            case STAGE_HOP, STAGE_TRIP, SLEEPING_LANE -> staged(output.stage(STAGE, inputs.get(0)));
            default ->
                staged(store.stage(STAGE)
                        .from(inputs.toArray(MappedStream[]::new))
                        .to(output)
                        .open());
        };
    }

    /** Until it is interrupted. */
    private static Thread run(IntSupplier poll, IdleStrategy idle) {
        return start(() -> {
            while (!Thread.currentThread().isInterrupted()) {
                idle.idle(poll.getAsInt());
            }
        });
    }

    private static Thread start(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((failed, failure) -> WorkerMain.fail(failure));
        thread.start();
        return thread;
    }

    private static IntSupplier staged(Stage stage) {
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
                    Stage stage = open(job, store)) {
                for (long number = 0; number < job.load().total(); number++) {
                    writer.begin().put(MillraceEntries.DATA, 'x').commit();
                    stage.poll(FORWARD, 1);
                    if (job.kind() == Job.Kind.RUN_STATEFUL
                            && number == job.load().total() - INPUTS_TO_REPLAY) {
                        stage.snapshot();
                    }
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
                Stage stage = open(job, store)) {
            MappedStream output = store.stream(MillraceEntries.OUTPUT);
            long before = output.lastOrdinal();
            do {
                stage.poll(FORWARD, POLL_LIMIT);
            } while (!stage.isCaughtUp());
            stage.poll(FORWARD, POLL_LIMIT);
            if (output.lastOrdinal() != before + 1) {
                throw new IllegalStateException("The stage did not resume at its position.");
            }
            return Outcome.timed(startNs, System.nanoTime(), 1);
        }
    }

    private static Stage open(Job job, StreamStore store) {
        return job.kind() == Job.Kind.RUN_STAGE || job.kind() == Job.Kind.RESUME
                ? store.stream(MillraceEntries.OUTPUT).stage(STAGE, store.stream(MillraceEntries.STREAM))
                : stateful(store, new Positions()).open();
    }

    private static StageBuilder stateful(StreamStore store, Positions state) {
        return store.stage(STAGE)
                .from(store.stream(MillraceEntries.STREAM))
                .to(store.stream(MillraceEntries.OUTPUT))
                .state(state);
    }

    /** The load counts snapshots. The first tenth, which grow their buffer, are left out. */
    static Outcome snapshots(Job job) {
        Positions state = new Positions();
        Histogram pauses = Outcome.newHistogram();
        try (StreamStore store = StreamStore.open(job.path());
                Stage stage = stateful(store, state)
                        .snapshotEvery(INPUTS_PER_SNAPSHOT)
                        .open()) {
            StreamWriter writer = store.stream(MillraceEntries.STREAM).writer();
            for (long saved = 0; saved < job.load().total(); ) {
                writer.begin().put(MillraceEntries.DATA, 'x').commit();
                state.saveNs = 0;
                long startNs = System.nanoTime();
                stage.poll(FORWARD, 1);
                long endNs = System.nanoTime();
                if (state.saveNs > 0 && saved++ >= job.load().total() / 10) {
                    pauses.recordValue(endNs - startNs - state.saveNs);
                }
                while (System.nanoTime() - startNs < TRIP_INTERVAL_NS) {
                    Thread.onSpinWait();
                }
            }
        }
        return new Outcome(0, 0, job.load().total(), 0, 0, Map.of(), Outcome.encode(pauses));
    }

    /** 1 MB of state. */
    private static final class Positions implements StageState {
        private final long[] held = new long[125_000];
        long saveNs;

        @Override
        public void save(DataOutput out) throws IOException {
            long startNs = System.nanoTime();
            for (long position : held) {
                out.writeLong(position);
            }
            saveNs = System.nanoTime() - startNs;
        }

        @Override
        public void load(DataInput in) throws IOException {
            for (int i = 0; i < held.length; i++) {
                held[i] = in.readLong();
            }
        }

        @Override
        public void reset() {
            Arrays.fill(held, 0);
        }
    }

    private static void requireLength(MappedStream output, long count) {
        if (output.length() != count) {
            throw new IllegalStateException("There are %d outputs for %d inputs.".formatted(output.length(), count));
        }
    }
}
