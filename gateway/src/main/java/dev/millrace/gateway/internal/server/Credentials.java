package dev.millrace.gateway.internal.server;

import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.access.Users;
import dev.millrace.gateway.internal.command.CommandTable;
import dev.millrace.gateway.internal.dispatch.Log;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The certificates and the users, read again when their files change. A file that is refused lets nobody stay whom it no longer names. */
final class Credentials {
    private static final long INTERVAL_MILLIS = 500;

    private final GatewayOptions options;
    private volatile Users users;
    private volatile @Nullable JdkSslContext tls;
    private Pem.@Nullable Identity identity;
    private List<X509Certificate> authorities = List.of();
    private List<Object> inTls = List.of();
    private List<Object> stampSeen;
    private List<Object> stampUsed;
    private List<String> faults = List.of();

    /** Throws {@link IllegalArgumentException} for a file that cannot be used. */
    Credentials(GatewayOptions options) {
        this.options = options;
        stampSeen = stampUsed = stamp();
        users = Users.of(options, CommandTable.COMMANDS);
        options.tls().flatMap(this::readTls).ifPresent(fault -> {
            throw new IllegalArgumentException(fault);
        });
    }

    Users users() {
        return users;
    }

    @Nullable
    JdkSslContext tls() {
        return tls;
    }

    /** {@code onChange} is told whether some clients' certificates may no longer be trusted. */
    void watch(ScheduledExecutorService thread, Consumer<Boolean> onChange) {
        if (!stampUsed.isEmpty()) {
            Future<?> unused = thread.scheduleWithFixedDelay(
                    () -> reloadIfChanged(onChange), INTERVAL_MILLIS, INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void reloadIfChanged(Consumer<Boolean> onChange) {
        List<Object> before = stampSeen;
        stampSeen = stamp();
        // Files that are being written are left to settle. One that failed is tried again, as the cause may lie
        // elsewhere.
        if (!stampSeen.equals(before) || (stampSeen.equals(stampUsed) && faults.isEmpty())) {
            return;
        }
        List<X509Certificate> trusted = authorities;
        List<String> found = Stream.of(
                        options.usersFile().flatMap(this::readUsers),
                        options.tls().flatMap(this::readTls))
                .flatMap(Optional::stream)
                .toList();
        onChange.accept(!authorities.containsAll(trusted));
        if (found.isEmpty()) {
            Log.info("The files of users and of TLS have been read again.");
        } else if (!found.equals(faults) || !stampSeen.equals(stampUsed)) {
            found.forEach(fault -> Log.warn(fault, null));
        }
        faults = found;
        stampUsed = stampSeen;
    }

    private Optional<String> readUsers(Path file) {
        try {
            InetSocketAddress unused = ListenAddress.of(options);
            users = Users.of(options, CommandTable.COMMANDS);
            return Optional.empty();
        } catch (RuntimeException e) {
            users = users.unchangedIn(file);
            return Optional.of(
                    "Until the file of users is mended, only those whose line is unchanged stay in. " + e.getMessage());
        }
    }

    /** After a fault the server keeps its last good identity, but authorities that cannot be read vouch for nobody. */
    private Optional<String> readTls(GatewayOptions.Tls files) {
        Path signers = files.clientAuthorities();
        try {
            try {
                authorities = List.of();
                authorities = signers == null ? List.of() : Pem.certificates(signers);
                identity = Pem.identity(files.certificates(), files.key());
            } finally {
                if (identity != null && !List.of(identity, authorities).equals(inTls)) {
                    tls = (JdkSslContext) SslContextBuilder.forServer(identity.key(), identity.chain())
                            .sslProvider(SslProvider.JDK)
                            .trustManager(authorities)
                            .clientAuth(signers == null ? ClientAuth.NONE : ClientAuth.REQUIRE)
                            .build();
                    inTls = List.of(identity, authorities);
                }
            }
            return Optional.empty();
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
            return Optional.of(
                    "Cannot use the files of TLS: %s. Give certificates and their key in PEM, with no password."
                            .formatted(e.getMessage()));
        }
    }

    private List<Object> stamp() {
        Stream<Path> ofTls = options.tls().stream()
                .flatMap(files -> Stream.of(files.certificates(), files.key(), files.clientAuthorities()));
        return Stream.concat(options.usersFile().stream(), ofTls.filter(Objects::nonNull))
                .map(Credentials::stampOf)
                .toList();
    }

    /** The change time, since a copy can keep the size and the time of modification. */
    private static Object stampOf(Path file) {
        try {
            return Files.readAttributes(file, "unix:ino,ctime,size");
        } catch (IOException missing) {
            return "missing";
        }
    }
}
