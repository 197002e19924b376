package dev.millrace.torture.cluster;

import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.torture.Violation;
import dev.millrace.torture.cluster.Books.Column;
import dev.millrace.torture.cluster.Books.Word;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Holds one member's store against the books. */
record ClusterAudit(Books books, StreamStore store) {
    private void require(boolean holds, String problem, Object detail) {
        if (!holds) {
            throw new Violation("in %s, %s: %s".formatted(store.directory(), problem, detail));
        }
    }

    /** Returns how many of the orders had a receipt. */
    long checkOrders() {
        long[] last = new long[Books.MACHINES];
        long[] receipts = {0};
        store.stream(Books.ORDERS).range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, entry -> {
            int machine = (int) entry.getLong(Books.MACHINE);
            long number = ++last[machine];
            require(entry.getLong(Books.NUMBER) == number, "an order is out of its producer's order", entry.id());
            long millis = books.get(Column.MILLIS, machine, number);
            require(
                    millis == 0 || entry.id().equals(new StreamId(millis, books.get(Column.SEQUENCE, machine, number))),
                    "an order has not its receipt's ID",
                    entry.id());
            receipts[0] += Long.signum(millis);
        });
        for (int machine = 0; machine < Books.MACHINES; machine++) {
            require(last[machine] == books.get(Word.ALLOWED, machine), "a producer's orders end early", last[machine]);
        }
        return receipts[0];
    }

    /** Returns how many appends had each outcome. */
    Map<String, Long> checkAppends() {
        Map<List<Long>, StreamId> stored = new HashMap<>();
        store.stream(Books.APPENDS)
                .range(
                        StreamId.MIN,
                        StreamId.MAX,
                        Integer.MAX_VALUE,
                        entry -> require(
                                stored.put(
                                                List.of(entry.getLong(Books.MACHINE), entry.getLong(Books.NUMBER)),
                                                entry.id())
                                        == null,
                                "an append is there twice",
                                entry.id()));
        StreamId last = store.stream(Books.APPENDS).lastId();
        require(last.millis() < System.currentTimeMillis() + 60_000, "IDs have followed a wrong clock", last);
        Map<String, Long> outcomes = new TreeMap<>();
        for (int machine = 0; machine < Books.MACHINES; machine++) {
            for (long number = 1; number <= books.get(Word.APPENDS_BEGUN, machine); number++) {
                long millis = books.get(Column.APPEND_MILLIS, machine, number);
                List<Long> key = List.of((long) machine, number);
                require(millis != Books.REFUSED || !stored.containsKey(key), "a refused append has appeared", key);
                require(
                        millis <= 0
                                || new StreamId(millis, books.get(Column.APPEND_SEQUENCE, machine, number))
                                        .equals(stored.get(key)),
                        "a confirmed append is lost",
                        key);
                outcomes.merge(millis > 0 ? "confirmed" : millis == 0 ? "unknown" : "refused", 1L, Long::sum);
            }
        }
        return outcomes;
    }
}
