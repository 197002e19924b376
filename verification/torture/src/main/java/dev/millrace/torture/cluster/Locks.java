package dev.millrace.torture.cluster;

import dev.millrace.gateway.Reply;
import dev.millrace.torture.Violation;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** Keys that all the clerks race to set. Each has one winner, whom every loser must be shown. Thread-safe. */
final class Locks {
    private final Map<Long, String> holders = new ConcurrentHashMap<>();
    private final AtomicLong attempts = new AtomicLong();

    void contend(long lock, Function<String, Reply> member) {
        String own = "attempt-" + attempts.incrementAndGet();
        Reply reply = member.apply("SET lock:%d %s NX GET EX 600".formatted(lock, own));
        if (Line.isRefusal(reply)) {
            return;
        }
        String holder = reply instanceof Reply.Bulk other ? other.text() : own;
        String known = holders.computeIfAbsent(lock, absent -> holder);
        if (reply instanceof Reply.Failure || !known.equals(holder)) {
            throw new Violation("lock %d is held by %s, but %s was told %s".formatted(lock, known, own, reply));
        }
    }
}
