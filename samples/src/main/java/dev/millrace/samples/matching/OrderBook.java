package dev.millrace.samples.matching;

import dev.millrace.StageState;
import dev.millrace.samples.matching.Trading.Fill;
import dev.millrace.samples.matching.Trading.Order;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Resting orders, best price first and then oldest first. It is written to be read, and allocates freely. */
final class OrderBook implements StageState {
    // A LinkedHashMap keeps an order's place in time when its quantity changes.
    private final NavigableMap<Long, Map<String, Order>> bids = new TreeMap<>(Comparator.reverseOrder());
    private final NavigableMap<Long, Map<String, Order>> asks = new TreeMap<>();
    private final Map<String, Order> byId = new LinkedHashMap<>();
    private long trades;

    /** Returns whether some of the order is left, to rest. */
    boolean add(Order arriving, Consumer<Fill> fills) {
        NavigableMap<Long, Map<String, Order>> opposite = arriving.buys() ? asks : bids;
        Order left = arriving;
        while (left.quantity() > 0 && opposite.floorKey(left.price()) != null) {
            Order maker = opposite.firstEntry().getValue().values().iterator().next();
            int quantity = Math.min(left.quantity(), maker.quantity());
            fills.accept(new Fill(++trades, left.id(), maker.id(), maker.price(), quantity));
            left = left.less(quantity);
            if (quantity == maker.quantity()) {
                cancel(maker.id());
            } else {
                rest(maker.less(quantity));
            }
        }
        if (left.quantity() > 0) {
            rest(left);
        }
        return left.quantity() > 0;
    }

    private void rest(Order order) {
        sideOf(order)
                .computeIfAbsent(order.price(), price -> new LinkedHashMap<>())
                .put(order.id(), order);
        byId.put(order.id(), order);
    }

    void cancel(String id) {
        Order order = byId.remove(id);
        if (order != null) {
            sideOf(order).computeIfPresent(order.price(), (price, level) -> {
                level.remove(id);
                return level.isEmpty() ? null : level;
            });
        }
    }

    @Override
    public void save(DataOutput out) throws IOException {
        out.writeLong(trades);
        out.writeInt(byId.size());
        for (Order order : byId.values()) {
            out.writeUTF(order.id());
            out.writeBoolean(order.buys());
            out.writeLong(order.price());
            out.writeInt(order.quantity());
            out.writeLong(order.goodTill());
        }
    }

    @Override
    public void load(DataInput in) throws IOException {
        trades = in.readLong();
        for (int left = in.readInt(); left > 0; left--) {
            rest(new Order(in.readUTF(), in.readBoolean(), in.readLong(), in.readInt(), in.readLong()));
        }
    }

    @Override
    public void reset() {
        List.of(bids, asks, byId).forEach(Map::clear);
        trades = 0;
    }

    private NavigableMap<Long, Map<String, Order>> sideOf(Order order) {
        return order.buys() ? bids : asks;
    }
}
