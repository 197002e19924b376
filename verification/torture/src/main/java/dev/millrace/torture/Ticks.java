package dev.millrace.torture;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;

/** The parts that use the trimmed stream. A tick's number is its ordinal. */
final class Ticks {
    private Ticks() {}

    /** Only these are ever deleted, so a reader may pass over no others. */
    static boolean isDeletable(long ordinal) {
        return ordinal % 50 == 0;
    }

    static Runnable writer(StreamStore store, Ledger ledger) {
        MappedStream ticks = store.stream(Workload.TICKS);
        StreamWriter writer = ticks.writer();
        requireNoneLost(ticks, ledger);
        ledger.set(Part.TICK_WRITER, Ledger.Word.REACHED, ticks.lastOrdinal());
        return () -> {
            for (int i = 0; i < 16; i++) {
                long number = ledger.get(Part.TICK_WRITER, Ledger.Word.REACHED) + 1;
                long ordinal =
                        Workload.fill(writer.begin(), Part.TICK_WRITER, number).commit();
                ledger.set(Part.TICK_WRITER, Ledger.Word.REACHED, ordinal);
            }
        };
    }

    static void requireNoneLost(MappedStream ticks, Ledger ledger) {
        long committed = ledger.get(Part.TICK_WRITER, Ledger.Word.REACHED);
        if (ticks.lastOrdinal() < committed) {
            throw new Violation("Tick %d was committed, but the last is %d.".formatted(committed, ticks.lastOrdinal()));
        }
    }

    static Runnable reader(StreamStore store, Ledger ledger) {
        StreamReader reader = store.stream(Workload.TICKS).readerAfter(StreamId.MIN);
        EntryHandler counting = new Counting(ledger);
        return () -> reader.poll(counting, 12);
    }

    static Runnable consumer(StreamStore store, String name) {
        GroupConsumer consumer =
                store.stream(Workload.TICKS).group(Workload.GROUP).consumer(name);
        EntryHandler forgetful = new EntryHandler() {
            @Override
            public void onEntry(EntryView tick) {
                requireWhole(tick);
                // Stragglers make packing move records, and not only unlink files.
                if (tick.ordinal() % 101 != 0 || tick.deliveryCount() > 1) {
                    consumer.ack(tick);
                }
            }

            @Override
            public void onGap(long missed) {}
        };
        return () -> consumer.poll(forgetful, 256);
    }

    static void requireWhole(EntryView tick) {
        Workload.requireWhole(tick);
        if (tick.getLong(Workload.NUMBER) != tick.ordinal()) {
            throw new Violation("Tick %d is in place %d.".formatted(tick.getLong(Workload.NUMBER), tick.ordinal()));
        }
    }

    /** Checks that the gaps that a reader is told of add up exactly. */
    static final class Counting implements EntryHandler {
        private final Ledger ledger;
        private long next;
        // A reader passes over a deleted tick without a word, before a gap or after it.
        private int mayBeDeleted;

        Counting(Ledger ledger) {
            this.ledger = ledger;
        }

        @Override
        public void onEntry(EntryView tick) {
            requireWhole(tick);
            long passed = tick.ordinal() - next;
            if (next != 0 && (passed < 0 || passed > mayBeDeleted)) {
                throw new Violation("A reader expected tick %d and got %d.".formatted(next, tick.ordinal()));
            }
            next = tick.ordinal() + 1;
            mayBeDeleted = isDeletable(next) ? 1 : 0;
        }

        @Override
        public void onGap(long missed) {
            ledger.increment(Part.TICK_READER, Ledger.Word.GAPS);
            if (next != 0) {
                next += missed;
                mayBeDeleted += isDeletable(next) || isDeletable(next + mayBeDeleted) ? 1 : 0;
            }
        }
    }
}
