package dev.millrace.cli.internal.serve;

import dev.millrace.Sequencer;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.StopSignal;
import dev.millrace.gateway.GatewayOptions;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.concurrent.AgentRunner;
import org.agrona.concurrent.BackoffIdleStrategy;
import picocli.CommandLine.Command;

@Command(
        name = "serve",
        header = "Serve Redis clients, and sequence producers' entries.",
        description = "Creates the store if needed. SIGTERM or Ctrl-C syncs and stops it.",
        footer = {
            "  millrace serve --dir /dev/shm/trading --port 6380",
            "  millrace serve --reply-after-sync --metrics-port 9400"
        })
public final class ServeCommand extends ServerCommand {
    @Override
    void run(StoreOptions storeOptions, GatewayOptions options, StopSignal signal) {
        try (StreamStore store = directory().open(storeOptions);
                Sequencer sequencer = store.sequencer();
                AgentRunner runner = new AgentRunner(new BackoffIdleStrategy(), this::pauseAfter, null, sequencer)) {
            AgentRunner.startOnThread(runner);
            serve(store, options, true, signal.requested());
        }
    }

    private void pauseAfter(Throwable error) {
        errors.onError(error);
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
    }
}
