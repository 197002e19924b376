package dev.millrace.cli.internal.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import dev.millrace.ClusterStatus;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.ErrorLog;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.snapshot.StoreSnapshot;
import dev.millrace.gateway.Gateway;
import dev.millrace.gateway.internal.server.HttpAccess;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** Answers {@code GET /metrics}, {@code /healthz} and {@code /readyz}. The first is only for the gateway's users, by HTTP Basic authentication. */
public final class MetricsServer implements AutoCloseable {
    private static final String PATH = "/metrics";
    private static final int MAX_CONNECTIONS = 16;
    private static final int TIME_LIMIT_SECONDS = 10;

    private final StreamStore store;
    private final @Nullable Gateway gateway;
    private final HttpAccess access;
    private final InetSocketAddress address;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ScheduledExecutorService renewer = Executors.newSingleThreadScheduledExecutor();
    private HttpServer server;
    private Optional<SSLContext> tls;

    public MetricsServer(StreamStore store, @Nullable Gateway gateway, InetSocketAddress wanted, HttpAccess access)
            throws IOException {
        // The JDK's server takes its limits only from system properties.
        System.setProperty("jdk.httpserver.maxConnections", String.valueOf(MAX_CONNECTIONS));
        System.setProperty("sun.net.httpserver.maxReqTime", String.valueOf(TIME_LIMIT_SECONDS));
        System.setProperty("sun.net.httpserver.maxRspTime", String.valueOf(TIME_LIMIT_SECONDS));
        this.store = store;
        this.gateway = gateway;
        this.access = access;
        tls = access.tls();
        server = listen(wanted, tls);
        address = server.getAddress();
        Future<?> unused = renewer.scheduleWithFixedDelay(this::renewTls, 1, 1, TimeUnit.SECONDS);
    }

    private HttpServer listen(InetSocketAddress at, Optional<SSLContext> context) throws IOException {
        HttpServer started = context.isEmpty() ? HttpServer.create(at, 0) : HttpsServer.create(at, 0);
        if (started instanceof HttpsServer secure) {
            secure.setHttpsConfigurator(new HttpsConfigurator(context.orElseThrow()) {
                @Override
                public void configure(HttpsParameters parameters) {
                    // Not "need", since the probes have no certificate.
                    SSLParameters asking = getSSLContext().getDefaultSSLParameters();
                    asking.setWantClientAuth(access.needsCertificate());
                    parameters.setSSLParameters(asking);
                }
            });
        }
        started.createContext("/", this::answer);
        started.createContext("/healthz", exchange -> probe(exchange, false));
        started.createContext("/readyz", exchange -> probe(exchange, true));
        started.setExecutor(threads);
        started.start();
        return started;
    }

    /** The JDK's server cannot change its certificates while it runs. */
    private synchronized void renewTls() {
        Optional<SSLContext> newer = access.tls();
        if (!newer.equals(tls) && !renewer.isShutdown()) {
            server.stop(0);
            try {
                server = listen(address, newer);
                tls = newer;
            } catch (IOException e) {
                ErrorLog.logger().warn("Cannot serve metrics with the new certificates, and will try again.", e);
            }
        }
    }

    public int port() {
        return address.getPort();
    }

    @Override
    public synchronized void close() {
        renewer.shutdown();
        server.stop(0);
        threads.shutdown();
    }

    private boolean admits(HttpExchange exchange) {
        String header = Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst("Authorization"), "");
        String[] login;
        try {
            login = new String(Base64.getDecoder().decode(header.replaceFirst("(?i)^Basic +", "")), UTF_8)
                    .split(":", 2);
        } catch (IllegalArgumentException notBasic) {
            return false;
        }
        return access.admits(
                exchange.getRemoteAddress(),
                exchange.getLocalAddress(),
                exchange instanceof HttpsExchange secure ? secure.getSSLSession() : null,
                login.length == 2 ? login[0] : null,
                login[login.length - 1]);
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (!admits(exchange)) {
                exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"millrace\", charset=\"UTF-8\"");
                send(
                        exchange,
                        401,
                        "Log in as a user of the gateway who may run INFO and read every key. With no password, connect as a user who may open the store.\n");
            } else if (!PATH.equals(exchange.getRequestURI().getPath())) {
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
                // It throws once the store has closed, as it does when its directory is removed.
                boolean full = store.freeBytes() == 0;
                problem = !forWrites
                        ? ""
                        : full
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
