package dev.millrace.gateway.internal.server;

import dev.millrace.gateway.GatewayOptions;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** The open connections, and the memory that they hold between them. */
final class Connections {
    interface Member {
        void drop(String reason);
    }

    private static final class Account {
        long bytes;
    }

    private final GatewayOptions limits;
    private final Map<Member, Account> open = new HashMap<>();
    private long totalBytes;

    Connections(GatewayOptions limits) {
        this.limits = limits;
    }

    boolean isFull() {
        return open.size() >= limits.maxConnections();
    }

    void add(Member connection) {
        open.put(connection, new Account());
    }

    void remove(Member connection) {
        Account account = open.remove(connection);
        totalBytes -= account == null ? 0 : account.bytes;
    }

    /** Notes what a connection holds now, and drops the largest until the total is within the limit. */
    void charge(Member connection, long bytes) {
        Account account = Objects.requireNonNull(open.get(connection));
        totalBytes += bytes - account.bytes;
        account.bytes = bytes;
        while (totalBytes > limits.maxBufferedBytes()) {
            Collections.max(open.entrySet(), Comparator.comparingLong(each -> each.getValue().bytes))
                    .getKey()
                    .drop("it held the most memory when all clients together passed maxBufferedBytes");
        }
    }
}
