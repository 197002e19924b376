package dev.millrace.gateway.internal.command.stream;

import dev.millrace.AutoClaim;
import dev.millrace.ClaimOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Delivery;
import dev.millrace.StreamId;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** XCLAIM and XAUTOCLAIM. Both stop claiming when the reply is full. */
public final class ClaimCommands {
    private static final int DEFAULT_AUTO_COUNT = 100;
    private static final long MOST_AUTO_COUNT = Long.MAX_VALUE / 16;

    private ClaimCommands() {}

    public static void xclaim(Call call) {
        ConsumerGroup group = call.group();
        if (movesIfSlow(call, group)) {
            return;
        }
        Args args = call.args;
        Duration minIdle = parseMinIdle(args, "XCLAIM");
        int firstOption = 5;
        while (args.has(firstOption) && Ids.isExact(args.bytes(firstOption))) {
            firstOption++;
        }
        List<StreamId> ids = Ids.allExact(args.from(5).subList(0, firstOption - 5));
        ClaimOptions options = parseOptions(call, firstOption);

        int mark = call.out.size();
        int claimed = 0;
        int from = 0;
        // Even with no IDs, the call creates the consumer and applies LASTID.
        do {
            int to = Math.min(ids.size(), from + Entries.SMALL_BATCH);
            List<Delivery> batch = group.claim(args.name(3), minIdle, ids.subList(from, to), options);
            write(call.out, batch, options.idsOnly());
            claimed += batch.size();
            from = to;
        } while (from < ids.size() && call.out.roomBytes() > 0);
        call.out.wrapInArray(mark, claimed);
    }

    private static ClaimOptions parseOptions(Call call, int first) {
        Args args = call.args;
        ClaimOptions options = ClaimOptions.defaults();
        long deliveries = -1;
        for (int i = first; args.has(i); i++) {
            if (args.isOption(i, "force", 0)) {
                options = options.withForce(true);
            } else if (args.isOption(i, "justid", 0)) {
                options = options.withIdsOnly(true);
            } else if (args.isOption(i, "idle", 1)) {
                options = options.withDeliveredAtMillis(call.nowMillis() - optionValue(args, ++i, "IDLE"));
            } else if (args.isOption(i, "time", 1)) {
                options = options.withDeliveredAtMillis(optionValue(args, ++i, "TIME"));
            } else if (args.isOption(i, "retrycount", 1)) {
                deliveries = optionValue(args, ++i, "RETRYCOUNT");
            } else if (args.isOption(i, "lastid", 1)) {
                options = options.withLastId(Ids.exact(args.bytes(++i)));
            } else {
                throw Refusal.err("Unrecognized XCLAIM option '" + args.quote(i) + "'");
            }
        }
        return deliveries < 0 ? options : options.withDeliveries(deliveries);
    }

    private static long optionValue(Args args, int index, String option) {
        return args.integer(index, "Invalid " + option + " option argument for XCLAIM");
    }

    public static void xautoclaim(Call call) {
        Args args = call.args;
        Duration minIdle = parseMinIdle(args, "XAUTOCLAIM");
        StreamId start = Ids.start(args.bytes(5));
        long count = DEFAULT_AUTO_COUNT;
        boolean idsOnly = false;
        for (int i = 6; args.has(i); i++) {
            if (args.isOption(i, "count", 1)) {
                count = args.integer(++i, 1, "COUNT must be > 0");
                if (count > MOST_AUTO_COUNT) {
                    throw Refusal.err("COUNT must be > 0");
                }
            } else if (args.isOption(i, "justid", 0)) {
                idsOnly = true;
            } else {
                throw Refusal.syntax();
            }
        }
        ConsumerGroup group = call.group();
        if (movesIfSlow(call, group)) {
            return;
        }
        AutoClaim step = group.autoClaim(
                args.name(3),
                minIdle,
                start,
                Entries.likelyToFit(call, 1, Args.clamp(count), call.out.roomBytes()),
                idsOnly);
        call.out.array(3).id(step.next()).array(step.claimed().size());
        write(call.out, step.claimed(), idsOnly);
        call.out.array(step.dropped().size());
        step.dropped().forEach(call.out::id);
    }

    /** A new consumer is flushed, and so can be what FORCE and LASTID do. */
    private static boolean movesIfSlow(Call call, ConsumerGroup group) {
        boolean isSlow = call.shared.clustered
                || !group.hasConsumer(call.args.name(3))
                || IntStream.range(5, call.args.size())
                        .anyMatch(i -> call.args.isOption(i, "force", 0) || call.args.isOption(i, "lastid", 1));
        return isSlow && call.movesToWorker(true);
    }

    private static Duration parseMinIdle(Args args, String command) {
        return Duration.ofMillis(Math.max(0, args.integer(4, "Invalid min-idle-time argument for " + command)));
    }

    private static void write(ReplyWriter out, List<Delivery> claimed, boolean idsOnly) {
        for (Delivery delivery : claimed) {
            if (idsOnly) {
                out.id(delivery.id());
            } else {
                Entries.write(out, delivery);
            }
        }
    }
}
