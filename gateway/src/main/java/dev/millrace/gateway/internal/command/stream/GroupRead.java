package dev.millrace.gateway.internal.command.stream;

import dev.millrace.ConsumerGroup;
import dev.millrace.Delivery;
import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.PendingQuery;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.gateway.internal.dispatch.BlockingRead;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** XREADGROUP. */
public final class GroupRead implements BlockingRead {
    private static final long REST_NS = TimeUnit.SECONDS.toNanos(1);

    private final Call call;
    private boolean hasConsumer = true;
    private final ReadRequest request;
    private final Name consumer;
    // StreamId.MAX stands for ">", as in Redis.
    private final List<StreamId> after = new ArrayList<>();
    private int firstHistory = Integer.MAX_VALUE;

    private GroupRead(Call call) {
        this.call = call;
        this.request = new ReadRequest(call, true);
        this.consumer = call.args.name(request.groupIndex + 1);
        for (int stream = 0; stream < request.streamCount(); stream++) {
            // A missing group is reported before a bad ID.
            hasConsumer &= group(stream).hasConsumer(consumer);
            after.add(parsePosition(request.idIndex(stream)));
            if (!after.get(stream).equals(StreamId.MAX)) {
                firstHistory = Math.min(firstHistory, stream);
            }
        }
    }

    public static void xreadgroup(Call call) {
        GroupRead read = new GroupRead(call);
        if (read.isFirstRead() && call.preparesOnWorker(read::introduce)) {
            return;
        }
        if (call.client.running == null && !call.shared.waiters.isEmpty()) {
            for (int stream = 0; stream < read.after.size(); stream++) {
                call.shared.waiters.serveIfChanged(call.args.name(read.request.keyIndex(stream)));
            }
        }
        read.request.answerOrBlock(read);
    }

    /** Whether the store must flush a new consumer, or tell a cluster that this machine has an active one. */
    private boolean isFirstRead() {
        boolean hasRested = call.shared.clustered && call.startedAtNs - call.client.readGroupAtNs > REST_NS;
        call.client.readGroupAtNs = call.startedAtNs;
        return hasRested || !hasConsumer;
    }

    private void introduce() {
        groups().forEach(group -> group.read(consumer, ReadOptions.defaults().withCount(0)));
    }

    private StreamId parsePosition(int index) {
        if (call.args.is(index, '$') || call.args.is(index, '+')) {
            String symbol = call.args.text(index);
            throw Refusal.err("The " + symbol + " ID is meaningless in the context of XREADGROUP: you want to read the"
                    + " history of this consumer by specifying a proper ID, or use the > ID to get new messages. The "
                    + symbol + " ID would just return an empty result set.");
        }
        return call.args.is(index, '>') ? StreamId.MAX : Ids.exact(call.args.bytes(index));
    }

    private ConsumerGroup group(int stream) {
        int keyIndex = request.keyIndex(stream);
        return call.findStream(keyIndex)
                .flatMap(found -> found.findGroup(call.args.name(request.groupIndex)))
                .map(call::awaited)
                .orElseThrow(() -> call.noGroup(keyIndex, request.groupIndex, " in XREADGROUP with GROUP option"));
    }

    /** Every group is looked up before any is read. */
    private List<ConsumerGroup> groups() {
        List<ConsumerGroup> groups = new ArrayList<>(after.size());
        for (int stream = 0; stream < after.size(); stream++) {
            groups.add(group(stream));
        }
        return groups;
    }

    @Override
    public boolean tryAnswer() {
        List<ConsumerGroup> groups = groups();
        return request.writeStreams(stream -> {
            if (!after.get(stream).equals(StreamId.MAX)) {
                return writeHistory(groups.get(stream), after.get(stream));
            }
            int written = writeNew(groups.get(stream), stream);
            return written == 0 ? -1 : written;
        });
    }

    @Override
    public boolean deservesRetry() {
        // In a cluster, shares arrive, and only a consumer that keeps asking keeps them.
        return call.shared.clustered
                || groups().stream().anyMatch(group -> deliversWithoutAppends(group.settings()) || group.hasDue());
    }

    /** Under these policies entries fall due, are redriven, or are let through by an acknowledgement. */
    private static boolean deliversWithoutAppends(GroupSettings settings) {
        return settings.maxInFlight() > 0
                || settings.orderBy().isPresent()
                || !settings.idleTimeout().isZero()
                || !settings.longestBackoff().isZero()
                || settings.deadLetterStream().isPresent();
    }

    @Override
    public boolean claims() {
        return request.claimIdle != null;
    }

    @Override
    public boolean canClaim() {
        Duration claimIdle = request.claimIdle;
        if (claimIdle == null) {
            return false;
        }
        PendingQuery claimable = PendingQuery.all().withMinIdle(claimIdle).withCount(1);
        return groups().stream().anyMatch(group -> !group.pending(claimable).isEmpty());
    }

    private int writeHistory(ConsumerGroup group, StreamId start) {
        return Entries.writeInBatches(
                call.out,
                request.count(),
                request::roomBytes,
                request.isSized(),
                (last, count) -> group.history(consumer, last == null ? start : last, count));
    }

    private int writeNew(ConsumerGroup group, int stream) {
        ReadOptions options = ReadOptions.defaults().withNoAck(request.noAck);
        Duration claimIdle = request.claimIdle;
        // In Redis, a history read turns CLAIM off for the streams named after it.
        if (claimIdle == null || stream > firstHistory) {
            return Entries.writeInBatches(
                    call.out,
                    request.count(),
                    request::roomBytes,
                    request.isSized(),
                    (last, count) -> group.read(consumer, options.withCount(count)));
        }
        // One call, as a second could claim what the first delivered.
        int count = Entries.likelyToFit(call, request.keyIndex(stream), request.count(), request.roomBytes());
        List<Delivery> deliveries =
                group.read(consumer, options.withClaimIdle(claimIdle).withCount(count));
        for (Delivery delivery : deliveries) {
            Entries.writeIdAndFields(call.out.array(4), delivery.id(), delivery.fields());
            call.out.integer(delivery.idleMillis()).integer(delivery.earlierDeliveries());
        }
        return deliveries.size();
    }
}
