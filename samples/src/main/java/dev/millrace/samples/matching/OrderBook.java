package dev.millrace.samples.matching;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Resting orders, best price first and then oldest first. It is written to be read, and allocates freely. */
final class OrderBook {
    record Order(String id, boolean buys, long price, long quantity) {
        Order less(long filled) {
            return new Order(id, buys, price, quantity - filled);
        }
    }

    interface Fills {
        void onFill(long trade, Order maker, long quantity);
    }

    // A LinkedHashMap keeps an order's place in time when its quantity changes.
    private final NavigableMap<Long, Map<String, Order>> bids = new TreeMap<>(Comparator.reverseOrder());
    private final NavigableMap<Long, Map<String, Order>> asks = new TreeMap<>();
    private final Map<String, Order> byId = new HashMap<>();
    long trades;

    void add(Order arriving, Fills fills) {
        NavigableMap<Long, Map<String, Order>> opposite = arriving.buys ? asks : bids;
        Order left = arriving;
        while (left.quantity > 0 && opposite.floorKey(left.price) != null) {
            Order maker = opposite.firstEntry().getValue().values().iterator().next();
            long quantity = Math.min(left.quantity, maker.quantity);
            fills.onFill(++trades, maker, quantity);
            left = left.less(quantity);
            if (quantity == maker.quantity) {
                cancel(maker.id);
            } else {
                rest(maker.less(quantity));
            }
        }
        if (left.quantity > 0) {
            rest(left);
        }
    }

    void rest(Order order) {
        sideOf(order)
                .computeIfAbsent(order.price, price -> new LinkedHashMap<>())
                .put(order.id, order);
        byId.put(order.id, order);
    }

    void cancel(String id) {
        Order order = byId.remove(id);
        if (order != null) {
            sideOf(order).computeIfPresent(order.price, (price, level) -> {
                level.remove(id);
                return level.isEmpty() ? null : level;
            });
        }
    }

    /** In order of priority. */
    Stream<Order> orders() {
        return Stream.of(bids, asks).flatMap(side -> side.values().stream()).flatMap(level -> level.values().stream());
    }

    private NavigableMap<Long, Map<String, Order>> sideOf(Order order) {
        return order.buys ? bids : asks;
    }
}
