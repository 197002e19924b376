package dev.millrace.cli.internal.demo;

import dev.millrace.ConsumerGroup;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.GroupConsumer;
import java.util.concurrent.locks.LockSupport;
import org.agrona.concurrent.IdleStrategy;

/** Consumes orders through the group, whose takeover setting also hands it those of a worker that has died. */
final class Worker implements EntryHandler {
    /** The worker that hangs on request, with orders in hand, and is killed. */
    static final String VICTIM = "worker-1";

    static final String SURVIVOR = "worker-2";

    private static final int ORDERS_HELD = 25;
    private static final int POLL_LIMIT = 16;

    private final GroupConsumer consumer;
    private final Ledger ledger;
    private final boolean victim;
    private int held;

    Worker(ConsumerGroup group, String name, Ledger ledger) {

        this.consumer = group.consumer(name);
        this.ledger = ledger;
        this.victim = name.equals(VICTIM);
    }

    void run(IdleStrategy idle) {
        ledger.increment(Ledger.Word.WORKERS_READY);

        while (held < ORDERS_HELD) {
            idle.idle(consumer.poll(this, POLL_LIMIT));
        }
        ledger.set(Ledger.Word.HELD, held);
        while (true) {
            LockSupport.park();
        }
    }

    @Override
    public void onEntry(EntryView entry) {
        long nowNs = System.nanoTime();
        int order = (int) entry.getLong(Orders.NUMBER);
        if (entry.deliveryCount() == 1) {
            ledger.recordLatency(order, nowNs - entry.getLong(Orders.SENT_NS));
        } else {
            ledger.set(Ledger.Word.LAST_TAKEOVER_NS, nowNs);
        }
        if (order % Orders.STEPS_PER_KEY != 0 && !ledger.wasHandled(order - 1)) {
            ledger.increment(Ledger.Word.OUT_OF_SEQUENCE);
        }
        if (victim && ledger.get(Ledger.Word.STALL) != 0) {
            held++;
            return;
        }
        ledger.recordHandled(order);
        if (consumer.ack(entry)) {
            ledger.recordAck(order);
        }
    }
}
