package dev.millrace.gateway.internal.command.key;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.Value;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Refusal;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** EXPIRE, TTL, PERSIST and their relatives, on streams and values. */
public final class ExpiryCommands {
    private static final int MILLIS_PER_SECOND = 1000;
    private static final Set<String> OPTIONS = Set.of("nx", "xx", "gt", "lt");

    private ExpiryCommands() {}

    public static void expire(Call call) {
        Set<String> options = new HashSet<>();
        for (int i = 3; call.args.has(i); i++) {
            if (!OPTIONS.contains(call.args.word(i))) {
                throw Refusal.err("Unsupported option " + call.args.quote(i));
            }
            options.add(call.args.word(i));
        }
        if (options.contains("nx") && options.size() > 1) {
            throw Refusal.err("NX and XX, GT or LT options at the same time are not compatible");
        }
        if (options.contains("gt") && options.contains("lt")) {
            throw Refusal.err("GT and LT options at the same time are not compatible");
        }
        Instant time = timeAt(
                call,
                2,
                !call.command.name().startsWith("p"),
                call.command.name().endsWith("at"));
        long millis = time.toEpochMilli();
        // A key's own time is above 0. These are the lowest and highest that may be replaced.
        long lowest = options.contains("lt") ? Math.min(millis, Long.MAX_VALUE - 1) + 1 : 0;
        long highest = options.contains("nx") ? 0 : options.contains("gt") ? Math.max(millis, 1) - 1 : Long.MAX_VALUE;
        change(call, time, !options.contains("xx") && !options.contains("gt"), lowest, highest);
    }

    public static void persist(Call call) {
        change(call, null, false, 0, Long.MAX_VALUE);
    }

    static Instant timeAt(Call call, int index, boolean inSeconds, boolean isAbsolute) {
        try {
            return Instant.ofEpochMilli(Math.addExact(
                    Math.multiplyExact(call.args.integer(index), inSeconds ? MILLIS_PER_SECOND : 1),
                    isAbsolute ? 0 : call.nowMillis()));
        } catch (ArithmeticException overflow) {
            throw badTime(call);
        }
    }

    static Refusal badTime(Call call) {
        return Refusal.err("invalid expire time in '" + call.command.name() + "' command");
    }

    private static void change(Call call, @Nullable Instant time, boolean ifNone, long lowest, long highest) {
        Name key = call.args.name(1);
        if (call.plans(steps -> {
            if (time != null && call.mayBeStream(key)) {
                call.client.requireRightTo("del", key);
            }
            steps.expire(key, time, ifNone, lowest, highest);
        })) {
            return;
        }
        Predicate<Optional<Instant>> applies = present -> present.map(Instant::toEpochMilli)
                .map(at -> at >= lowest && at <= highest)
                .orElse(ifNone);
        MappedStream stream = call.store.findStream(key).orElse(null);
        if (stream != null && time != null) {
            call.client.requireRightTo("del", key);
        }
        boolean isPast = time != null && time.toEpochMilli() <= call.nowMillis();
        // Moving a stream's time on is one store to memory, and often comes with every XADD.
        boolean isQuick = stream == null
                ? !call.store.values().changeWouldWait()
                : !isPast && !call.shared.clustered && stream.expiresAt().isPresent();
        if (!isQuick && call.movesToWorker(true)) {
            return;
        }
        boolean changed = stream == null
                ? call.store
                        .values()
                        .getAndUpdate(
                                key,
                                present -> present.map(
                                        value -> applies.test(value.expiresAt()) ? value.expiringAt(time) : value))
                        .filter(before -> applies.test(before.expiresAt()))
                        .isPresent()
                : !stream.settings().noDelete() && applies.test(stream.expiresAt());
        if (changed && stream != null && isPast) {
            call.store.deleteStream(key);
        } else if (changed && stream != null) {
            stream.expireAt(time);
        }
        if (changed) {
            call.changed(1);
        }
        call.out.integer(changed ? 1 : 0);
    }

    public static void timeLeft(Call call) {
        Name key = call.args.name(1);
        String name = call.command.name();
        long since = name.endsWith("ttl") ? call.nowMillis() : 0;
        Optional<MappedStream> stream = call.store.findStream(key);
        Optional<Value> value =
                stream.isPresent() ? Optional.empty() : call.store.values().get(key);
        call.out.integer(stream.flatMap(MappedStream::expiresAt)
                .or(() -> value.flatMap(Value::expiresAt))
                .map(time -> Math.max(0, time.toEpochMilli() - since))
                .map(millis -> name.startsWith("p") ? millis : toSeconds(millis))
                .orElse(stream.isPresent() || value.isPresent() ? -1L : -2L));
    }

    private static long toSeconds(long millis) {
        return millis / MILLIS_PER_SECOND + (millis % MILLIS_PER_SECOND >= MILLIS_PER_SECOND / 2 ? 1 : 0);
    }
}
