package dev.millrace.cli.internal.serve;

import dev.millrace.StoreOptions;
import dev.millrace.SyncMode;
import dev.millrace.cli.internal.cluster.MemberOptions;
import dev.millrace.cli.internal.shell.ErrorLog;
import dev.millrace.cli.internal.shell.StopSignal;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "node",
        header = "Run this machine's member of a cluster.",
        description = "Serves Redis clients too if --port is given. SIGTERM or Ctrl-C syncs and stops it.",
        footer = {
            "  millrace node --dir /var/lib/orders --id 0 --members 127.0.0.1:9000",
            "  millrace node --id 1 --members a:9000,b:9000 --secret-file key --trusted-network"
        })
public final class NodeCommand extends ServerCommand {
    @Mixin
    private MemberOptions member = new MemberOptions();

    @Option(names = "--spin", description = "Never sleep. That commits soonest, and takes five cores.")
    private boolean spins;

    @Option(
            names = "--keep-log",
            paramLabel = "SIZE",
            description = "How much log waits for a member that is away. Default: 1GiB.")
    private String keptLog = Units.exactSize(NodeSettings.KEPT_LOG_BYTES);

    @Override
    void run(StoreOptions storeOptions, GatewayOptions options, StopSignal signal) throws IOException {
        require(storeOptions.syncMode() == SyncMode.PERIODIC, "A node syncs periodically, so leave --sync out");
        NodeSettings settings = member.resolve(directory().path(), spins, Units.parseSize(keptLog));
        try (Node node = Node.start(
                settings, storeOptions, Node.News.of(line -> ErrorLog.logger().info(SafeText.line(line)), errors))) {
            serve(
                    node.store(),
                    options,
                    Stream.of("--port", "--unix-socket")
                            .anyMatch(spec().commandLine().getParseResult()::hasMatchedOption),
                    CompletableFuture.anyOf(signal.requested(), node.ended()));
        }
    }
}
