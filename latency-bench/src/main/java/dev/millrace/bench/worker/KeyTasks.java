package dev.millrace.bench.worker;

import static dev.millrace.bench.peer.MillraceEntries.KEY;
import static dev.millrace.bench.peer.MillraceEntries.KEYS;

import dev.millrace.ConsumerGroup;
import dev.millrace.EntryHandler;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.MillraceEntries;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.util.Map;
import java.util.function.LongUnaryOperator;

/** Ordered and filtered groups on a backlog, in one JVM. */
final class KeyTasks {
    private static final int POLL_LIMIT = 256;
    private static final long STUCK = -1;

    private KeyTasks() {}

    static Outcome drain(Job job) {
        long count = job.load().total();
        try (StreamStore store = StreamStore.open(job.path())) {
            MappedStream stream = store.stream(MillraceEntries.STREAM);
            ConsumerGroup group = stream.createGroup("group", StreamId.MIN);
            group.configure(settings -> settings.withOrderBy(KEY));
            GroupConsumer consumer = group.consumer("consumer");
            long[] acknowledged = {0};
            EntryHandler handler =
                    entry -> acknowledged[0] += entry.getLong(KEY) != STUCK && consumer.ack(entry) ? 1 : 0;
            boolean sticks = job.kind() == Job.Kind.STUCK_KEY;
            long heapBefore = heapInUse();
            // Without a stuck key too, so that both are timed on files of full size.
            fill(job, stream, count + 1, number -> sticks ? STUCK : number % KEYS);
            while (group.info().entriesRead() <= count) {
                consumer.poll(handler, Integer.MAX_VALUE);
            }
            if (group.waiting() != (sticks ? count : 0)) {
                throw new IllegalStateException(group.waiting() + " entries wait for their key.");
            }
            long heapGrowth = heapInUse() - heapBefore;
            fill(job, stream, count, number -> number % KEYS);
            stream.sync();
            acknowledged[0] = 0;
            long startNs = System.nanoTime();
            while (acknowledged[0] < count) {
                consumer.poll(handler, POLL_LIMIT);
            }
            return Outcome.timed(startNs, System.nanoTime(), count)
                    .with(Map.of(Outcome.HEAP_GROWTH, (double) heapGrowth));
        }
    }

    /** Only the last entry has the key that is looked for. */
    static Outcome pass(Job job) {
        long count = job.load().total();
        try (StreamStore store = StreamStore.open(job.path())) {
            fill(
                    job,
                    store.stream(MillraceEntries.STREAM),
                    count,
                    number -> number == count - 1 ? STUCK : number % KEYS);
        }
        try (StreamStore store = StreamStore.open(job.path())) {
            MappedStream stream = store.stream(MillraceEntries.STREAM);
            boolean[] found = {false};
            EntryHandler handler = entry -> found[0] = entry.value(KEY).getByte(0) == '-';
            Runnable poll;
            long startNs;
            if (job.kind() == Job.Kind.FILTER) {
                ConsumerGroup group = stream.createGroup("group", StreamId.MIN);
                GroupConsumer consumer = group.consumer("consumer");
                poll = () -> consumer.poll(handler, POLL_LIMIT);
                // From here on the housekeeper may pass over entries too.
                startNs = System.nanoTime();
                group.configure(settings -> settings.withFilter(KEY, "-*", "ES??"));
            } else {
                StreamReader reader = stream.readerAfter(StreamId.MIN);
                poll = () -> reader.poll(handler, POLL_LIMIT);
                startNs = System.nanoTime();
            }
            while (!found[0]) {
                poll.run();
            }
            return Outcome.timed(startNs, System.nanoTime(), count);
        }
    }

    private static void fill(Job job, MappedStream stream, long count, LongUnaryOperator keys) {
        MillraceEntries entries = new MillraceEntries(job.load().payload());
        try (StreamWriter writer = stream.writer()) {
            for (long number = 0; number < count; number++) {
                entries.encode(writer.begin().put(KEY, keys.applyAsLong(number)), 0, number)
                        .commit();
            }
        }
    }

    static long heapInUse() {
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        memory.gc();
        return memory.getHeapMemoryUsage().getUsed();
    }
}
