package dev.millrace.gateway.support;

import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.gateway.Gateway;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.TransactionClock;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a store and a gateway on a free loopback port, and closes all that the test opened. */
public abstract class GatewayFixture {
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @TempDir
    protected Path directory;

    protected StreamStore store;
    protected int port;

    @BeforeEach
    final void startGateway() throws IOException {
        store = closing(openStore());
        serve(GatewayOptions.defaults());
    }

    @AfterEach
    final void closeAll() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    protected StreamStore openStore() throws IOException {
        return StreamStore.open(storeDirectory(), storeOptions());
    }

    protected StoreOptions storeOptions() {
        return StoreOptions.defaults().withSyncMode(SyncMode.NEVER).withClock(TransactionClock.system());
    }

    protected final Path storeDirectory() {
        return directory.resolve("store");
    }

    /** Starts another gateway, to which later connections go. */
    protected final void serve(GatewayOptions options) {
        serve(store, options);
    }

    protected final void serve(StreamStore served, GatewayOptions options) {
        port = closing(Gateway.start(served, options.withPort(0))).address().getPort();
    }

    protected final Wire connect() throws IOException {
        return closing(new Wire(port));
    }

    protected final <T extends AutoCloseable> T closing(T resource) {
        opened.push(resource);
        return resource;
    }
}
