package dev.millrace.cluster.internal.peers;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.Security;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Members' addresses by their names. A dead member's name may not resolve, or take seconds to fail, and that must hold nobody up. Thread-safe. */
public final class Lookups {
    private static final long AGAIN_NS = TimeUnit.SECONDS.toNanos(1);
    private static final Pattern LITERAL = Pattern.compile("[0-9.]+|.*:.*");
    private static final Map<String, InetAddress> KNOWN = new ConcurrentHashMap<>();
    private static final Set<String> FOLLOWED = ConcurrentHashMap.newKeySet();

    static {
        // A member that comes back would otherwise wait up to 30 s for the JDK to look again.
        Security.setProperty("networkaddress.cache.ttl", "1");
        Security.setProperty("networkaddress.cache.negative.ttl", "1");
    }

    private Lookups() {}

    /** What the name last resolved to; null if it never has. Only the first call for a name waits. */
    public static @Nullable InetAddress addressOf(String name) {
        if (!FOLLOWED.contains(name)) {
            lookUp(name);
            if (!isLiteral(name) && FOLLOWED.add(name)) {
                Thread thread = new Thread(() -> follow(name), "millrace-lookup");
                thread.setDaemon(true);
                thread.start();
            }
        }
        return KNOWN.get(name);
    }

    static boolean isLiteral(String name) {
        return LITERAL.matcher(name).matches();
    }

    private static void follow(String name) {
        while (true) {
            LockSupport.parkNanos(AGAIN_NS);
            lookUp(name);
        }
    }

    private static void lookUp(String name) {
        try {
            KNOWN.put(name, InetAddress.getByName(name));
        } catch (UnknownHostException forNow) {
            // Its member may still be where it was.
        }
    }
}
