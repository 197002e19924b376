package dev.millrace.gateway.internal.command.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.dispatch.Shared;
import dev.millrace.gateway.internal.dispatch.Statistics;
import dev.millrace.gateway.internal.dispatch.Waiter;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** INFO. */
public final class InfoCommand {
    static final String REDIS_VERSION = "8.10.0";

    private final Shared shared;
    private final Statistics statistics;
    private final Set<String> wanted = new HashSet<>();
    private final StringBuilder text = new StringBuilder();

    private InfoCommand(Call call) {
        shared = call.shared;
        statistics = shared.statistics;
        for (int i = 1; call.args.has(i); i++) {
            wanted.add(call.args.word(i));
        }
    }

    public static void info(Call call) {
        InfoCommand info = new InfoCommand(call);
        info.section("Server", true, info::server);
        info.section("Clients", true, info::clients);
        info.section("Memory", true, info::memory);
        info.section(
                "Persistence",
                true,
                () -> Stream.of("loading", "rdb_bgsave_in_progress", "aof_rewrite_in_progress")
                        .forEach(name -> info.field(name, 0)));
        info.section("Stats", true, info::stats);
        info.section("Replication", true, info::replication);
        info.section("Commandstats", false, info::commandStats);
        info.section("Errorstats", true, info::errorStats);
        info.section("Cluster", true, () -> info.field("cluster_enabled", 0));
        if (info.isWanted("Keyspace", true) && call.client.running == null) {
            // Counting looks at every value.
            call.finishOnWorker(Set.of(), () -> info.withKeyspace(call));
        } else {
            info.withKeyspace(call).run();
        }
    }

    private Runnable withKeyspace(Call call) {
        section("Keyspace", true, this::keyspace);
        return () -> call.out.verbatim(text.toString());
    }

    private boolean isWanted(String title, boolean byDefault) {
        return wanted.contains(title.toLowerCase(Locale.ROOT))
                || wanted.contains("all")
                || wanted.contains("everything")
                || (byDefault && (wanted.isEmpty() || wanted.contains("default")));
    }

    private void section(String title, boolean byDefault, Runnable fields) {
        if (isWanted(title, byDefault)) {
            text.append(text.isEmpty() ? "# " : "\r\n# ").append(title).append("\r\n");
            fields.run();
        }
    }

    private void field(String name, Object value) {
        text.append(name).append(':').append(value).append("\r\n");
    }

    private void server() {
        Duration uptime = Duration.ofNanos(System.nanoTime() - shared.startedAtNs);
        field("redis_version", REDIS_VERSION);
        field("millrace_version", ownVersion());
        field("redis_mode", "standalone");
        field("os", System.getProperty("os.name") + " " + System.getProperty("os.arch"));
        field("arch_bits", 64);
        field("process_id", ProcessHandle.current().pid());
        field("tcp_port", shared.port);
        field("server_time_usec", System.currentTimeMillis() * 1000);
        field("uptime_in_seconds", uptime.toSeconds());
        field("uptime_in_days", uptime.toDays());
    }

    private static String ownVersion() {
        try (InputStream in = Objects.requireNonNull(InfoCommand.class.getResourceAsStream("version.txt"))) {
            return new String(in.readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void clients() {
        Collection<Waiter> waiters = shared.waiters.all();
        field("connected_clients", shared.clients.size());
        field("maxclients", shared.options.maxConnections());
        field("blocked_clients", waiters.size());
        field(
                "clients_in_timeout_table",
                waiters.stream()
                        .filter(waiter -> waiter.deadlineNs != Waiter.NEVER)
                        .count());
        field("total_blocking_keys", shared.waiters.keyCount());
        // The keys whose deletion would end a wait.
        field(
                "total_blocking_keys_on_nokey",
                waiters.stream()
                        .filter(waiter -> waiter.request.command().writes())
                        .flatMap(waiter -> waiter.keys.stream())
                        .distinct()
                        .count());
    }

    /** The gateway's heap. Entries are in mapped files, which the kernel caches as it has room. */
    private void memory() {
        Runtime jvm = Runtime.getRuntime();
        long used = jvm.totalMemory() - jvm.freeMemory();
        field("used_memory", used);
        field("used_memory_human", String.format(Locale.ROOT, "%.2fM", used / (double) (1 << 20)));
        field("maxmemory", 0);
        field("maxmemory_human", "0B");
        field("maxmemory_policy", "noeviction");
    }

    private void stats() {
        field("total_connections_received", statistics.connections);
        field("total_commands_processed", statistics.commands);
        field("total_net_input_bytes", statistics.inputBytes);
        field("total_net_output_bytes", statistics.outputBytes);
        field("rejected_connections", statistics.rejectedConnections);
        field("acl_access_denied_auth", statistics.failedLogins);
        field("evicted_clients", statistics.droppedClients);
        field(
                "total_error_replies",
                statistics.errorsByCode.values().stream()
                        .mapToLong(Long::longValue)
                        .sum());
    }

    private void replication() {
        if (shared.isCutOff()) {
            field("role", "slave");
            field("master_link_status", "down");
        } else {
            field("role", "master");
        }
        field("connected_slaves", 0);
    }

    private void commandStats() {
        new TreeMap<>(statistics.byCommand)
                .forEach((name, counters) -> field(
                        "cmdstat_" + name,
                        String.format(
                                Locale.ROOT,
                                "calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
                                counters.calls,
                                counters.elapsedNs / 1000,
                                counters.elapsedNs / 1000.0 / Math.max(1, counters.calls),
                                counters.rejected,
                                counters.failed)));
    }

    private void errorStats() {
        statistics.errorsByCode.forEach((code, count) -> field("errorstat_" + code, "count=" + count));
    }

    private void keyspace() {

        long keys = shared.store.streamNames().size()
                + (shared.canReadValues() ? shared.store.values().count() : 0);
        if (keys > 0) {
            field("db0", "keys=" + keys + ",expires=0,avg_ttl=0,subexpiry=0");
        }
    }
}
