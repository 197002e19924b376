package dev.millrace.gateway.internal.server;

import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.access.Users;
import dev.millrace.gateway.internal.command.CommandTable;
import dev.millrace.gateway.internal.dispatch.Log;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** The certificates and the users, read again when their files change. One that cannot be read leaves the last good one in use. */
final class Credentials {
    private final GatewayOptions options;
    private volatile @Nullable SslContext tls;
    private List<Object> tlsStamp;
    private List<Object> usersStamp;

    Credentials(GatewayOptions options) {
        this.options = options;
        this.tlsStamp = tlsStamp();
        this.usersStamp = stampOf(options.usersFile().stream());
        this.tls = options.tls().map(Credentials::load).orElse(null);
    }

    @Nullable
    SslContext tls() {
        return tls;
    }

    private static SslContext load(GatewayOptions.Tls files) {
        try {
            SslContextBuilder builder = SslContextBuilder.forServer(
                            files.certificates().toFile(), files.key().toFile())
                    .sslProvider(SslProvider.JDK);
            Path authorities = files.clientAuthorities();
            return (authorities == null
                            ? builder
                            : builder.trustManager(authorities.toFile()).clientAuth(ClientAuth.REQUIRE))
                    .build();

        } catch (SSLException | IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "Cannot set up TLS (%s). Give certificates in PEM, and a key in PKCS #8 with no password."
                            .formatted(e.getMessage()),
                    e);
        }
    }

    private List<Object> tlsStamp() {
        return stampOf(options.tls().stream()
                .flatMap(files -> Stream.of(files.certificates(), files.key(), files.clientAuthorities()))
                .filter(Objects::nonNull));
    }

    private static List<Object> stampOf(Stream<Path> files) {
        return files.map(Path::toFile)
                .<Object>map(file -> List.of(file.lastModified(), file.length()))
                .toList();
    }

    /** On one thread, which may wait for the disk. */
    void reloadIfChanged(Consumer<Users> newUsers) {
        try {
            List<Object> before = tlsStamp;
            tlsStamp = tlsStamp();
            if (!tlsStamp.equals(before)) {
                tls = load(options.tls().orElseThrow());
                Log.info("New connections get the new certificates.");
            }
            before = usersStamp;
            usersStamp = stampOf(options.usersFile().stream());
            if (!usersStamp.equals(before)) {
                InetSocketAddress unused = ListenAddress.of(options);
                newUsers.accept(Users.of(options, CommandTable.COMMANDS));
                Log.info("The users have been read again.");
            }
        } catch (RuntimeException e) {
            Log.warn("A file has changed, but what it held before stays in use. " + e.getMessage(), null);
        }
    }
}
