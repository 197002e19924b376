package dev.millrace.torture;

import dev.millrace.ClaimOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.References;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Trims, deletes, rewinds, syncs and reconfigures, and makes and removes streams and groups. */
final class Administrator implements Runnable {
    private static final Name SCRATCH = Name.of("scratch");
    private static final Name RENAMED = Name.of("renamed");

    private final StreamStore store;
    private final MappedStream orders;
    private final MappedStream ticks;
    private final SplittableRandom random;

    Administrator(StreamStore store, SplittableRandom random) {
        this.store = store;
        this.orders = store.stream(Workload.ORDERS);
        this.ticks = store.stream(Workload.TICKS);
        this.random = random;
    }

    @Override
    public void run() {
        switch (random.nextInt(16)) {
            case 0 -> ticks.trim(Trim.toLength(random.nextInt(3000)));
            case 1 -> ticks.trim(Trim.toLength(random.nextInt(3000)).approximately());
            case 2 -> deleteTicks();
            case 3 ->
                ticks.group(Workload.GROUP).setId(StreamId.at(Instant.now().minusMillis(random.nextInt(300))));
            case 4 -> (random.nextBoolean() ? orders : ticks).sync();
            case 5 -> ticks.configure(settings -> settings.withNodeMaxEntries(1 + random.nextInt(30)));
            case 6 -> replaceStream();
            case 7 -> replaceGroup(random.nextBoolean() ? orders : ticks);
            case 8 -> ticks.group(Workload.GROUP).autoClaim(SCRATCH, Duration.ofMillis(500), StreamId.MIN, 20, true);
            case 9 -> ticks.group(Workload.GROUP).removeConsumer(SCRATCH);
            case 10 -> orders.reverseRange(StreamId.MAX, StreamId.MIN, 50, Workload::requireWhole);
            case 11 -> redriveThroughATrim();
            case 12 -> replaceProducer();
            case 13 ->
                ticks.group(Workload.GROUP)
                        .read(SCRATCH, ReadOptions.defaults().withCount(5).withNoAck(true));
            case 14 ->
                ticks.group(Workload.GROUP)
                        .claim(
                                SCRATCH,
                                Duration.ZERO,
                                List.of(ticks.lastId()),
                                ClaimOptions.defaults().withForce(true));
            default -> reserveAndSleep();
        }
    }

    private void deleteTicks() {
        List<StreamId> doomed = new ArrayList<>();
        ticks.reverseRange(StreamId.MAX, StreamId.MIN, 120, tick -> {
            if (Ticks.isDeletable(tick.ordinal())) {
                doomed.add(tick.id());
            }
        });
        doomed.forEach(id -> ticks.delete(id, random.nextBoolean() ? References.KEEP : References.DELETE));
    }

    /** The entries of this stream go round for ever, and the audit checks that none has fallen out. */
    private void redriveThroughATrim() {
        MappedStream retried = store.stream(Workload.RETRIED);
        ConsumerGroup group = retried.group(Workload.GROUP);
        try (GroupConsumer consumer = group.consumer(SCRATCH)) {
            consumer.poll(
                    new EntryHandler() {
                        @Override
                        public void onEntry(EntryView entry) {
                            Workload.requireWhole(entry);
                            consumer.reject(entry, "again");
                        }

                        // A death between appending an entry afresh and keeping it leaves its letter, and this spare
                        // copy.
                        @Override
                        public void onGap(long missed) {}

                        @Override
                        public void onTrimmed(long idMillis, long idSequence) {}
                    },
                    Workload.RETRIED_ENTRIES);
        }
        group.deadLetters(StreamId.MIN, 100).stream()
                .filter(letter -> letter.fields() != null)
                .forEach(letter -> group.redrive(letter.id()));
        retried.trim(Trim.toLength(0));
    }

    private void replaceProducer() {
        MappedStream retried = store.stream(Workload.RETRIED);
        if (!retried.removeProducer(SCRATCH)) {
            retried.producer(SCRATCH).close();
        }
    }

    /** So that it is sometimes killed or paused while it has a bell, which the writers of ticks go on ringing. */
    private void reserveAndSleep() {
        ticks.reserve(random.nextInt(100_000));
        ticks.configure(settings -> settings.withWakeSleepers(true));
        ticks.read(StreamId.at(Instant.now().plusSeconds(3600)), 1, Duration.ofMillis(5));
    }

    private void replaceStream() {
        store.stream(SCRATCH).append(Fields.of("any", "thing"));
        if (random.nextBoolean()) {
            store.renameStream(SCRATCH, RENAMED);
        } else {
            store.deleteStream(SCRATCH);
        }
    }

    private static void replaceGroup(MappedStream stream) {
        if (!stream.deleteGroup(SCRATCH)) {
            stream.createGroup(SCRATCH, StreamId.MIN)
                    .read(SCRATCH, ReadOptions.defaults().withCount(20));
        }
    }
}
