package dev.millrace.gateway.internal.dispatch;

import dev.millrace.Name;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Who watches which key. It hears only of this gateway's commands. EXEC itself looks for expiry and for new entries. */
public final class Watches {

    private final Map<Name, Set<Client>> byKey = new HashMap<>();

    public void add(Client client, Name key, long mark) {
        client.watchedBytes += client.watched.putIfAbsent(key, mark) == null ? key.toBytes().length : 0;
        byKey.computeIfAbsent(key, absent -> new HashSet<>()).add(client);
    }

    public boolean isEmpty() {
        return byKey.isEmpty();
    }

    void touch(Name key) {
        byKey.getOrDefault(key, Set.of()).forEach(client -> client.watchedKeyChanged = true);
    }

    public void clear(Client client) {
        client.watched
                .keySet()
                .forEach(key -> byKey.computeIfPresent(
                        key, (same, clients) -> clients.remove(client) && clients.isEmpty() ? null : clients));
        client.watched.clear();
        client.watchedBytes = 0;
        client.watchedKeyChanged = false;
    }
}
