package dev.millrace.cli.internal.serve;

import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.cli.internal.archive.Follower;
import dev.millrace.cli.internal.metrics.MetricsServer;
import dev.millrace.cli.internal.shell.ErrorLog;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.StopSignal;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.gateway.Gateway;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.TransactionClock;
import dev.millrace.gateway.internal.server.HttpAccess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code serve} and {@code node} share: their options, the gateway and the metrics, and an orderly end. */
abstract class ServerCommand extends Subcommand {
    final ErrorLog errors = new ErrorLog();

    @Mixin
    private ListenOptions listen = new ListenOptions();

    @Option(
            names = "--metrics-port",
            paramLabel = "N",
            description =
                    "Also serve /metrics, /healthz and /readyz over HTTP, on the same address. /metrics follows the gateway's logins and TLS.")
    private @Nullable Integer metricsPort;

    @Option(names = "--sync", paramLabel = "MODE", description = "periodic (the default), on-demand or never.")
    private String sync = "periodic";

    @Option(
            names = "--sync-interval",
            paramLabel = "TIME",
            description = "The time between periodic syncs. Default: 1s.")
    private Duration syncInterval = StoreOptions.defaults().syncInterval();

    @Option(names = "--reply-after-sync", description = "Answer a write only once it would survive a power loss.")
    private boolean replyAfterSync;

    @Option(names = "--unix-group-access", description = "Share a new store with its directory's group.")
    private boolean groupAccess;

    @Option(names = "--allow-network-fs", description = "Accept a network file system that only this machine uses.")
    private boolean networkFileSystem;

    @Option(names = "--archive", paramLabel = "STREAM", description = "Keep archiving this stream. It can be repeated.")
    private List<Name> archived = new ArrayList<>();

    @Option(names = "--archive-to", paramLabel = "DIR", description = "The archive for those.")
    private @Nullable Path archive;

    /** Opens the store, and calls {@link #serve}. */
    abstract void run(StoreOptions storeOptions, GatewayOptions options, StopSignal signal) throws IOException;

    @Override
    public final Integer call() throws Exception {
        require(archived.isEmpty() == (archive == null), "--archive and --archive-to go together");
        require(sync.matches("periodic|on-demand|never"), "--sync must be periodic, on-demand or never");
        require(!(replyAfterSync && sync.equals("never")), "--reply-after-sync cannot go with --sync never");
        require(
                metricsPort == null || (metricsPort >= 0 && metricsPort <= 65_535),
                "--metrics-port must be from 0 to 65535");
        GatewayOptions options = listen.resolve(console()).withReplyAfterSync(replyAfterSync);
        StopSignal signal = new StopSignal(Duration.ofSeconds(30));
        return signal.run(console(), () -> {
            run(storeOptions(), options, signal);
            return true;
        });
    }

    /** Returns when {@code end} completes, and throws if that fails. */
    final void serve(StreamStore store, GatewayOptions options, boolean withGateway, CompletableFuture<?> end) {
        InetAddress address = listen.address();
        try (Gateway gateway = withGateway ? Gateway.start(store, options) : null;
                HttpAccess access = metricsPort == null ? null : new HttpAccess(store, options);
                MetricsServer metrics = startMetrics(store, gateway, address, access);
                Follower follower =
                        archive == null ? null : new Follower(store, archived, archive, "", Follower.INTERVAL)) {
            Optional.ofNullable(follower).ifPresent(Follower::start);
            String host = address.getHostAddress().replaceFirst(".*:.*", "[$0]");
            if (gateway != null && options.opensPort()) {
                say("Serving %s on %s:%d"
                        .formatted(store.directory(), host, gateway.address().getPort()));
            }
            options.unixSocket().ifPresent(socket -> say("Serving %s on %s".formatted(store.directory(), socket)));
            if (metrics != null) {
                say("Metrics are at %s://%s:%d/metrics"
                        .formatted(options.tls().isPresent() ? "https" : "http", host, metrics.port()));
            }
            end.join();
        }
    }

    private void say(String line) {
        console().println(SafeText.line(line));
        console().flush();
    }

    private StoreOptions storeOptions() {
        return StoreOptions.defaults()
                .withClock(TransactionClock.system())
                .withSyncMode(SyncMode.valueOf(sync.replace('-', '_').toUpperCase(Locale.ROOT)))
                .withSyncInterval(syncInterval)
                .withUnixGroupAccess(groupAccess)
                .withNetworkFileSystem(networkFileSystem)
                .withErrorHandler(errors);
    }

    private @Nullable MetricsServer startMetrics(
            StreamStore store, @Nullable Gateway gateway, InetAddress address, @Nullable HttpAccess access) {
        try {
            return metricsPort == null || access == null
                    ? null
                    : new MetricsServer(store, gateway, new InetSocketAddress(address, metricsPort), access);
        } catch (IOException e) {
            throw new Failure(
                    "Cannot serve metrics on port %d (%s). Choose another --metrics-port."
                            .formatted(metricsPort, e.getMessage()),
                    e);
        }
    }
}
