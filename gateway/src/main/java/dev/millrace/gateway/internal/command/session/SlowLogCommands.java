package dev.millrace.gateway.internal.command.session;

import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.dispatch.SlowLog;
import java.util.List;

/** SLOWLOG's subcommands. */
public final class SlowLogCommands {
    private static final int DEFAULT_COUNT = 10;

    private SlowLogCommands() {}

    public static void get(Call call) {
        if (call.args.has(3)) {
            throw call.args.subcommandSyntax();
        }
        long count = call.args.has(2)
                ? call.args.integer(2, -1, "count should be greater than or equal to -1")
                : DEFAULT_COUNT;
        List<SlowLog.Noted> shown = call.shared.slowLog.latestFirst.stream()
                .limit(count < 0 ? Long.MAX_VALUE : count)
                .toList();
        call.out.array(shown.size());
        for (SlowLog.Noted noted : shown) {
            call.out
                    .array(6)
                    .integer(noted.id())
                    .integer(noted.atSeconds())
                    .integer(noted.micros())
                    .array(noted.words().size());
            noted.words().forEach(call.out::bulk);
            call.out.bulk(noted.address()).bulk(noted.name());
        }
    }

    public static void length(Call call) {
        call.out.integer(call.shared.slowLog.latestFirst.size());
    }

    public static void reset(Call call) {
        call.shared.slowLog.latestFirst.clear();
        call.out.ok();
    }
}
