package dev.millrace.gateway.internal.command.session;

import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.dispatch.Config;
import dev.millrace.gateway.internal.dispatch.Shared;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.KeyPattern;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.Decimal;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** CONFIG's subcommands. */
public final class ConfigCommands {
    private static final Pattern MEMORY = Pattern.compile("([0-9]{0,18})([kmg]?)(b?)");

    private ConfigCommands() {}

    public static void get(Call call) {
        Map<String, String> settings = settings(call.shared);
        Map<String, String> found = new LinkedHashMap<>();
        for (int i = 2; call.args.has(i); i++) {
            // A setting that is asked for by name comes back spelled as it was asked for.
            String value = settings.remove(call.args.word(i));
            if (value != null) {
                found.put(call.args.text(i), value);
            }
            KeyPattern glob = new KeyPattern(call.args.text(i).toLowerCase(Locale.ROOT));
            for (String name : settings.keySet().stream().filter(glob::matches).toList()) {
                found.put(name, settings.remove(name));
            }
        }
        call.out.map(found.size());
        found.forEach((name, value) -> call.out.bulk(name).bulk(value));
    }

    private static Map<String, String> settings(Shared shared) {
        Map<String, String> settings = new TreeMap<>();
        for (Config.Setting setting : Config.Setting.values()) {
            settings.put(setting.redisName(), Long.toString(shared.config.get(setting)));
        }
        GatewayOptions options = shared.options;
        settings.put("port", Integer.toString(shared.port));
        settings.put("maxclients", Integer.toString(options.maxConnections()));
        settings.put("proto-max-bulk-len", Integer.toString(options.maxArgumentBytes()));
        settings.put("client-query-buffer-limit", Integer.toString(options.maxRequestBytes()));
        // Tools such as redis-benchmark ask for these.
        settings.put("databases", "1");
        settings.put("maxmemory", "0");
        settings.put("save", "");
        settings.put("appendonly", "no");
        return settings;
    }

    public static void set(Call call) {
        Args args = call.args;
        if (args.size() % 2 != 0) {
            throw Refusal.syntax();
        }
        Map<Config.Setting, Integer> valueIndexes = new LinkedHashMap<>();
        for (int i = 2; args.has(i); i += 2) {
            if (valueIndexes.put(settingAt(args, i), i + 1) != null) {
                throw failed(args.text(i), "duplicate parameter");
            }
        }
        Map<Config.Setting, Long> values = new LinkedHashMap<>();
        valueIndexes.forEach((setting, index) -> values.put(setting, parseValue(setting, args, index)));
        values.forEach((setting, value) -> call.shared.config.set(call.store, setting, value));
        call.client.wrote = true;
        call.out.ok();
    }

    private static Config.Setting settingAt(Args args, int index) {
        return Arrays.stream(Config.Setting.values())
                .filter(setting -> args.isOption(index, setting.redisName(), 1))
                .findFirst()
                .orElseThrow(() -> Refusal.err(
                        "Unknown option or number of arguments for CONFIG SET - '" + args.quote(index) + "'"));
    }

    private static long parseValue(Config.Setting setting, Args args, int index) {
        String name = setting.redisName();
        long value = setting == Config.Setting.NODE_MAX_BYTES
                ? parseMemory(args.word(index)).orElseThrow(() -> failed(name, "argument must be a memory value"))
                : Decimal.parse(args.bytes(index), 0, args.bytes(index).length)
                        .orElseThrow(() -> failed(name, "argument couldn't be parsed into an integer"));
        if (!setting.allows(value)) {
            throw failed(name, "argument must be between " + setting.least + " and " + setting.most + " inclusive");
        }
        return value;
    }

    /** {@code 4k} is 4,000 and {@code 4kb} is 4,096. */
    private static OptionalLong parseMemory(String word) {
        Matcher matcher = MEMORY.matcher(word);
        if (!matcher.matches()) {
            return OptionalLong.empty();
        }
        int power = matcher.group(2).isEmpty() ? 0 : "kmg".indexOf(matcher.group(2)) + 1;
        double unit = Math.pow(matcher.group(3).isEmpty() ? 1000 : 1024, power);
        return OptionalLong.of((long) (Double.parseDouble("0" + matcher.group(1)) * unit));
    }

    private static Refusal failed(String name, String fault) {
        return Refusal.err("CONFIG SET failed (possibly related to argument '" + name + "') - " + fault);
    }

    public static void resetStat(Call call) {
        call.shared.statistics.reset();
        call.out.ok();
    }
}
