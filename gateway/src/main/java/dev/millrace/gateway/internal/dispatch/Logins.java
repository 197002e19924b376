package dev.millrace.gateway.internal.dispatch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.Name;
import dev.millrace.gateway.internal.access.User;
import dev.millrace.gateway.internal.access.Users;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Checks passwords. After a failure, that address's next attempt waits, twice as long each time, however many connections it opens. */
public final class Logins {
    private static final long FIRST_DELAY_NS = TimeUnit.MILLISECONDS.toNanos(25);
    private static final long LONGEST_DELAY_NS = TimeUnit.SECONDS.toNanos(1);
    private static final long FORGOTTEN_AFTER_NS = TimeUnit.MINUTES.toNanos(1);
    private static final int MOST_REMEMBERED = 1 << 16;

    private record Failed(long atNs, long delayNs) {}

    // By host and user, so that one client with an old password does not slow its neighbours. Unknown users count as
    // one.
    private final Map<List<String>, Failed> failures = new LinkedHashMap<>();
    private final Statistics statistics;
    private Users users;

    public Logins(Users users, Statistics statistics) {
        this.users = users;
        this.statistics = statistics;
    }

    public Users users() {
        return users;
    }

    public void replace(Users newer) {
        users = newer;
    }

    /** How long that address must wait before it tries that user. If this is not positive, it may. */
    public long nsUntilTurn(String address, String name) {
        Failed last = failures.get(sourceOf(address, name));
        return last == null ? 0 : last.atNs + last.delayNs - System.nanoTime();
    }

    /** Null if the name or the password is wrong. */
    public @Nullable User logIn(String address, String name, byte[] password, boolean isTrusted) {
        User user = users.find(name);
        if (user != null && user.accepts(password, isTrusted)) {
            return user;
        }
        long nowNs = System.nanoTime();
        List<String> source = sourceOf(address, name);
        Failed last = failures.remove(source);
        long delayNs = last == null || nowNs - last.atNs >= FORGOTTEN_AFTER_NS
                ? FIRST_DELAY_NS
                : Math.min(2 * last.delayNs, LONGEST_DELAY_NS);
        failures.put(source, new Failed(nowNs, delayNs));
        if (failures.size() > MOST_REMEMBERED) {
            failures.remove(failures.keySet().iterator().next());
        }
        statistics.failedLogins++;
        // A name that is unknown may be a password in the wrong place.
        String who = user == null ? "a user who is unknown or off" : "'" + Name.of(name.getBytes(ISO_8859_1)) + "'";
        Log.warn("A login from %s failed, as %s.".formatted(address, who), null);
        return null;
    }

    private List<String> sourceOf(String address, String name) {
        return List.of(address.replaceFirst(":[0-9]+$", ""), users.find(name) == null ? "" : name);
    }
}
