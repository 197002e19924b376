package dev.millrace.cli.internal.demo;

import dev.millrace.MappedStream;
import dev.millrace.StreamWriter;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Appends orders at a steady rate until it is told to stop. It sleeps between them, which leaves the cores to the workers. */
final class Feed {
    private static final long PERIOD_NS = TimeUnit.SECONDS.toNanos(1) / Orders.PER_SECOND;

    private Feed() {}

    static void run(MappedStream orders, Ledger ledger) {
        try (StreamWriter writer = orders.writer()) {
            long startNs = System.nanoTime();
            for (int order = 0; order < Ledger.MAX_ORDERS && ledger.get(Ledger.Word.STOP_FEED) == 0; order++) {
                LockSupport.parkNanos(startNs + order * PERIOD_NS - System.nanoTime());
                Orders.compose(writer.begin(), order).commit();
                ledger.set(Ledger.Word.PRODUCED, order + 1);
            }
        }
    }
}
