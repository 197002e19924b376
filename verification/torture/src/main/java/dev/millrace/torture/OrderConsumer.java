package dev.millrace.torture;

import dev.millrace.EntryView;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;

/** Acknowledges most orders, fails some once, never manages the poisoned ones, and claims from paused colleagues. */
final class OrderConsumer implements Runnable, AutoCloseable {
    private static final long CLAIM_AFTER_MS = 300;

    private final GroupConsumer consumer;
    private final Ledger ledger;
    private int rounds;

    OrderConsumer(MappedStream orders, String name, Ledger ledger) {
        this.consumer = orders.group(Workload.GROUP).consumer(name);
        this.ledger = ledger;
    }

    @Override
    public void run() {
        consumer.poll(this::handle, 256);
        if (++rounds % 16 == 0) {
            consumer.claim(CLAIM_AFTER_MS, this::handle, 64);
        }
    }

    private void handle(EntryView order) {
        Workload.requireWhole(order);
        boolean first = order.deliveryCount() == 1;
        if (first) {
            ledger.add(Ledger.Tally.FIRST_DELIVERIES, order.ordinal());
        }
        if (Workload.isPoison(order) && order.ordinal() % 2 == 0) {
            consumer.reject(order, "poison");
        } else if (Workload.isPoison(order) || (first && order.ordinal() % 17 == 0)) {
            consumer.release(order);
        } else {
            ledger.add(Ledger.Tally.HANDLINGS, order.ordinal());
            if (consumer.ack(order)) {
                ledger.add(Ledger.Tally.ACKNOWLEDGEMENTS, order.ordinal());
            }
        }
    }

    @Override
    public void close() {
        consumer.close();
    }
}
