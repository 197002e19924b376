package dev.millrace.internal.catalogue;

import dev.millrace.Name;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The names that a run of {@link Binding}s leaves in force. Not thread-safe. */
final class Bindings {
    private static final Set<Integer> KEPT_KINDS = Set.of(Scope.POSITION, Scope.PRODUCER, Scope.RESTING, Scope.SENDER);

    private record Names(Map<Name, Long> serials, Map<Long, Name> names) {}

    private record Hashed(long hash, Name name) {
        Hashed(Name name) {
            this(Integer.toUnsignedLong(name.hashCode()), name);
        }
    }

    private final Map<Scope, Names> scopes = new HashMap<>();
    private final Set<Integer> kinds = new HashSet<>();
    private final Map<Long, Long> streamsOfGroups = new HashMap<>();
    // In an order that a number can point into, whatever is created or deleted.
    private final NavigableSet<Hashed> streamsByHash =
            new TreeSet<>(Comparator.comparingLong(Hashed::hash).thenComparing(Hashed::name));
    private int size;

    int size() {
        return size;
    }

    @Nullable
    Long serialOf(Scope scope, Name name) {
        Names names = scopes.get(scope);
        return names == null ? null : names.serials.get(name);
    }

    @Nullable
    Name nameOf(Scope scope, long serial) {
        Names names = scopes.get(scope);
        return names == null ? null : names.names.get(serial);
    }

    NavigableMap<Name, Long> list(Scope scope) {
        Names names = scopes.get(scope);
        return names == null ? new TreeMap<>() : new TreeMap<>(names.serials);
    }

    int count(Scope scope) {
        Names names = scopes.get(scope);
        return names == null ? 0 : names.names.size();
    }

    /** Returns the hash to go on from, or 0 at the end. */
    long scanStreams(long fromHash, int count, Collection<Name> found) {
        long lastHash = -1;
        int taken = 0;
        for (Hashed stream : streamsByHash.tailSet(new Hashed(fromHash, Name.of("")))) {
            if (taken++ >= count && stream.hash != lastHash) {
                return stream.hash;
            }
            found.add(stream.name);
            lastHash = stream.hash;
        }
        return 0;
    }

    @Nullable
    Long streamOf(long group) {
        return streamsOfGroups.get(group);
    }

    long[] serialsIn(Scope scope) {
        Names names = scopes.get(scope);
        Set<Long> bound = names == null ? Set.of() : names.names.keySet();
        long[] serials = new long[bound.size()];
        int count = 0;
        for (long serial : bound) {
            serials[count++] = serial;
        }
        Arrays.sort(serials);
        return serials;
    }

    Set<Scope> scopes() {
        return scopes.keySet();
    }

    List<Binding> all() {
        List<Binding> all = new ArrayList<>(size);
        scopes.forEach(
                (scope, names) -> names.names.forEach((serial, name) -> all.add(new Binding(scope, serial, name))));
        return all;
    }

    void apply(Binding binding) {
        Scope scope = binding.scope();
        Name name = binding.name();
        if (name == null) {
            remove(scope, binding.serial());
            return;
        }
        Long displaced = serialOf(scope, name);
        if (displaced != null && displaced != binding.serial()) {
            remove(scope, displaced);
        }
        if (scope.equals(Scope.DOOMED)) {
            remove(Scope.STREAMS, binding.serial());
        }
        kinds.add(scope.kind());
        if (scope.kind() == Scope.GROUP) {
            streamsOfGroups.put(binding.serial(), scope.parent());
        }
        Names names = scopes.computeIfAbsent(scope, absent -> new Names(new HashMap<>(), new HashMap<>()));
        Name former = names.names.put(binding.serial(), name);
        if (former == null) {
            size++;
        } else {
            names.serials.remove(former);
        }
        names.serials.put(name, binding.serial());
        if (scope.equals(Scope.STREAMS)) {
            streamsByHash.remove(new Hashed(former == null ? name : former));
            streamsByHash.add(new Hashed(name));
        }
    }

    private void remove(Scope scope, long serial) {
        Names names = scopes.get(scope);
        Name name = names == null ? null : names.names.remove(serial);
        if (names == null || name == null) {
            return;
        }
        size--;
        if (scope.kind() == Scope.GROUP) {
            streamsOfGroups.remove(serial);
        }
        names.serials.remove(name);
        if (names.names.isEmpty()) {
            scopes.remove(scope);
        }
        if (scope.equals(Scope.STREAMS)) {
            streamsByHash.remove(new Hashed(name));
            remove(Scope.WATCHED, serial);
        }
        if (scope.namesSerials()) {
            boolean isKept = nameOf(Scope.KEPT, serial) != null;
            for (int kind : kinds) {
                Scope child = new Scope(kind, serial);
                if (!isKept || !KEPT_KINDS.contains(kind)) {
                    list(child).values().forEach(member -> remove(child, member));
                }
            }
        }
    }
}
