package dev.millrace.bench.worker;

import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.MillraceEntries;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** Schedules entries for random times and cancels nine in ten: once to time the calls, and once to see how late the rest are. */
final class ScheduleTask {
    private static final Field DUE = Field.of("due");
    private static final int ONE_IN = 10;
    // So 20,000 a second fall due, whatever their number.
    private static final int SCHEDULED_PER_MILLI = 200;
    private static final int SYNCS_UNTIL_FREED = 3;

    private final MappedStream stream;
    private final MillraceEntries entries;
    private final long[] tickets;
    private final Random random = new Random(15);
    private final Map<String, Double> figures = new HashMap<>();
    private int kept;
    private long early;

    private ScheduleTask(Job job, MappedStream stream) {
        this.stream = stream;
        this.entries = new MillraceEntries(job.load().payload());
        this.tickets = new long[Math.toIntExact(job.load().total())];
    }

    static Outcome run(Job job) {
        try (StreamStore store = StreamStore.open(job.path())) {
            ScheduleTask costs = new ScheduleTask(job, store.stream("costs"));
            long startNs = System.nanoTime();
            costs.timeTheCalls();
            long takenMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNs);
            store.deleteStream(Name.of("costs"));
            return new ScheduleTask(job, store.stream(MillraceEntries.STREAM))
                    .watch(2 * takenMillis + 200)
                    .with(costs.figures);
        }
    }

    private void timeTheCalls() {
        // Its holder alone appends what is due.
        try (StreamWriter writer = stream.writer()) {
            writer.drainOnlyWhenAsked();
            scheduleAndCancel(0);
            long startNs = System.nanoTime();
            int appended = writer.drain(Integer.MAX_VALUE);
            figures.put(Outcome.APPEND_NANOS, (System.nanoTime() - startNs) / (double) kept);
            if (appended != kept) {
                throw new IllegalStateException("%d of %d entries were appended.".formatted(appended, kept));
            }
        }
    }

    private void scheduleAndCancel(long firstDueMillis) {
        try (StreamScheduler scheduler = stream.scheduler()) {
            long startNs = System.nanoTime();
            for (int i = 0; i < tickets.length; i++) {
                long due = firstDueMillis + random.nextInt(1 + tickets.length / SCHEDULED_PER_MILLI);
                tickets[i] =
                        entries.encode(scheduler.begin(due).put(DUE, due), 0, i).commit();
            }
            figures.put(Outcome.SCHEDULE_NANOS, (System.nanoTime() - startNs) / (double) tickets.length);
        }
        figures.put(Outcome.PEAK_BYTES, (double) stream.stats().diskBytes());
        kept = tickets.length;
        long startNs = System.nanoTime();
        for (int i = 0; i < tickets.length; i++) {
            kept -= i % ONE_IN != 0 && stream.cancel(tickets[i]) ? 1 : 0;
        }
        figures.put(Outcome.CANCEL_NANOS, (System.nanoTime() - startNs) / (double) Math.max(1, tickets.length - kept));
    }

    private Outcome watch(long leadMillis) {
        scheduleAndCancel(System.currentTimeMillis() + leadMillis);
        Histogram lateness = Outcome.newHistogram();
        long wallLessMonotonicNs = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - System.nanoTime();
        EntryHandler handler = entry -> {
            early += entry.idMillis() < entry.getLong(DUE) || System.currentTimeMillis() < entry.getLong(DUE) ? 1 : 0;
            lateness.recordValue(Math.max(
                    0, System.nanoTime() + wallLessMonotonicNs - TimeUnit.MILLISECONDS.toNanos(entry.getLong(DUE))));
        };
        IdleStrategy idle = new BackoffIdleStrategy(0, 0, 1, 100_000);
        try (StreamReader reader = stream.readerAfter(StreamId.MIN)) {
            while (lateness.getTotalCount() < kept) {
                idle.idle(reader.poll(handler, kept));
            }
        }
        stream.trim(Trim.toLength(0));
        for (int sync = 0; sync < SYNCS_UNTIL_FREED; sync++) {
            stream.sync();
        }
        return new Outcome(
                0,
                0,
                kept,
                0,
                0,
                Map.of(Outcome.EARLY, (double) early, Outcome.STORED_BYTES, (double)
                        stream.stats().diskBytes()),
                Outcome.encode(lateness));
    }
}
