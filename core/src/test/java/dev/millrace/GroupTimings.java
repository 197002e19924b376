package dev.millrace;

import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToDoubleBiFunction;
import org.agrona.IoUtil;

/**
 * Measures what a long pending list costs, and how soon a dead consumer is relieved. It is a program and not a test,
 * since its figures depend on the machine. Its argument is a directory in which to make, and remove, its stores.
 */
final class GroupTimings {
    private static final Field NUMBER = Field.of("n");
    private static final int MILLION = 1_000_000;
    private static final int ROUNDS = 7;
    private static final int KILLS = 15;

    private final Path parent;

    private GroupTimings(Path parent) {
        this.parent = parent;
    }

    public static void main(String[] arguments) throws IOException {
        GroupTimings timings = new GroupTimings(Files.createTempDirectory(Path.of(arguments[0]), "millrace"));
        Map<String, List<Double>> figures = new LinkedHashMap<>();
        try {
            // Interleaved, after one round that only warms up.
            for (int round = 0; round <= ROUNDS; round++) {
                if (round == 1) {
                    figures.clear();
                }
                for (int pending : new int[] {0, MILLION}) {
                    note(
                            figures,
                            "deliver and acknowledge with %,d pending, ns".formatted(pending),
                            timings.measure(pending, GroupTimings::deliverNs));
                }
                for (int pending : new int[] {MILLION / 4, MILLION / 2, MILLION}) {
                    note(
                            figures,
                            "auto-claim all of %,d pending, ns each".formatted(pending),
                            timings.measure(pending, (store, group) -> autoClaimNs(group, pending)));
                }
            }
            for (int kill = 0; kill < KILLS; kill++) {
                note(
                        figures,
                        "SIGKILL to the last of 100 entries taken over, ms",
                        timings.measure(0, GroupTimings::takeoverMs));
            }
        } finally {
            IoUtil.delete(timings.parent.toFile(), false);
        }
        figures.forEach((name, values) -> {
            Collections.sort(values);
            System.out.printf(
                    "%-55s median %6.1f (%.1f to %.1f)%n",
                    name, values.get(values.size() / 2), values.get(0), values.get(values.size() - 1));
        });
    }

    private static void note(Map<String, List<Double>> figures, String name, double value) {
        figures.computeIfAbsent(name, absent -> new ArrayList<>()).add(value);
    }

    private double measure(int pending, ToDoubleBiFunction<StreamStore, ConsumerGroup> measurement) {
        Path directory = parent.resolve("store");
        try (StreamStore store = StreamStore.open(directory)) {
            ConsumerGroup group = store.stream("orders").createGroup("risk", StreamId.MIN);
            append(store, pending);
            try (GroupConsumer idle = group.consumer("idle")) {
                require(idle.poll(entry -> {}, pending) == pending);
            }
            return measurement.applyAsDouble(store, group);
        } finally {
            IoUtil.delete(directory.toFile(), false);
        }
    }

    private static double deliverNs(StreamStore store, ConsumerGroup group) {
        int entries = 3 * MILLION;
        GroupConsumer consumer = group.consumer("worker");
        EntryHandler acknowledge = consumer::ack;
        // The first poll after attaching searches the list for the consumer's own entries.
        require(consumer.poll(acknowledge, 64) == 0);
        append(store, entries);
        long startNs = System.nanoTime();
        for (int done = 0; done < entries; ) {
            done += consumer.poll(acknowledge, 64);
        }
        return (double) (System.nanoTime() - startNs) / entries;
    }

    private static double autoClaimNs(ConsumerGroup group, int pending) {
        long startNs = System.nanoTime();
        int claimed = 0;
        StreamId next = StreamId.MIN;
        do {
            AutoClaim step = group.autoClaim(Name.of("claimer"), Duration.ZERO, next, 100, false);
            claimed += step.claimed().size();
            next = step.next();
        } while (!next.equals(StreamId.MIN));
        require(claimed == pending);
        return (double) (System.nanoTime() - startNs) / pending;
    }

    private static double takeoverMs(StreamStore store, ConsumerGroup group) {
        group.configure(settings -> settings.withTakeoverOnDeath(true));
        append(store, 100);
        try (ChildJvm hoarder = new ChildJvm(Jvm.command(Hoarder.class, store.directory()))) {
            require(hoarder.await("holding").equals("100"));
            GroupConsumer survivor = group.consumer("survivor");
            ProcessHandle victim = ProcessHandle.of(hoarder.pid()).orElseThrow();
            long startNs = System.nanoTime();
            victim.destroyForcibly();
            AtomicInteger taken = new AtomicInteger();
            Await.until("the takeover", () -> taken.addAndGet(survivor.poll(survivor::ack, 1000)) == 100);
            return (System.nanoTime() - startNs) / 1e6;
        }
    }

    private static void append(StreamStore store, int entries) {
        try (StreamWriter writer = store.stream("orders").writer()) {
            for (int i = 0; i < entries; i++) {
                writer.begin().put(NUMBER, i).commit();
            }
        }
    }

    private static void require(boolean condition) {
        if (!condition) {
            throw new AssertionError("The measured work was not done.");
        }
    }
}
