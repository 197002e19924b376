package dev.millrace.torture;

import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.Delivery;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.PendingQuery;
import dev.millrace.ReadOptions;
import dev.millrace.Sequencer;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Verification;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Opens the store that the dead have left, finishes their work, and holds every entry against the ledger. */
final class Audit {
    private static final Duration WEDGED_AFTER = Duration.ofSeconds(60);

    record Outcome(long orders, long deadLetters, long redeliveries, long ticks, long gaps) {}

    private final StreamStore store;
    private final Ledger ledger;
    private final MappedStream orders;
    private final MappedStream ticks;

    private Audit(StreamStore store, Ledger ledger) {
        this.store = store;
        this.ledger = ledger;
        this.orders = store.stream(Workload.ORDERS);
        this.ticks = store.stream(Workload.TICKS);
    }

    static Outcome run(Path directory, Ledger ledger) {
        Path path = Workload.storeIn(directory);
        requireSoundFiles(path);
        Outcome outcome;
        try (StreamStore store = StreamStore.open(path)) {
            outcome = new Audit(store, ledger).run();
        }
        requireSoundFiles(path);
        return outcome;
    }

    static void requireSoundFiles(Path store) {
        Verification verification = StreamStore.verify(store);
        if (!verification.isSound()) {
            throw new Violation("Verifying found " + verification.problems());
        }
    }

    private Outcome run() {
        finishRetried();
        finishOrders();
        ConsumerGroup group = orders.group(Workload.GROUP);
        List<DeadLetter> letters = group.deadLetters(StreamId.MIN, Integer.MAX_VALUE);
        OrderAudit audit = new OrderAudit(ledger, letters);
        orders.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, audit);
        audit.finish();

        Ticks.requireNoneLost(ticks, ledger);
        ticks.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, new Ticks.Counting(ledger));
        finishTicks();
        return new Outcome(
                orders.length(),
                letters.size(),
                group.info().redeliveries(),
                ticks.lastOrdinal(),
                ledger.get(Part.TICK_READER, Ledger.Word.GAPS));
    }

    private void finishRetried() {
        ConsumerGroup group = store.stream(Workload.RETRIED).group(Workload.GROUP);
        Set<Fields> found = new HashSet<>();
        await("the retried entries are wedged", () -> {
            for (Delivery delivery : group.autoClaim(Name.of("auditor"), Duration.ZERO, StreamId.MIN, 1000, false)
                    .claimed()) {
                found.add(Objects.requireNonNull(delivery.fields()));
                group.ack(delivery.id());
            }
            return group.info().pending() == 0;
        });
        group.deadLetters(StreamId.MIN, Integer.MAX_VALUE).stream()
                .flatMap(letter -> Stream.ofNullable(letter.fields()))
                .forEach(found::add);
        if (found.size() != Workload.RETRIED_ENTRIES) {
            throw new Violation(
                    "Only %d of the entries that were redriven and trimmed are left.".formatted(found.size()));
        }
    }

    private void finishOrders() {
        try (StreamWriter writer = orders.writer()) {
            writer.drain(Integer.MAX_VALUE);
        }
        ConsumerGroup group = orders.group(Workload.GROUP);
        // Under a new name, so that it inherits nothing but by takeover and claim.
        try (OrderConsumer consumer = new OrderConsumer(orders, "auditor", ledger)) {
            drain(group, consumer);
        }
        // A dead letter leaves the pending list first, and the housekeeper sends it on.
        await("dead letters are still unsent", () -> {
            store.findStream("dead").ifPresent(dead -> {
                try (Sequencer sequencer = dead.sequencer()) {
                    sequencer.doWork();
                }
            });
            return StreamStore.verify(store.directory()).pending() == pendingInLists();
        });
    }

    private long pendingInLists() {
        return Stream.of(orders, ticks)
                .flatMap(stream -> stream.groups().stream())
                .mapToLong(group -> group.info().pending())
                .sum();
    }

    private void finishTicks() {
        ConsumerGroup group = ticks.group(Workload.GROUP);
        Name auditor = Name.of("auditor");
        drain(group, () -> {
            group.read(auditor, ReadOptions.defaults());
            group.pending(PendingQuery.all()).forEach(record -> group.ack(record.id()));
        });
    }

    private static void drain(ConsumerGroup group, Runnable work) {
        await("the " + group + " is wedged", () -> {
            IntStream.range(0, 32).forEach(round -> work.run());
            return group.info().lag() == 0 && group.info().pending() == 0;
        });
    }

    private static void await(String otherwise, BooleanSupplier done) {
        long startNs = System.nanoTime();
        while (!done.getAsBoolean()) {
            if (System.nanoTime() - startNs > WEDGED_AFTER.toNanos()) {
                throw new Violation("After %d s, %s.".formatted(WEDGED_AFTER.toSeconds(), otherwise));
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        }
    }
}
