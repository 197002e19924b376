package dev.millrace.cli.internal.migrate;

import dev.millrace.Name;
import dev.millrace.StreamId;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Reads one stream on one side. */
record StreamAt(Side side, Name key) {
    static final long NEVER = -1;

    String type() {
        return side.run("TYPE", key).name().toString();
    }

    Answer info() {
        return side.run("XINFO", "STREAM", key);
    }

    static StreamId lastId(Answer info) {
        return info.get("last-generated-id").id();
    }

    /** Redis 6.2 has no counters, and no PEXPIRETIME. */
    static boolean isRedis7(Answer info) {
        return info.find("entries-added").isPresent();
    }

    /** XCFGSET's two numbers, or none if this side has no such command. */
    static List<Long> idempotence(Answer info) {
        return info.find("idmp-duration")
                .map(seconds ->
                        List.of(seconds.number(), info.get("idmp-maxsize").number()))
                .orElse(List.of());
    }

    long expiresAtMillis(Answer info) {
        long millis = side.run(isRedis7(info) ? "PEXPIRETIME" : "PTTL", key).number();
        return millis < 0 ? NEVER : isRedis7(info) ? millis : System.currentTimeMillis() + millis;
    }

    static Digest digestOfExpiry(Answer info, long atMillis) {
        return Digest.of("expiry", isRedis7(info) ? atMillis : Long.signum(atMillis));
    }

    Map<Name, Answer> groups() {
        return byName(side.run("XINFO", "GROUPS", key));
    }

    Map<Name, Answer> consumers(Name group) {
        return byName(side.run("XINFO", "CONSUMERS", key, group));
    }

    private static Map<Name, Answer> byName(Answer list) {
        return list.items().stream()
                .collect(Collectors.toMap(item -> item.get("name").name(), item -> item));
    }

    /** Each is an ID and its fields. */
    Pages entries(StreamId after, StreamId last) {
        return new Pages(after, last, (from, count) -> side.entriesAfter(key, from, count));
    }

    /** Each is an ID, its owner, its idle time and its deliveries. */
    Pages pending(Name group, StreamId after, StreamId last) {
        return new Pages(
                after,
                last,
                (from, count) -> side.run("XPENDING", key, group, from.next(), last, count)
                        .items());
    }

    /** This side's entry with the ID that {@code entry} has. */
    List<Answer> lookUp(Answer entry) {
        return side.run("XRANGE", key, entry.get(0).name(), entry.get(0).name()).items();
    }

    Digest digestOfEntries(StreamId last) {
        return entries(StreamId.MIN, last).sum(Digest::ofEntry);
    }

    /** Reads no entries, and so gives only {@link Digest#outline}. */
    long outline() {
        Answer info = info();
        Digest sum = Digest.of("last", lastId(info))
                .plus(Digest.of("idempotence", idempotence(info)))
                .plus(digestOfExpiry(info, expiresAtMillis(info)));
        for (Answer group : groups().values()) {
            Name name = group.get("name").name();
            sum = consumers(name).keySet().stream()
                    .map(consumer -> Digest.of("consumer", name, consumer))
                    .reduce(sum, Digest::plus)
                    .plus(Digest.of(
                            "group", name, group.get("last-delivered-id").name()))
                    .plus(pending(name, StreamId.MIN, StreamId.MAX).sum(record -> Digest.ofPending(name, record)));
        }
        return sum.outline() + info.get("length").number();
    }
}
