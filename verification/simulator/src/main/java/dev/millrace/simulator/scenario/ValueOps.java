package dev.millrace.simulator.scenario;

import static dev.millrace.simulator.scenario.Scenario.given;

import dev.millrace.Name;
import dev.millrace.Value;
import dev.millrace.Values;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;

/** Operations on a small value, which is large enough that every few changes fill its file. */
final class ValueOps {
    private static final Name KEY = Name.of("count");

    private ValueOps() {}

    static void addTo(Map<String, Scenario> all) {
        all.put(
                "values",
                given("first", count(2), StoreOps.syncAll())
                        .race("first", count(3), StoreOps.syncAll(), count(1))
                        .race("second", count(4)));
        all.put(
                "values-ahead",
                given("first", count(4), StoreOps.syncAll())
                        .race("first", StoreOps.housekeep(1), count(1))
                        .race("second", count(1), StoreOps.syncAll(), count(2)));
        all.put(
                "first-value",
                given("first").race("first", count(1), StoreOps.syncAll()).race("second", count(2)));
    }

    private static Op count(int times) {
        return new Op("count " + times + " times", client -> {
            Values values = client.store().values();
            for (int i = 0; i < times; i++) {
                client.model().counter().begin();
                Optional<Value> before = client.withoutWaiting(() -> values.getAndUpdate(
                        KEY,
                        present -> Optional.of(Value.of(ByteBuffer.allocate(Value.MAX_BYTES)
                                .putLong(countOf(present) + 1)
                                .array()))));
                client.model().counter().complete(countOf(before) + 1);
            }
        });
    }

    private static long countOf(Optional<Value> value) {
        return value.map(present -> ByteBuffer.wrap(present.bytes()).getLong()).orElse(0L);
    }

    static void audit(Client client) {
        client.model().counter().check(countOf(client.store().values().get(KEY)));
    }
}
