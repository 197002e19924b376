package dev.millrace.gateway.internal.command.stream;

import dev.millrace.ConsumerGroup;
import dev.millrace.Name;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.PendingSummary;
import dev.millrace.ReleaseOptions;
import dev.millrace.StreamId;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** XPENDING and XNACK. */
public final class PendingCommands {
    private static final int LEAST_RECORD_BYTES = 32;

    private PendingCommands() {}

    public static void xpending(Call call) {
        if (call.args.size() == 3) {
            writeSummary(call.out, call.group().pendingSummary());
            return;
        }
        PendingQuery query = parseQuery(call.args);
        List<PendingEntry> records = records(call.out, call.group(), query);
        call.out.array(records.size());
        for (PendingEntry record : records) {
            call.out.array(4).id(record.id()).bulk(owner(record));
            call.out.integer(record.idleMillis()).integer(record.deliveries());
        }
    }

    /** Runs a query, but refuses rather than fetch more records than the reply could hold. */
    static List<PendingEntry> records(ReplyWriter out, ConsumerGroup group, PendingQuery query) {
        int room = Math.max(0, out.roomBytes()) / LEAST_RECORD_BYTES;
        List<PendingEntry> records = group.pending(query.withCount(Math.min(query.count(), room + 1)));
        if (records.size() > room) {
            throw Refusal.replyTooLarge();
        }
        return records;
    }

    static Name owner(PendingEntry record) {
        return Objects.requireNonNullElse(record.owner(), Name.of(""));
    }

    private static PendingQuery parseQuery(Args args) {
        if (args.size() < 6 || args.size() > 9) {
            throw Refusal.syntax();
        }
        PendingQuery query = PendingQuery.all();
        int start = 3;
        if (args.isOption(3, "idle", 1)) {
            query = query.withMinIdle(Duration.ofMillis(Math.max(0, args.integer(4))));
            start = 5;
        }
        if (!args.has(start + 2)) {
            throw Refusal.syntax();
        }
        query = query.withCount(Args.clamp(args.integer(start + 2)))
                .withRange(Ids.start(args.bytes(start)), Ids.end(args.bytes(start + 1)));
        return args.has(start + 3) ? query.withConsumer(args.name(start + 3)) : query;
    }

    private static void writeSummary(ReplyWriter out, PendingSummary summary) {
        out.array(4).integer(summary.count());
        StreamId lowest = summary.lowest();
        StreamId highest = summary.highest();
        if (lowest == null || highest == null) {
            out.nil().nil().nilArray();
            return;
        }
        out.id(lowest).id(highest).array(summary.byConsumer().size());
        summary.byConsumer().forEach((name, count) -> out.array(2).bulk(name).bulk(count.toString()));
    }

    public static void xnack(Call call) {
        ConsumerGroup group = call.group();
        Args args = call.args;
        ReleaseOptions options = switch (args.word(3)) {
            case "silent" -> ReleaseOptions.defaults().withUncounted(true);
            case "fail" -> ReleaseOptions.defaults();
            case "fatal" -> ReleaseOptions.defaults().withDeliveries(Long.MAX_VALUE);
            default -> throw Refusal.err("mode must be SILENT, FAIL, or FATAL");
        };
        List<byte[]> ids = null;
        for (int i = 4; args.has(i); i++) {
            if (args.isOption(i, "ids", 1)) {
                ids = RemovalCommands.idList(
                        args, i, "numids must be a positive integer", "number of IDs doesn't match numids");
                i += 1 + ids.size();
            } else if (args.isOption(i, "force", 0)) {
                options = options.withForce(true);
            } else if (args.isOption(i, "retrycount", 1)) {
                options = options.withDeliveries(args.atLeast(++i, 0, "Invalid RETRYCOUNT value, must be >= 0"));
            } else {
                throw Refusal.err("Unrecognized XNACK option '" + args.quote(i) + "'");
            }
        }
        if (ids == null) {
            throw Refusal.err("syntax error, expected IDS keyword");
        }
        if (options.force() && call.movesToWorker(true)) {
            return;
        }
        ReleaseOptions chosen = options.withForClaims(true);
        call.out.integer(RemovalCommands.count(ids, id -> group.release(id, chosen)));
        if (chosen.force()) {
            call.signal(1);
        } else {
            call.shared.waiters.signalClaimers(args.name(1));
        }
    }
}
