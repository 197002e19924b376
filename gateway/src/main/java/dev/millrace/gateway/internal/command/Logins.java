package dev.millrace.gateway.internal.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.Name;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Checks passwords. After a failure, that address's next attempt waits, twice as long each time, however many connections it opens. */
final class Logins {
    private static final long FIRST_DELAY_NS = TimeUnit.MILLISECONDS.toNanos(25);
    private static final long LONGEST_DELAY_NS = TimeUnit.SECONDS.toNanos(1);
    private static final long FORGOTTEN_AFTER_NS = TimeUnit.MINUTES.toNanos(1);
    private static final int MOST_REMEMBERED = 1 << 16;

    private record Failed(long atNs, long delayNs) {}

    // By host and user, so that one client with an old password does not slow its neighbours. Unknown users count as
    // one.
    private final Map<List<String>, Failed> failures = new LinkedHashMap<>();
    private Users users;

    Logins(Users users) {
        this.users = users;
    }

    Users users() {
        return users;
    }

    void replace(Users newer) {
        users = newer;
    }

    /** False if the command has been put off, to be run again. */
    boolean logIn(Call call, String name, byte[] password) {
        User user = users.find(name);
        String host = call.client.address.replaceFirst(":[0-9]+$", "");
        List<String> source = List.of(host, user == null ? "" : name);
        long nowNs = System.nanoTime();
        Failed last = Optional.ofNullable(failures.get(source))
                .filter(failed -> nowNs - failed.atNs < FORGOTTEN_AFTER_NS)
                .orElse(null);
        Waits waits = call.dispatcher.waits;
        if (waits != null && last != null && nowNs - last.atNs < last.delayNs) {
            if (call.client.running != null) {
                // It would keep its transaction's keys from everyone meanwhile.
                throw Refusal.err("a login has just failed. Try again outside MULTI.");
            }
            waits.delay(call, last.delayNs - (nowNs - last.atNs), again -> {
                if (!again.client.closing) {
                    Objects.requireNonNull(again.command.handler()).accept(again);
                }
            });
            return false;
        }
        if (user != null && user.accepts(password)) {
            call.client.user = user;
            return true;
        }
        failures.remove(source);
        failures.put(
                source,
                new Failed(nowNs, last == null ? FIRST_DELAY_NS : Math.min(2 * last.delayNs, LONGEST_DELAY_NS)));
        if (failures.size() > MOST_REMEMBERED) {
            failures.remove(failures.keySet().iterator().next());
        }
        call.dispatcher.statistics.failedLogins++;
        // A name that is unknown may be a password in the wrong place.
        Log.warn(
                "A login from %s failed, as %s."
                        .formatted(
                                call.client.address,
                                user == null
                                        ? "a user who is unknown or off"
                                        : "'" + Name.of(name.getBytes(ISO_8859_1)) + "'"),
                null);
        throw new Refusal("WRONGPASS invalid username-password pair or user is disabled.");
    }
}
