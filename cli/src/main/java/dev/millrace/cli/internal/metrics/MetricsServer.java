package dev.millrace.cli.internal.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.BasicAuthenticator;
import com.sun.net.httpserver.HttpContext;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.millrace.ClusterStatus;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.snapshot.StoreSnapshot;
import dev.millrace.gateway.Gateway;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Answers {@code GET /metrics}, {@code /healthz} and {@code /readyz}. With a password, the first asks for HTTP Basic authentication under any user name. */
public final class MetricsServer implements AutoCloseable {
    private static final String PATH = "/metrics";
    private static final int MAX_CONNECTIONS = 16;
    private static final int TIME_LIMIT_SECONDS = 10;

    private final StreamStore store;
    private final @Nullable Gateway gateway;
    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    public MetricsServer(
            StreamStore store, @Nullable Gateway gateway, InetSocketAddress address, @Nullable String password)
            throws IOException {
        // The JDK's server takes its limits only from system properties.
        System.setProperty("jdk.httpserver.maxConnections", String.valueOf(MAX_CONNECTIONS));
        System.setProperty("sun.net.httpserver.maxReqTime", String.valueOf(TIME_LIMIT_SECONDS));
        System.setProperty("sun.net.httpserver.maxRspTime", String.valueOf(TIME_LIMIT_SECONDS));
        this.store = store;
        this.gateway = gateway;
        server = HttpServer.create(address, 0);
        HttpContext context = server.createContext("/", this::answer);
        if (password != null) {
            context.setAuthenticator(new BasicAuthenticator("millrace", UTF_8) {
                @Override
                public boolean checkCredentials(String user, String given) {
                    return MessageDigest.isEqual(given.getBytes(UTF_8), password.getBytes(UTF_8));
                }
            });
        }
        server.createContext("/healthz", exchange -> probe(exchange, false));
        server.createContext("/readyz", exchange -> probe(exchange, true));
        server.setExecutor(threads);
        server.start();
    }

    public int port() {
        return server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdown();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (!PATH.equals(exchange.getRequestURI().getPath())) {
                send(exchange, 404, "The metrics are at " + PATH + ".\n");
            } else if (!exchange.getRequestMethod().equals("GET")) {
                exchange.getResponseHeaders().set("Allow", "GET");
                exchange.sendResponseHeaders(405, -1);
            } else {
                sendMetrics(exchange);
            }
        }
    }

    /** Healthy means that a restart would not help, and ready that writes can succeed. Anyone may ask, so it names nothing. */
    private void probe(HttpExchange exchange, boolean forWrites) throws IOException {
        try (exchange) {
            String problem;
            try {
                Optional.ofNullable(gateway).ifPresent(Gateway::metrics);
                problem = !forWrites
                        ? ""
                        : store.freeBytes() == 0
                                ? "The store is full."
                                : store.cluster().map(ClusterStatus::inTouch).orElse(true)
                                        ? ""
                                        : "Not in touch with a majority.";
            } catch (RuntimeException e) {
                problem = "The gateway or its store does not answer.";
            }
            send(exchange, problem.isEmpty() ? 200 : 503, (problem.isEmpty() ? "OK" : problem) + "\n");
        }
    }

    private void sendMetrics(HttpExchange exchange) throws IOException {
        try {
            send(exchange, 200, Metrics.of(StoreSnapshot.of(store), gateway == null ? null : gateway.metrics()));
        } catch (RuntimeException e) {
            send(exchange, 500, Failure.describe(e) + "\n");
        }
    }

    private static void send(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = text.getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }
}
