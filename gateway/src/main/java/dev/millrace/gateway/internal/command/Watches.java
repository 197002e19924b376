package dev.millrace.gateway.internal.command;

import dev.millrace.Name;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** WATCH and UNWATCH. Only this gateway's commands, and expiry, count as changes. */
final class Watches {
    private static final int MOST_PER_CLIENT = 1 << 16;

    private final Map<Name, Set<Client>> byKey = new HashMap<>();

    static void watch(Call call) {
        if (call.client.transaction != null) {
            throw Refusal.err("WATCH inside MULTI is not allowed");
        }
        if (call.client.watched.size() + call.args.size() > MOST_PER_CLIENT) {
            throw Refusal.err("a connection can watch 65,535 keys. Use UNWATCH.");
        }
        for (Name key : call.keys()) {
            call.client.watched.putIfAbsent(key, exists(call, key));
            call.dispatcher
                    .watches
                    .byKey
                    .computeIfAbsent(key, absent -> new HashSet<>())
                    .add(call.client);
        }
        call.out.ok();
    }

    static void unwatch(Call call) {
        call.dispatcher.watches.clear(call.client);
        call.out.ok();
    }

    private static boolean exists(Call call, Name key) {
        return call.store.findStream(key).isPresent()
                || (!call.dispatcher.clustered && call.store.values().get(key).isPresent());
    }

    static boolean isSpoilt(Call exec) {
        return exec.client.watchedKeyChanged
                || exec.client.watched.entrySet().stream()
                        .anyMatch(key -> key.getValue() && !exists(exec, key.getKey()));
    }

    boolean isEmpty() {
        return byKey.isEmpty();
    }

    void touch(Name key) {
        byKey.getOrDefault(key, Set.of()).forEach(client -> client.watchedKeyChanged = true);
    }

    void clear(Client client) {
        client.watched
                .keySet()
                .forEach(key -> byKey.computeIfPresent(
                        key, (same, clients) -> clients.remove(client) && clients.isEmpty() ? null : clients));
        client.watched.clear();
        client.watchedKeyChanged = false;
    }
}
