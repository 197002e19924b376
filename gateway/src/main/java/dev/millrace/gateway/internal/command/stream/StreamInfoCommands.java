package dev.millrace.gateway.internal.command.stream;

import dev.millrace.ConsumerGroup;
import dev.millrace.ConsumerInfo;
import dev.millrace.Entry;
import dev.millrace.GroupInfo;
import dev.millrace.MappedStream;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.ShareInfo;
import dev.millrace.StreamId;
import dev.millrace.StreamInfo;
import dev.millrace.StreamSettings;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.List;

/** XINFO's subcommands. */
public final class StreamInfoCommands {
    private static final int DEFAULT_FULL_COUNT = 10;

    private StreamInfoCommands() {}

    public static void stream(Call call) {
        MappedStream stream = call.stream(2);
        ReplyWriter out = call.out;
        if (call.args.has(3)) {
            writeFull(out, stream, parseFullCount(call.args));
            return;
        }
        StreamInfo info = stream.info();
        writeCounters(out.map(16), info, stream.settings());
        out.bulk("groups").integer(info.groups());
        Entries.write(out.bulk("first-entry"), info.firstEntry());
        Entries.write(out.bulk("last-entry"), info.lastEntry());
    }

    public static void groups(Call call) {
        List<ConsumerGroup> groups = call.stream(2).groups();
        ReplyWriter out = call.out.array(groups.size());
        for (ConsumerGroup group : groups) {
            GroupInfo info = group.info();
            out.map(6).bulk("name").bulk(info.name());
            out.bulk("consumers").integer(info.consumers());
            out.bulk("pending").integer(info.pending());
            writePosition(out, info);
        }
    }

    public static void shares(Call call) {
        List<ShareInfo> shares = call.groupOf(call.stream(2)).shares();
        ReplyWriter out = call.out.array(shares.size());
        for (ShareInfo share : shares) {
            out.map(6)
                    .bulk("share")
                    .integer(share.share())
                    .bulk("home")
                    .integer(share.home())
                    .bulk("leaving")
                    .integer(share.leaving() ? 1 : 0);
            out.bulk("token")
                    .integer(share.fencingToken())
                    .bulk("pending")
                    .integer(share.pending())
                    .bulk("last-delivered-id")
                    .id(share.lastDeliveredId());
        }
    }

    public static void consumers(Call call) {
        List<ConsumerInfo> consumers = call.groupOf(call.stream(2)).consumers();
        long now = call.nowMillis();
        ReplyWriter out = call.out.array(consumers.size());
        for (ConsumerInfo consumer : consumers) {
            long activeAt = consumer.activeAtMillis();
            out.map(4).bulk("name").bulk(consumer.name());
            out.bulk("pending").integer(consumer.pending());
            out.bulk("idle").integer(Math.max(0, now - consumer.seenAtMillis()));
            out.bulk("inactive").integer(activeAt < 0 ? -1 : Math.max(0, now - activeAt));
        }
    }

    private static int parseFullCount(Args args) {
        boolean counted = args.size() == 6 && args.isOption(4, "count", 1);
        if (!args.isOption(3, "full", 0) || (args.size() != 4 && !counted)) {
            throw args.subcommandSyntax();
        }
        long count = counted ? args.integer(5) : -1;
        return count < 0 ? DEFAULT_FULL_COUNT : count == 0 ? Integer.MAX_VALUE : Args.clamp(count);
    }

    private static void writeCounters(ReplyWriter out, StreamInfo info, StreamSettings settings) {
        Entry first = info.firstEntry();
        out.bulk("length").integer(info.length());
        out.bulk("radix-tree-keys").integer(info.nodes());
        out.bulk("radix-tree-nodes").integer(info.indexNodes());
        out.bulk("last-generated-id").id(info.lastId());
        out.bulk("max-deleted-entry-id").id(info.maxDeletedId());
        out.bulk("entries-added").integer(info.entriesAdded());
        out.bulk("recorded-first-entry-id").id(first == null ? StreamId.MIN : first.id());
        out.bulk("idmp-duration").integer(settings.idempotenceWindow().toSeconds());
        out.bulk("idmp-maxsize").integer(settings.idempotenceKeys());
        out.bulk("pids-tracked").integer(info.idempotentProducers());
        out.bulk("iids-tracked").integer(info.idempotencyKeys());
        out.bulk("iids-added").integer(info.idempotentAppends());
        out.bulk("iids-duplicates").integer(info.idempotentRepeats());
    }

    private static void writePosition(ReplyWriter out, GroupInfo info) {
        out.bulk("last-delivered-id").id(info.lastDeliveredId());
        out.bulk("entries-read").integer(info.entriesRead());
        out.bulk("lag").integer(info.lag());
    }

    private static void writeFull(ReplyWriter out, MappedStream stream, int count) {
        writeCounters(out.map(15), stream.info(), stream.settings());
        Entries.writeAll(out.bulk("entries"), handler -> stream.range(StreamId.MIN, StreamId.MAX, count, handler));
        List<ConsumerGroup> groups = stream.groups();
        out.bulk("groups").array(groups.size());
        groups.forEach(group -> writeFullGroup(out, group, PendingQuery.all().withCount(count)));
    }

    private static void writeFullGroup(ReplyWriter out, ConsumerGroup group, PendingQuery query) {
        GroupInfo info = group.info();
        writePosition(out.map(8).bulk("name").bulk(info.name()), info);
        out.bulk("pel-count").integer(info.pending());
        out.bulk("nacked-count").integer(group.pendingSummary().released());
        writePending(out, PendingCommands.records(out, group, query), true);
        List<ConsumerInfo> consumers = group.consumers();
        out.bulk("consumers").array(consumers.size());
        for (ConsumerInfo consumer : consumers) {
            out.map(5).bulk("name").bulk(consumer.name());
            out.bulk("seen-time").integer(consumer.seenAtMillis());
            out.bulk("active-time").integer(consumer.activeAtMillis());
            out.bulk("pel-count").integer(consumer.pending());
            writePending(out, PendingCommands.records(out, group, query.withConsumer(consumer.name())), false);
        }
    }

    private static void writePending(ReplyWriter out, List<PendingEntry> records, boolean withOwner) {
        out.bulk("pending").array(records.size());
        for (PendingEntry record : records) {
            out.array(withOwner ? 4 : 3).id(record.id());
            if (withOwner) {
                out.bulk(PendingCommands.owner(record));
            }
            out.integer(record.deliveredAtMillis()).integer(record.deliveries());
        }
    }
}
