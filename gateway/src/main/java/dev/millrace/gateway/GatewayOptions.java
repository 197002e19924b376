package dev.millrace.gateway;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where a gateway listens and what it allows. Immutable: each {@code with} method returns a copy. */
public final class GatewayOptions {
    /**
     * The files of TLS, in PEM. They are read again when they change.
     *
     * @param certificates the server's, followed by any intermediate ones
     * @param key its private key, in PKCS #8 and not encrypted
     * @param clientAuthorities if not null, each client must show a certificate that one of these has signed
     */
    public record Tls(Path certificates, Path key, @Nullable Path clientAuthorities) {}

    private static final GatewayOptions DEFAULTS = new GatewayOptions();
    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;

    // Set only on a fresh copy, before it is returned.
    private String host = "127.0.0.1";
    private int port = 6379;
    private @Nullable String password;
    private @Nullable Path usersFile;
    private @Nullable Path unixSocket;
    private @Nullable Tls tls;
    private int maxConnections = 10_000;
    private int maxArguments = MIB;
    private int maxArgumentBytes = 16 * MIB;
    private int maxRequestBytes = 64 * MIB;
    private int maxReplyBytes = 64 * MIB;
    private long maxBufferedBytes = Runtime.getRuntime().maxMemory() / 4;
    private boolean replyAfterSync;
    private Duration spin = Duration.ofNanos(50_000);

    private GatewayOptions() {}

    /** Port 6379 of 127.0.0.1, with no password. */
    public static GatewayOptions defaults() {
        return DEFAULTS;
    }

    /** Listens on this name or address. Any but a loopback address needs a password, users who all have one, or client certificates. */
    public GatewayOptions withHost(String host) {
        return with(copy -> copy.host = host);
    }

    /** Listens on this port; 0 picks a free one. */
    public GatewayOptions withPort(int port) {
        return with(copy -> copy.port = (int) between("The port", port, 0, 65_535));
    }

    /** Makes clients authenticate, as the user {@code default}. */
    public GatewayOptions withPassword(String password) {
        between("The password's length", password.length(), 1, 4 * KIB);
        return with(copy -> copy.password = password);
    }

    /** Takes users from a file in Redis's ACL syntax, in place of a password. It is read again when it changes. */
    public GatewayOptions withUsersFile(Path file) {
        return with(copy -> copy.usersFile = file);
    }

    /** Also listens on a Unix socket, without TLS. Whoever can write to the socket can connect. */
    public GatewayOptions withUnixSocket(Path socket) {
        return with(copy -> copy.unixSocket = socket);
    }

    /** Speaks only TLS on its port. */
    public GatewayOptions withTls(Tls files) {
        return with(copy -> copy.tls = files);
    }

    /** Refuses connections beyond this many. */
    public GatewayOptions withMaxConnections(int count) {
        return with(copy -> copy.maxConnections = (int) between("maxConnections", count, 1, Integer.MAX_VALUE));
    }

    /** Refuses a command of more words than this. */
    public GatewayOptions withMaxArguments(int count) {
        return with(copy -> copy.maxArguments = (int) between("maxArguments", count, 16, 64 * MIB));
    }

    /** Refuses a longer argument. */
    public GatewayOptions withMaxArgumentBytes(int bytes) {
        return with(copy -> copy.maxArgumentBytes = (int) between("maxArgumentBytes", bytes, KIB, 512 * MIB));
    }

    /** Refuses a larger command, transaction, or backlog behind a blocked read. Each argument counts 24 bytes extra. */
    public GatewayOptions withMaxRequestBytes(int bytes) {
        return with(copy -> copy.maxRequestBytes = (int) between("maxRequestBytes", bytes, KIB, 512 * MIB));
    }

    /** Bounds one reply, and the replies that a client has left unread. */
    public GatewayOptions withMaxReplyBytes(int bytes) {
        return with(copy -> copy.maxReplyBytes = (int) between("maxReplyBytes", bytes, 64 * KIB, 512 * MIB));
    }

    /** Drops the client that holds the most whenever all clients' requests and replies together exceed this. */
    public GatewayOptions withMaxBufferedBytes(long bytes) {
        return with(copy -> copy.maxBufferedBytes = between("maxBufferedBytes", bytes, MIB, Long.MAX_VALUE));
    }

    /** Answers a write only once it would survive a power loss. All the writes that are waiting share one sync. */
    public GatewayOptions withReplyAfterSync(boolean afterSync) {
        return with(copy -> copy.replyAfterSync = afterSync);
    }

    /** Polls the sockets for this long after a request, up to a second, before sleeping. Zero saves the CPU time. */
    public GatewayOptions withSpin(Duration spin) {
        if (spin.isNegative() || spin.compareTo(Duration.ofSeconds(1)) > 0) {
            throw new IllegalArgumentException("The spin is %s. Give from zero to a second.".formatted(spin));
        }
        return with(copy -> copy.spin = spin);
    }

    /** The name or address to listen on. */
    public String host() {
        return host;
    }

    /** The port to listen on. */
    public int port() {
        return port;
    }

    /** The password, if clients need one. */
    public Optional<String> password() {
        return Optional.ofNullable(password);
    }

    /** The file of users, if there is one. */
    public Optional<Path> usersFile() {
        return Optional.ofNullable(usersFile);
    }

    /** The Unix socket, if there is one. */
    public Optional<Path> unixSocket() {
        return Optional.ofNullable(unixSocket);
    }

    /** The files of TLS, if it is on. */
    public Optional<Tls> tls() {
        return Optional.ofNullable(tls);
    }

    /** 10,000 by default. */
    public int maxConnections() {
        return maxConnections;
    }

    /** 1,048,576 by default. */
    public int maxArguments() {
        return maxArguments;
    }

    /** 16 MiB by default. */
    public int maxArgumentBytes() {
        return maxArgumentBytes;
    }

    /** 64 MiB by default. */
    public int maxRequestBytes() {
        return maxRequestBytes;
    }

    /** 64 MiB by default. */
    public int maxReplyBytes() {
        return maxReplyBytes;
    }

    /** A quarter of the JVM's largest heap by default. */
    public long maxBufferedBytes() {
        return maxBufferedBytes;
    }

    /** False by default. */
    public boolean replyAfterSync() {
        return replyAfterSync;
    }

    /** 50 microseconds by default. */
    public Duration spin() {
        return spin;
    }

    private static long between(String what, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    "%s is %d. Give a value from %d to %d.".formatted(what, value, least, most));
        }
        return value;
    }

    private GatewayOptions with(Consumer<GatewayOptions> change) {
        GatewayOptions copy = new GatewayOptions();
        copy.host = host;
        copy.port = port;
        copy.password = password;
        copy.usersFile = usersFile;
        copy.unixSocket = unixSocket;
        copy.tls = tls;
        copy.maxConnections = maxConnections;
        copy.maxArguments = maxArguments;
        copy.maxArgumentBytes = maxArgumentBytes;
        copy.maxRequestBytes = maxRequestBytes;
        copy.maxReplyBytes = maxReplyBytes;
        copy.maxBufferedBytes = maxBufferedBytes;
        copy.replyAfterSync = replyAfterSync;
        copy.spin = spin;
        change.accept(copy);
        return copy;
    }
}
