package dev.millrace.gateway.internal.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.StreamStore;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.access.LocalUsers;
import dev.millrace.gateway.internal.access.User;
import dev.millrace.gateway.internal.access.Users;
import dev.millrace.gateway.internal.dispatch.Logins;
import dev.millrace.gateway.internal.dispatch.Statistics;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Applies a gateway's users and TLS to an HTTP server that shows its store's metrics. It follows changes to their files. Thread-safe. */
public final class HttpAccess implements AutoCloseable {
    private final GatewayOptions options;
    private final Credentials credentials;
    private final LocalUsers localUsers;
    private final Logins logins;
    private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();

    /** Throws {@link IllegalArgumentException} for options that {@code Gateway.start} would refuse. */
    public HttpAccess(StreamStore store, GatewayOptions options) {
        InetSocketAddress unused = ListenAddress.of(options);
        this.options = options;
        credentials = new Credentials(options);
        localUsers = new LocalUsers(store.directory());
        logins = new Logins(credentials.users(), new Statistics());
        credentials.watch(watcher, trustShrank -> {});
    }

    /** Empty without TLS. It is another object once the files have changed. */
    public Optional<SSLContext> tls() {
        return Optional.ofNullable(credentials.tls()).map(JdkSslContext::context);
    }

    /** Whether the server must ask clients for a certificate. */
    public boolean needsCertificate() {
        return options.tls().map(GatewayOptions.Tls::clientAuthorities).isPresent();
    }

    /**
     * Whether this is a user who may run INFO and read every key. A lone password goes with any name. After a failure, the next login
     * waits for up to a second.
     *
     * @param session null without TLS
     * @param name null for a request that has no login
     */
    public boolean admits(
            InetSocketAddress remote,
            InetSocketAddress local,
            @Nullable SSLSession session,
            @Nullable String name,
            String password) {

        if (needsCertificate() && !hasCertificate(session)) {
            return false;
        }
        Users users = credentials.users();
        boolean isTrusted = needsCertificate()
                || (users.hasOpenDoor() && localUsers.objectionTo(localUsers.peerOf(remote, local)) == null);
        User user = name != null
                ? logIn(
                        NetUtil.toSocketAddressString(remote),
                        options.usersFile().isPresent() ? name : User.DEFAULT,
                        password,
                        isTrusted)
                : isTrusted ? users.forNewClient() : null;
        return user != null && user.maySeeMetrics();
    }

    private synchronized @Nullable User logIn(String address, String name, String password, boolean isTrusted) {
        String asBytes = new String(name.getBytes(UTF_8), ISO_8859_1);
        logins.replace(credentials.users());
        while (logins.nsUntilTurn(address, asBytes) > 0) {
            LockSupport.parkNanos(logins.nsUntilTurn(address, asBytes));
        }
        return logins.logIn(address, asBytes, password.getBytes(UTF_8), isTrusted);
    }

    private static boolean hasCertificate(@Nullable SSLSession session) {
        try {
            return session != null && session.getPeerCertificates().length > 0;
        } catch (SSLPeerUnverifiedException none) {
            return false;
        }
    }

    @Override
    public void close() {
        watcher.shutdownNow();
    }
}
