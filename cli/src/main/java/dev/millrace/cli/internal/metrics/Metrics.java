package dev.millrace.cli.internal.metrics;

import dev.millrace.ClusterStatus;
import dev.millrace.RoleHolder;
import dev.millrace.ShareInfo;
import dev.millrace.cli.internal.metrics.Exposition.Labelled;
import dev.millrace.cli.internal.snapshot.ClusterSnapshot;
import dev.millrace.cli.internal.snapshot.GroupSnapshot;
import dev.millrace.cli.internal.snapshot.ReaderSnapshot;
import dev.millrace.cli.internal.snapshot.StoreSnapshot;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.gateway.GatewayMetrics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The list of metrics. */
final class Metrics {
    private Metrics() {}

    static String of(StoreSnapshot store, @Nullable GatewayMetrics gateway) {
        List<Labelled<StreamSnapshot>> streams = new ArrayList<>();
        List<Labelled<GroupSnapshot>> groups = new ArrayList<>();
        List<Labelled<ReaderSnapshot>> readers = new ArrayList<>();
        List<Labelled<ShareInfo>> shares = new ArrayList<>();
        for (StreamSnapshot stream : store.streams()) {
            streams.add(Labelled.of(stream, "stream", stream.name()));
            stream.readers()
                    .forEach(reader -> readers.add(Labelled.of(
                            reader, "stream", stream.name(), "reader", reader.name(), "kind", reader.kind())));
            for (GroupSnapshot group : stream.groups()) {
                groups.add(Labelled.of(group, "stream", stream.name(), "group", group.name()));
                group.shares()
                        .forEach(share -> shares.add(Labelled.of(
                                share, "stream", stream.name(), "group", group.name(), "share", share.share())));
            }
        }
        Exposition out = new Exposition();
        Optional.ofNullable(gateway).ifPresent(running -> addGateway(out, running));
        out.add("share_home", "The member that delivers a share; -1 for none.", shares, ShareInfo::home);
        out.add(
                "reader_failing",
                "1 if it has recorded an error, as an archiver does while it cannot write.",
                readers,
                r -> r.info().lastError() == null ? 0 : 1);
        List<Labelled<StoreSnapshot>> whole = List.of(Labelled.of(store));
        out.add("store_free_bytes", "Room left for new entries.", whole, s -> (double) s.freeBytes());
        out.add("filesystem_size_bytes", "Size of the store's file system.", whole, s -> (double) s.capacityBytes());
        store.cluster().ifPresent(cluster -> addCluster(out, cluster));
        addStreams(out, streams);
        addGroups(out, groups);
        out.add(
                "reader_lag_entries",
                "Entries that a named reader or stage has yet to handle.",
                readers,
                r -> r.info().lag());
        out.add("reader_lag_seconds", "Age of the oldest of them.", readers, r -> seconds(r.lagMillis()));
        out.add(
                "reader_missed_entries",
                "Entries trimmed before it got to them.",
                readers,
                r -> r.info().missed());
        out.add("reader_alive", "1 if a live process has it open.", readers, r -> r.isAlive() ? 1 : 0);
        return out.toString();
    }

    private static void addGateway(Exposition out, GatewayMetrics gateway) {
        List<Labelled<GatewayMetrics>> own = List.of(Labelled.of(gateway));
        out.add("gateway_connections", "Clients that are connected.", own, GatewayMetrics::connections);
        out.add("gateway_blocked_connections", "Those that wait in a blocking read.", own, GatewayMetrics::blocked);
        out.add("gateway_accepted_connections_total", "Connections accepted.", own, g -> (double) g.accepted());
        out.add("gateway_rejected_connections_total", "Connections refused at the limit.", own, g ->
                (double) g.rejected());
        out.add("gateway_dropped_connections_total", "Connections closed for holding too much.", own, g ->
                (double) g.dropped());
        out.add("gateway_failed_logins_total", "Wrong passwords and unknown users.", own, g ->
                (double) g.failedLogins());
        out.add("gateway_received_bytes_total", "Bytes of requests.", own, g -> (double) g.receivedBytes());
        out.add("gateway_sent_bytes_total", "Bytes of replies.", own, g -> (double) g.sentBytes());
        out.add("gateway_commands_total", "Commands run.", labelled("command", gateway.commands()), Long::doubleValue);
        out.add(
                "gateway_errors_total",
                "Error replies, by their first word.",
                labelled("code", gateway.errors()),
                Long::doubleValue);
        out.addHistogram(
                "gateway_command_seconds",
                "Time from a command's start until its reply, less any blocking read's wait.",
                gateway.latencies(),
                gateway.commands().values().stream().mapToLong(Long::longValue).sum(),
                gateway.busy());
    }

    private static List<Labelled<Long>> labelled(String label, Map<String, Long> counts) {
        return counts.entrySet().stream()
                .map(count -> Labelled.of(count.getValue(), label, count.getKey()))
                .toList();
    }

    private static void addCluster(Exposition out, ClusterSnapshot cluster) {
        List<Labelled<ClusterStatus>> own = List.of(Labelled.of(cluster.status()));
        out.add("cluster_node_alive", "1 if this machine's node is running.", own, c -> cluster.isNodeAlive() ? 1 : 0);
        out.add("cluster_in_touch", "1 if it is in touch with a majority.", own, c -> c.inTouch() ? 1 : 0);
        out.add(
                "cluster_behind_seconds",
                "The store has all that was committed this long ago.",
                own,
                c -> seconds(c.behind()));
        List<Labelled<ClusterStatus.Member>> members = cluster.status().members().stream()
                .map(member -> Labelled.of(member, "member", member.id()))
                .toList();
        out.add(
                "cluster_member_leads",
                "1 for the leader.",
                members,
                m -> m.id() == cluster.status().leader() ? 1 : 0);
        out.add("cluster_member_lag_bytes", "Log that a member has yet to apply.", members, m ->
                (double) cluster.lagBytes(m));
        out.add("cluster_member_silence_seconds", "Time since it last reported.", members, m -> seconds(m.silence()));
    }

    private static void addStreams(Exposition out, List<Labelled<StreamSnapshot>> streams) {
        out.add("stream_entries", "Entries in the stream.", streams, s -> s.length());
        out.add(
                "stream_appends_total",
                "Entries appended.",
                streams,
                s -> s.stats().appends());
        out.add(
                "stream_appended_bytes_total",
                "Their encoded size.",
                streams,
                s -> s.stats().appendedBytes());
        out.add(
                "stream_disk_bytes",
                "Size of the stream's files.",
                streams,
                s -> s.stats().diskBytes());
        out.add("stream_reserved_bytes", "Room for entries in files that are ready.", streams, s -> s.reservedBytes());
        out.add(
                "stream_back_pressured_total",
                "Commits refused at a lane's or the backlog's limit.",
                streams,
                s -> s.stats().backPressured());
        out.add(
                "stream_refused_full_total",
                "Commits refused for lack of space.",
                streams,
                s -> s.stats().refusedFull());
        out.add(
                "stream_hot_thread_stalls_total",
                "Times a hot thread did the housekeeper's work.",
                streams,
                s -> s.stats().hotThreadStalls());
        out.add(
                "stream_unsynced_entries",
                "Entries that a power loss could take.",
                streams,
                s -> s.stats().unsyncedEntries());
        out.add(
                "stream_sync_age_seconds",
                "Time since the last sync; 0 if all is synced.",
                streams,
                s -> seconds(s.syncAgeMillis()));
        out.add(
                "stream_lane_backlog_entries",
                "Entries accepted from producers and not yet sequenced.",
                streams,
                s -> s.laneBacklog());
        out.add(
                "stream_scheduled_entries",
                "Entries that wait for their due time.",
                streams,
                s -> s.scheduled().stream().asDoubleStream().findFirst().orElse(Double.NaN));
        out.add(
                "stream_scheduled_overdue_seconds",
                "How long the earliest of them has been due.",
                streams,
                s -> s.scheduled().isPresent() ? s.overdueMillis() / 1e3 : Double.NaN);
        out.add(
                "stream_writer_alive",
                "1 if a live process holds the writer role.",
                streams,
                s -> count(Stream.ofNullable(s.stats().writer()), true));
    }

    private static void addGroups(Exposition out, List<Labelled<GroupSnapshot>> groups) {
        out.add(
                "group_read_entries",
                "Entries behind the group's cursor.",
                groups,
                g -> g.info().entriesRead());
        out.add(
                "group_lag_entries",
                "Entries waiting to be delivered.",
                groups,
                g -> g.info().lag());
        out.add("group_lag_seconds", "Age of the oldest undelivered entry.", groups, g -> seconds(g.lagMillis()));
        out.add(
                "group_waiting_entries",
                "The part of the lag that waits behind an entry of the same key.",
                groups,
                g -> g.waiting());
        out.add(
                "group_pending_entries",
                "Entries delivered and not acknowledged.",
                groups,
                g -> g.info().pending());
        out.add(
                "group_oldest_pending_seconds",
                "Age of the oldest pending entry.",
                groups,
                g -> g.oldestPendingMillis() / 1e3);
        out.add(
                "group_redeliveries_total",
                "Deliveries beyond an entry's first.",
                groups,
                g -> g.info().redeliveries());
        out.add(
                "group_dead_letters_total",
                "Entries sent to the dead-letter stream.",
                groups,
                g -> g.info().deadLetters());
        out.add(
                "group_trimmed_unread_total",
                "Entries trimmed before the group read them.",
                groups,
                g -> g.trimmedUnread());
        out.add(
                "group_trimmed_pending_total",
                "Pending entries trimmed before they could be delivered again.",
                groups,
                g -> g.trimmedPending());
        out.add("group_live_consumers", "Consumers attached by a live process.", groups, g -> count(holders(g), true));
        out.add(
                "group_dead_consumers",
                "Consumers whose process died while attached.",
                groups,
                g -> count(holders(g), false));
    }

    private static Stream<RoleHolder> holders(GroupSnapshot group) {
        return group.consumers().stream().flatMap(consumer -> Stream.ofNullable(consumer.holder()));
    }

    private static long count(Stream<RoleHolder> holders, boolean alive) {
        return holders.filter(holder -> holder.alive() == alive).count();
    }

    private static double seconds(OptionalLong millis) {
        return millis.isPresent() ? millis.getAsLong() / 1e3 : Double.NaN;
    }

    private static double seconds(@Nullable Duration time) {
        return time == null ? Double.NaN : time.toMillis() / 1e3;
    }
}
