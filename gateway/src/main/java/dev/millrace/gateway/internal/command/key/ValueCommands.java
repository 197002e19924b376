package dev.millrace.gateway.internal.command.key;

import dev.millrace.Value;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Refusal;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** GET, SET and its older forms. Unlike Redis's, they never replace a stream. */
public final class ValueCommands {
    private ValueCommands() {}

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Setting(
            byte[] bytes, @Nullable Instant expiry, boolean keepsExpiry, boolean ifAbsent, boolean ifPresent) {}

    public static void get(Call call) {
        write(call, find(call, 1));
    }

    private static Optional<Value> find(Call call, int keyIndex) {
        if (call.store.findStream(call.args.name(keyIndex)).isPresent()) {
            throw Refusal.wrongType();
        }
        return call.store.values().get(call.args.name(keyIndex));
    }

    private static void write(Call call, Optional<Value> value) {
        value.map(Value::bytes).ifPresentOrElse(call.out::bulk, call.out::nil);
    }

    public static void set(Call call) {
        Args args = call.args;
        String condition = null;
        String life = null;
        int timeIndex = 0;
        boolean gets = false;
        for (int i = 3; args.has(i); i++) {
            String option = args.word(i);
            switch (option) {
                case "get" -> gets = true;
                case "nx", "xx" -> condition = sole(condition, option);
                case "keepttl" -> life = sole(life, option);
                case "ex", "px", "exat", "pxat" -> {
                    life = sole(life, option);
                    timeIndex = ++i;
                }
                default -> throw Refusal.syntax();
            }
        }
        if (!args.has(timeIndex)) {
            throw Refusal.syntax();
        }
        Instant expiry = life == null || timeIndex == 0
                ? null
                : positiveTime(call, timeIndex, life.startsWith("e"), life.endsWith("at"));
        Setting setting = new Setting(
                args.bytes(2), expiry, "keepttl".equals(life), "nx".equals(condition), "xx".equals(condition));
        if (gets) {
            write(call, store(call, setting));
        } else if (wasStored(call, setting)) {
            call.out.ok();
        } else {
            call.out.nil();
        }
    }

    /** Of options that exclude each other. One may be repeated. */
    private static String sole(@Nullable String earlier, String option) {
        if (earlier != null && !earlier.equals(option)) {
            throw Refusal.syntax();
        }
        return option;
    }

    public static void setIfAbsent(Call call) {
        call.out.integer(wasStored(call, new Setting(call.args.bytes(2), null, false, true, false)) ? 1 : 0);
    }

    public static void setWithExpiry(Call call) {
        Optional<Value> unused = store(
                call,
                new Setting(
                        call.args.bytes(3),
                        positiveTime(call, 2, call.command.name().equals("setex"), false),
                        false,
                        false,
                        false));
        call.out.ok();
    }

    private static Instant positiveTime(Call call, int index, boolean inSeconds, boolean isAbsolute) {
        if (call.args.integer(index) <= 0) {
            throw ExpiryCommands.badTime(call);
        }
        return ExpiryCommands.timeAt(call, index, inSeconds, isAbsolute);
    }

    private static boolean wasStored(Call call, Setting setting) {
        return !plans(call, setting)
                && !(setting.ifAbsent
                        && call.store.findStream(call.args.name(1)).isPresent())
                && applies(setting, store(call, setting));
    }

    private static boolean plans(Call call, Setting setting) {
        return call.plans(steps -> steps.set(
                call.args.name(1),
                Value.of(setting.bytes).expiringAt(setting.expiry),
                !setting.ifPresent,
                !setting.ifAbsent,
                setting.keepsExpiry));
    }

    private static boolean applies(Setting setting, Optional<Value> before) {
        return before.isPresent() ? !setting.ifAbsent : !setting.ifPresent;
    }

    /** Returns the value before. */
    private static Optional<Value> store(Call call, Setting setting) {
        if (plans(call, setting)) {
            return Optional.empty();
        }
        if (call.store.findStream(call.args.name(1)).isPresent()) {
            throw Refusal.wrongType();
        }
        Value value = Value.of(setting.bytes);
        Optional<Value> before = call.store
                .values()
                .getAndUpdate(
                        call.args.name(1),
                        present -> !applies(setting, present)
                                ? present
                                : Optional.of(value.expiringAt(
                                        setting.keepsExpiry
                                                ? present.flatMap(Value::expiresAt)
                                                        .orElse(null)
                                                : setting.expiry)));
        if (applies(setting, before)) {
            call.changed(1);
        }
        return before;
    }
}
