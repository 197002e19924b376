package dev.millrace.compatibility;

import dev.millrace.ConsumerGroup;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** An application of 0.1.0. {@link FirstRelease} compiles it against that release, and nothing else. */
final class OldProgram {
    static final int SHARED = 2000;
    static final Field NUMBER = Field.of("n");

    private OldProgram() {}

    public static void main(String[] args) throws Exception {
        Path directory = Path.of(args[1]);
        try {
            switch (args[0]) {
                case "write" -> write(directory);
                case "share" -> share(directory);
                case "open" -> open(directory);
                case "look" -> look(directory);
                default -> throw new IllegalArgumentException(args[0]);
            }
            System.out.println("outcome: done");
        } catch (MillraceException e) {
            System.out.println("outcome: " + e.reason() + " " + e.getMessage());
        }
    }

    private static void write(Path directory) throws Exception {
        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            FormatOneStore.write(store);
            awaitGo("written");
        }
    }

    /** Appends even numbers, and then acknowledges whatever it can get until the group is done. */
    private static void share(Path directory) throws IOException {
        try (StreamStore store =
                StreamStore.open(directory, StoreOptions.defaults().withLockTimeout(Duration.ofMinutes(1)))) {
            ConsumerGroup group = store.stream("shared").createGroup("both", StreamId.MIN);
            awaitGo("created");
            System.out.println("handled " + work(store, group, "old", 0));
            awaitGo("still open");
        }
    }

    /** Both sides of the sharing. Returns the sum of the numbers that this side acknowledged. */
    static long work(StreamStore store, ConsumerGroup group, String name, int first) {
        long[] sum = {0};
        try (GroupConsumer consumer = group.consumer(name)) {
            for (int number = first; number < SHARED || group.info().entriesRead() < SHARED; number += 2) {
                if (number < SHARED) {
                    store.stream("shared").append(Fields.of("n", Integer.toString(number), "filler", "x".repeat(100)));
                }
                consumer.poll(entry -> sum[0] += consumer.ack(entry) ? entry.getLong(NUMBER) : 0, 1);
            }
        }
        return sum[0];
    }

    /** Says when it has checked the format, and is waiting to announce itself. */
    private static void open(Path directory) {
        Thread opener = Thread.currentThread();
        Thread witness = new Thread(() -> {
            while (Arrays.stream(opener.getStackTrace())
                    .noneMatch(frame -> frame.getMethodName().equals("announce"))) {
                LockSupport.parkNanos(1_000_000);
            }
            System.out.println("announcing");
        });
        witness.setDaemon(true);
        witness.start();
        try (StreamStore store =
                StreamStore.open(directory, StoreOptions.defaults().withLockTimeout(Duration.ofMinutes(2)))) {
            store.stream("orders").append(Fields.of("from", "0.1.0"));
        }
    }

    private static void look(Path directory) throws IOException {
        try (StreamStore store = StreamStore.openReadOnly(directory)) {
            MappedStream orders = store.findStream("orders").orElseThrow();
            awaitGo("found");
            System.out.println("length " + orders.length());
        }
    }

    private static void awaitGo(String line) throws IOException {
        System.out.println(line);
        if (System.in.read() < 0) {
            Runtime.getRuntime().halt(1);
        }
    }
}
