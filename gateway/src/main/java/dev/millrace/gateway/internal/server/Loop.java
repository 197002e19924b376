package dev.millrace.gateway.internal.server;

import dev.millrace.gateway.internal.dispatch.Dispatcher;
import org.jspecify.annotations.Nullable;

/** What the connections on the event loop work with. */
record Loop(
        Dispatcher dispatcher,
        Connections connections,
        SpinThenSleep spin,
        WaiterPoller poller,
        @Nullable SyncGate syncGate) {}
