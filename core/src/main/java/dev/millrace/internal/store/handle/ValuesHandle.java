package dev.millrace.internal.store.handle;

import dev.millrace.DamagedStoreException;
import dev.millrace.Name;
import dev.millrace.Value;
import dev.millrace.Values;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.values.ValueStore;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The small values as callers hold them. */
public record ValuesHandle(StoreParts store) implements Values {
    private <T> T read(Function<ValueStore, T> look) {
        return store.call(() -> {
            store.engine().requireCurrent();
            return look.apply(store.values());
        });
    }

    @Override
    public Optional<Value> get(Name key) {
        return read(values -> values.get(key));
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
        return store.call(() -> {
            // Here, since the members of a cluster might not agree on it. A transaction has asked before its first
            // step.
            next.filter(value -> store.context().journal().stepOfThread() == 0)
                    .ifPresent(value -> store.values().requireRoomFor(key, value));
            return store.engine().exchangeValue(key, expected, next);
        });
    }

    @Override
    public boolean remove(Name key) {
        try {
            return Values.super.remove(key);
        } catch (DamagedStoreException damage) {
            // The other members of a cluster have the value, and would not agree.
            if (store.context().isClustered()) {
                throw damage;
            }
            return exchange(key, ValueStore.DAMAGED, Optional.empty()).equals(ValueStore.DAMAGED)
                    || Values.super.remove(key);
        }
    }

    @Override
    public List<Name> keys() {
        return read(ValueStore::keys);
    }

    @Override
    public long count() {
        return read(ValueStore::count);
    }

    @Override
    public long scan(long cursor, int count, Collection<Name> found) {
        return read(values -> values.scan(cursor, count, found));
    }

    @Override
    public boolean changeWouldWait() {
        return store.context().isClustered() || store.call(store.values()::isCramped);
    }
}
