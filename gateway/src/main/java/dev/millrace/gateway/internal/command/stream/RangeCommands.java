package dev.millrace.gateway.internal.command.stream;

import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;

/** XLEN, XRANGE and XREVRANGE. */
public final class RangeCommands {
    private RangeCommands() {}

    public static void xlen(Call call) {
        call.out.integer(call.findStream(1).map(MappedStream::length).orElse(0L));
    }

    public static void xrange(Call call) {
        range(call, false);
    }

    public static void xrevrange(Call call) {
        range(call, true);
    }

    private static void range(Call call, boolean reverse) {
        StreamId first = Ids.start(call.args.bytes(reverse ? 3 : 2));
        StreamId last = Ids.end(call.args.bytes(reverse ? 2 : 3));
        int count = parseCount(call.args);
        MappedStream stream = call.findStream(1).orElse(null);
        if (stream == null) {
            call.out.array(0);
        } else if (count == 0) {
            call.out.nilArray();
        } else if (reverse) {
            Entries.writeAll(call.out, handler -> stream.reverseRange(last, first, count, handler));
        } else {
            Entries.writeAll(call.out, handler -> stream.range(first, last, count, handler));
        }
    }

    private static int parseCount(Args args) {
        int count = Integer.MAX_VALUE;
        for (int i = 4; args.has(i); i += 2) {
            if (!args.isOption(i, "count", 1)) {
                throw Refusal.syntax();
            }
            count = Args.clamp(args.integer(i + 1));
        }
        return count;
    }
}
