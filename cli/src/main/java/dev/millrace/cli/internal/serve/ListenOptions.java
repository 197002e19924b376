package dev.millrace.cli.internal.serve;

import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.PasswordFile;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** Where the server listens, who may connect, and its limits. */
final class ListenOptions {
    private static final GatewayOptions DEFAULTS = GatewayOptions.defaults();

    @Option(names = "--port", paramLabel = "N", description = "serve's default is 6379. 0 picks a free one.")
    private @Nullable Integer port;

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            description =
                    "Default: 127.0.0.1. Any but a loopback address needs a password, --users or --tls-client-ca.")
    private @Nullable String host;

    @Option(
            names = "--password-file",
            paramLabel = "FILE",
            description = "The password is its first line. Default: $MILLRACE_PASSWORD.")
    private @Nullable Path passwordFile;

    @Option(
            names = "--users",
            paramLabel = "FILE",
            description = "Users in Redis's ACL syntax, in place of a password.")
    private @Nullable Path users;

    @Option(
            names = "--unix-socket",
            paramLabel = "PATH",
            description = "Listen there, and on no port unless --port, --bind or TLS is given.")
    private @Nullable Path unixSocket;

    @Option(names = "--tls-cert", paramLabel = "FILE", description = "Speak TLS, with these certificates in PEM.")
    private @Nullable Path certificates;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "Their private key, in PEM.")
    private @Nullable Path key;

    @Option(
            names = "--tls-client-ca",
            paramLabel = "FILE",
            description = "Let in only clients with a certificate that these have signed.")
    private @Nullable Path authorities;

    @Option(names = "--max-connections", paramLabel = "N", description = "Default: 10000.")
    private int maxConnections = DEFAULTS.maxConnections();

    @Option(
            names = "--max-argument-bytes",
            paramLabel = "SIZE",
            converter = Size.class,
            description = "Default: 16MiB.")
    private int maxArgumentBytes = DEFAULTS.maxArgumentBytes();

    @Option(names = "--max-request-bytes", paramLabel = "SIZE", converter = Size.class, description = "Default: 64MiB.")
    private int maxRequestBytes = DEFAULTS.maxRequestBytes();

    @Option(names = "--max-reply-bytes", paramLabel = "SIZE", converter = Size.class, description = "Default: 64MiB.")
    private int maxReplyBytes = DEFAULTS.maxReplyBytes();

    @Option(
            names = "--spin-micros",
            paramLabel = "N",
            description = "How long to poll after a request before sleeping. Default: 50.")
    private int spinMicros = (int) TimeUnit.NANOSECONDS.toMicros(DEFAULTS.spin().toNanos());

    static final class Size implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            return Failure.converting(Units::parseIntSize, text);
        }
    }

    GatewayOptions resolve(Console console) throws IOException {
        GatewayOptions options = DEFAULTS.withMaxConnections(maxConnections)
                .withMaxArgumentBytes(maxArgumentBytes)
                .withMaxRequestBytes(maxRequestBytes)
                .withMaxReplyBytes(maxReplyBytes)
                .withSpin(Duration.of(spinMicros, ChronoUnit.MICROS));
        if ((certificates == null) != (key == null) || (authorities != null && key == null)) {
            throw new Failure("TLS needs both --tls-cert and --tls-key.");
        }
        options = certificates == null || key == null
                ? options
                : options.withTls(new GatewayOptions.Tls(certificates, key, authorities));
        options = host == null ? options : options.withHost(host);
        options = port == null ? options : options.withPort(port);
        options = unixSocket == null ? options : options.withUnixSocket(unixSocket);
        Optional<String> password = password(console);
        // The gateway checks these too, but only once the store exists.
        if (users != null && password.isPresent()) {
            throw new Failure(
                    "--users cannot go with a password. Unset MILLRACE_PASSWORD, leave --password-file out, and add a user for /metrics.");
        }
        if (!address().isLoopbackAddress() && password.isEmpty() && users == null && authorities == null) {
            throw new Failure("Listening on %s needs a password. Pass --password-file FILE, or set MILLRACE_PASSWORD."
                    .formatted(host));
        }
        return users != null
                ? options.withUsersFile(users)
                : password.map(options::withPassword).orElse(options);
    }

    private Optional<String> password(Console console) throws IOException {
        return passwordFile == null
                ? console.variable("MILLRACE_PASSWORD")
                : Optional.of(PasswordFile.read(passwordFile));
    }

    InetAddress address() {
        try {
            return InetAddress.getByName(host == null ? DEFAULTS.host() : host);
        } catch (UnknownHostException e) {
            throw new Failure("'%s' is not a known address. Give --bind one of this machine's.".formatted(host), e);
        }
    }
}
