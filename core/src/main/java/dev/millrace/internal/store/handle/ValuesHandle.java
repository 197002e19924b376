package dev.millrace.internal.store.handle;

import dev.millrace.Name;
import dev.millrace.Value;
import dev.millrace.Values;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.store.stream.StoreParts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The small values as callers hold them: in the store's files or, in a cluster, at its node. */
public record ValuesHandle(StoreParts store) implements Values {
    @Override
    public Optional<Value> get(Name key) {
        NodeLink node = store.node();
        return store.call(() -> node == null
                ? store.values().get(key)
                : node.ask(Command.GET_VALUE.begin().put(key), node.timeout()).value());
    }

    @Override
    public Optional<Value> getAndUpdate(Name key, UnaryOperator<Optional<Value>> change) {
        Catalogue.checkName(key);
        store.context().requireWritable();
        // Only the exchange can say what is there, so it starts from a guess.
        Optional<Value> expected = Optional.empty();
        while (true) {
            Optional<Value> found = exchange(key, expected, change.apply(expected));
            if (found.equals(expected) || change.apply(found).equals(found)) {
                return found;
            }
            expected = found;
        }
    }

    private Optional<Value> exchange(Name key, Optional<Value> expected, Optional<Value> next) {
        NodeLink node = store.node();
        return store.call(() -> {
            if (node != null) {
                return node.call(Command.EXCHANGE_VALUE
                                .begin()
                                .put(key)
                                .put(expected)
                                .put(next))
                        .value();
            }

            return store.values().compareAndExchange(key, expected, next);
        });
    }

    @Override
    public List<Name> keys() {
        return store.node() == null ? store.call(store.values()::keys) : List.copyOf(all().keySet());
    }

    @Override
    public long count() {
        return store.node() == null ? store.call(store.values()::count) : all().size();
    }

    /** Of a cluster. */
    public Map<Name, Value> all() {
        NodeLink node = Objects.requireNonNull(store.node());
        Map<Name, Value> all = new HashMap<>();
        for (PacketReader reply = store.call(() -> node.ask(Command.LIST_VALUES.begin(), node.timeout()));
                reply.hasMore(); ) {
            all.put(reply.name(), reply.value().orElseThrow());
        }
        return all;
    }
}
