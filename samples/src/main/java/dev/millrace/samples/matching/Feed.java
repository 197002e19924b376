package dev.millrace.samples.matching;

import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.samples.matching.Trading.Cancel;
import dev.millrace.samples.matching.Trading.Order;
import dev.millrace.samples.matching.Trading.Price;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Sends prices, or a client's orders and cancels, under its own numbers. After a restart it asks the store where it was. */
public final class Feed {
    private Feed() {}

    public static void main(String[] args) {
        String name = args[1];
        boolean prices = name.equals("prices");
        long last = Long.parseLong(args[2]);
        long intervalNs = 1_000_000_000 / Long.parseLong(args[3]);
        try (StreamStore store = Exchange.open(args[0]);
                StreamProducer producer =
                        store.stream(prices ? "prices" : "orders").producer(name)) {
            System.out.println("running: " + name);
            for (long dueNs = System.nanoTime(); producer.lastAccepted() < last; dueNs += intervalNs) {
                LockSupport.parkNanos(dueNs - System.nanoTime());
                long number = producer.lastAccepted() + 1;
                SplittableRandom random = new SplittableRandom(number * 31 + name.hashCode());
                long price = Trading.LAST_CLOSE + 25L * random.nextInt(-8, 9);
                // If the lane is full, the next turn has the same number.
                producer.begin(number)
                        .putAll(prices ? new Price(price) : request(name, number, price, random))
                        .tryCommit();
            }
        }
    }

    private static Record request(String client, long number, long price, SplittableRandom random) {
        if (random.nextInt(4) == 0) {
            return new Cancel(client + "-" + (number - random.nextInt(50)));
        }
        long goodTill = random.nextInt(4) == 0 ? TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis() + 50) : 0;
        return new Order(client + "-" + number, random.nextBoolean(), price, random.nextInt(1, 105), goodTill);
    }
}
