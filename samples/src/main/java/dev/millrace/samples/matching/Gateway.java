package dev.millrace.samples.matching;

import static dev.millrace.samples.matching.Tags.ORDER;
import static dev.millrace.samples.matching.Tags.PRICE;
import static dev.millrace.samples.matching.Tags.PRICE_SCALE;
import static dev.millrace.samples.matching.Tags.QUANTITY;
import static dev.millrace.samples.matching.Tags.SIDE;
import static dev.millrace.samples.matching.Tags.TYPE;

import dev.millrace.EntryBuilder;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;

/** Sends a client's orders and cancels under the client's own numbers. After a restart it asks the store where it was. */
public final class Gateway {
    private static final long MID_PRICE = 6012_00;
    private static final long TICK = 25;

    private Gateway() {}

    public static void main(String[] args) {
        String name = args[1];
        long last = Long.parseLong(args[2]);
        long intervalNs = 1_000_000_000 / Long.parseLong(args[3]);
        try (StreamStore store = Exchange.open(args[0]);
                StreamProducer producer = store.stream("orders").producer(name)) {
            System.out.println("running: " + name);
            long dueNs = System.nanoTime();
            while (producer.lastAccepted() < last) {
                long number = producer.lastAccepted() + 1;
                // If the lane is full, the next turn has the same number.
                compose(producer.begin(number), name, number).tryCommit();
                dueNs += intervalNs;
                LockSupport.parkNanos(dueNs - System.nanoTime());
            }
        }
    }

    private static EntryBuilder compose(EntryBuilder entry, String name, long number) {
        SplittableRandom client = new SplittableRandom(number * 31 + name.hashCode());
        if (client.nextInt(4) == 0) {
            return entry.put(TYPE, "cancel").put(ORDER, name + "-" + (number - client.nextInt(50)));
        }
        return entry.put(TYPE, "new")
                .put(ORDER, name + "-" + number)
                .put(SIDE, client.nextBoolean() ? "buy" : "sell")
                .putDecimal(PRICE, MID_PRICE + TICK * client.nextInt(-8, 9), PRICE_SCALE)
                .put(QUANTITY, client.nextInt(1, 105));
    }
}
