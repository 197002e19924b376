package dev.millrace.cli.internal.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.PasswordFile;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.File;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;

/** How to reach Redis and log in. No message quotes the address, in case it has a password. */
final class RedisOptions {
    private static final int TIMEOUT_MILLIS = 60_000;
    // java.net.URI takes no host with an underscore, which Compose's containers have.
    private static final Pattern ADDRESS = Pattern.compile("redis(?<tls>s)?://(?:(?<user>[^:@/]+)@)?"
            + "(?<host>[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(?<port>\\d{1,5}))?(?:/(?<database>\\d{1,9})?)?");

    @Option(
            names = "--password-file",
            paramLabel = "FILE",
            description = "Redis's password is its first line. Default: $MILLRACE_REDIS_PASSWORD.")
    private @Nullable Path passwordFile;

    @Option(names = "--tls-ca", paramLabel = "FILE", description = "Trust these authorities, in PEM, and no others.")
    private @Nullable File authorities;

    @Option(names = "--tls-cert", paramLabel = "FILE", description = "A client certificate, in PEM.")
    private @Nullable File certificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "Its key, in PEM and PKCS #8.")
    private @Nullable File key;

    RedisSide connect(String address, Console console) throws IOException {
        Matcher parts = ADDRESS.matcher(address);
        if (!parts.matches()) {
            throw new Failure(
                    "Write the address as redis://[USER@]HOST[:PORT][/DATABASE], or rediss:// for TLS. Give a password with --password-file or MILLRACE_REDIS_PASSWORD, since every user can see a command line.");
        }
        String user = parts.group("user");
        DefaultJedisClientConfig.Builder config = DefaultJedisClientConfig.builder()
                .resp2()
                .timeoutMillis(TIMEOUT_MILLIS)
                .user(user == null ? null : URLDecoder.decode(user.replace("+", "%2B"), UTF_8))
                .password(
                        passwordFile == null
                                ? console.variable("MILLRACE_REDIS_PASSWORD").orElse(null)
                                : PasswordFile.read(passwordFile))
                .database(Integer.parseInt(Objects.requireNonNullElse(parts.group("database"), "0")));
        if (parts.group("tls") != null) {
            addTls(config);
        } else if (authorities != null || certificate != null || key != null) {
            throw new Failure("The --tls options need an address that starts with rediss://.");
        }
        int port = Integer.parseInt(Objects.requireNonNullElse(parts.group("port"), "6379"));
        return new RedisSide(new HostAndPort(parts.group("host"), port), config.build());
    }

    @SuppressWarnings("deprecation") // Its successor, SslOptions, reads no PEM.
    private void addTls(DefaultJedisClientConfig.Builder config) {
        if ((certificate == null) != (key == null)) {
            throw new Failure("Give --tls-cert and --tls-key together.");
        }
        SSLParameters checkingTheHost = new SSLParameters();
        checkingTheHost.setEndpointIdentificationAlgorithm("HTTPS");
        try {
            JdkSslContext tls = (JdkSslContext) SslContextBuilder.forClient()
                    .sslProvider(SslProvider.JDK)
                    .trustManager(authorities)
                    .keyManager(certificate, key)
                    .build();
            config.ssl(true).sslSocketFactory(tls.context().getSocketFactory()).sslParameters(checkingTheHost);
        } catch (SSLException | IllegalArgumentException e) {
            throw new Failure(
                    "Cannot set up TLS (%s). Give certificates in PEM, and a key in PKCS #8 with no password."
                            .formatted(e.getMessage()),
                    e);
        }
    }
}
