package dev.millrace.bench.worker;

import com.sun.management.OperatingSystemMXBean;
import dev.millrace.EntryHandler;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.MillraceEntries;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;

/** Jobs that measure a whole store. */
final class StoreTasks {
    private static final long SETTLE_MILLIS = 3000;
    // Streams that nobody holds are sealed and unmapped within 20 seconds, which is the last of their work.
    private static final long UNMAPPING_MILLIS = 30_000;
    private static final long WATCH_MILLIS = 5000;
    private static final long WAITING_NS = 200_000_000;

    private StoreTasks() {}

    /** Times opening a store, taking its stream's writer role and reading the newest entry. */
    static Outcome open(Job job) {
        long startNs = System.nanoTime();
        try (StreamStore store = StreamStore.open(job.path())) {
            MappedStream stream = store.findStream(MillraceEntries.STREAM).orElseThrow();
            try (StreamWriter writer = stream.writer()) {
                if (stream.range(writer.lastId(), StreamId.MAX, 1).isEmpty()) {
                    throw new IllegalStateException("The store lost its newest entry.");
                }
                return Outcome.timed(startNs, System.nanoTime(), 1);
            }
        }
    }

    /** Times a new group's first poll, up to the start of its handler. */
    static Outcome deliverFirst(Job job) {
        try (StreamStore store = StreamStore.open(job.path())) {
            if (job.peer().isReserved()) {
                store.warmUp();
            }
            MappedStream stream = store.stream(MillraceEntries.STREAM);
            StreamWriter writer = stream.writer();
            GroupConsumer consumer = stream.createGroup("group", StreamId.MIN).consumer("consumer");
            long[] handledNs = {0};
            EntryHandler handler = entry -> handledNs[0] = System.nanoTime();
            // As a consumer that is waiting for the open does.
            for (long waitingNs = System.nanoTime(); System.nanoTime() - waitingNs < WAITING_NS; ) {
                consumer.poll(handler, 1);
            }
            new MillraceEntries(job.load().payload())
                    .encode(writer.begin(), 0, 0)
                    .commit();

            long startNs = System.nanoTime();
            if (consumer.poll(handler, 1) != 1) {
                throw new IllegalStateException("The first entry was not delivered.");
            }
            return Outcome.timed(startNs, handledNs[0], 1);
        }
    }

    /** Gives many streams one entry each, then watches the whole process's CPU time while the store stays open. */
    static Outcome keepQuiet(Job job) throws IOException, InterruptedException {
        OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        long streams = job.load().measured();
        boolean holdsWriters = job.kind() == Job.Kind.QUIET_WRITERS;
        Fields entry = Fields.of("state", "open");
        try (StreamStore store = StreamStore.open(job.path())) {
            long startNs = System.nanoTime();
            for (long i = 0; i < streams; i++) {
                MappedStream stream = store.stream("quiet-" + i);
                if (holdsWriters) {
                    stream.writer().begin().putAll(entry).commit();
                } else {
                    stream.append(entry);
                }
            }
            long endNs = System.nanoTime();
            store.sync();
            Thread.sleep(holdsWriters ? SETTLE_MILLIS : UNMAPPING_MILLIS);

            long cpuBeforeNs = system.getProcessCpuTime();
            long watchStartNs = System.nanoTime();
            Thread.sleep(WATCH_MILLIS);
            double cpuPercent = 100.0
                    * (double) (system.getProcessCpuTime() - cpuBeforeNs)
                    / (double) (System.nanoTime() - watchStartNs);
            Map<String, Double> extras =
                    Map.of(Outcome.CPU_PERCENT, cpuPercent, Outcome.STORED_BYTES, blocksUsed(job.path()));
            return new Outcome(startNs, endNs, streams, 0, 0, extras, "");
        }
    }

    // Java cannot see blocks, and with many small files and directories they are what fills a disk.
    private static double blocksUsed(Path directory) throws IOException {
        Process du = new ProcessBuilder("du", "-sk", ".")
                .directory(directory.toFile())
                .start();
        String output = new String(du.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        return 1024.0 * Long.parseLong(output.split("\\s", 2)[0]);
    }
}
