package dev.millrace.gateway;

import dev.millrace.MillraceException;
import dev.millrace.StreamStore;
import dev.millrace.gateway.internal.server.Server;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;

/** Serves a store to Redis clients, on threads of its own. Close it before the store, which it does not own. */
public final class Gateway implements AutoCloseable {
    private final Server server;

    private Gateway(Server server) {
        this.server = server;
    }

    /**
     * Starts listening.
     *
     * @throws IllegalArgumentException if the host is unknown, or is not loopback and there is no password, or a file of users or of TLS cannot be used
     * @throws UncheckedIOException if the address cannot be bound
     */
    public static Gateway start(StreamStore store, GatewayOptions options) {
        try {
            Class.forName("io.netty.channel.MultiThreadIoEventLoopGroup");
        } catch (ClassNotFoundException e) {
            throw new MillraceException(
                    MillraceException.Reason.UNSUPPORTED_PLATFORM,
                    "The gateway needs Netty 4.2, and the class path has an earlier one or none. Import io.netty:netty-bom 4.2, or run 'millrace serve' as a process of its own.");
        }
        return new Gateway(new Server(store, options));
    }

    /** Where it listens, with the port that was picked if 0 was asked for. It throws if it has only a Unix socket. */
    public InetSocketAddress address() {
        return server.address();
    }

    /**
     * Its counters. It asks the thread that runs commands.
     *
     * @throws RuntimeException if that has stopped, or does not answer in five seconds
     */
    public GatewayMetrics metrics() {
        return server.metrics();
    }

    /** Drops every connection and stops the threads. */
    @Override
    public void close() {
        server.close();
    }
}
