package dev.millrace.gateway;

import static dev.millrace.internal.settings.Check.atLeast;
import static dev.millrace.internal.settings.Check.between;

import dev.millrace.internal.settings.Option;
import dev.millrace.internal.settings.Options;
import dev.millrace.internal.settings.Schema;
import dev.millrace.internal.text.Checks;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a gateway listens and what it allows. Immutable: each {@code with} method returns a copy. */
public final class GatewayOptions extends Options<GatewayOptions> {
    /**
     * The files of TLS, in PEM. They are read again when they change.
     *
     * @param certificates the server's, followed by any intermediate ones
     * @param key its private key, not encrypted
     * @param clientAuthorities if not null, each client must show a certificate that one of these has signed
     */
    public record Tls(Path certificates, Path key, @Nullable Path clientAuthorities) {}

    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;
    private static final Schema<GatewayOptions> SCHEMA = new Schema<>(GatewayOptions::new);

    private static final Option<Optional<String>> HOST = SCHEMA.optional("host");
    private static final Option<Optional<Integer>> PORT = SCHEMA.optional("port", between(0, 65_535));
    private static final Option<Optional<String>> PASSWORD =
            SCHEMA.optional("password", GatewayOptions::usablePassword).secret();
    private static final Option<Optional<Path>> USERS_FILE = SCHEMA.optional("usersFile");
    private static final Option<Optional<Path>> UNIX_SOCKET = SCHEMA.optional("unixSocket");
    private static final Option<Optional<Tls>> TLS = SCHEMA.optional("tls");
    private static final Option<Integer> MAX_CONNECTIONS =
            SCHEMA.declare("maxConnections", 10_000, between(1, Integer.MAX_VALUE));
    private static final Option<Integer> MAX_ARGUMENTS = SCHEMA.declare("maxArguments", MIB, between(16, 64 * MIB));
    private static final Option<Integer> MAX_ARGUMENT_BYTES =
            SCHEMA.declare("maxArgumentBytes", 16 * MIB, between(KIB, 512 * MIB));
    private static final Option<Integer> MAX_REQUEST_BYTES =
            SCHEMA.declare("maxRequestBytes", 64 * MIB, between(KIB, 512 * MIB));
    private static final Option<Integer> MAX_REPLY_BYTES =
            SCHEMA.declare("maxReplyBytes", 64 * MIB, between(64 * KIB, 512 * MIB));
    private static final Option<Long> MAX_BUFFERED_BYTES =
            SCHEMA.declare("maxBufferedBytes", Runtime.getRuntime().maxMemory() / 4, atLeast(MIB));
    private static final Option<Boolean> REPLY_AFTER_SYNC = SCHEMA.declare("replyAfterSync", false);
    private static final Option<Duration> SPIN =
            SCHEMA.declare("spin", Duration.ofNanos(50_000), GatewayOptions::upToOneSecond);

    private static final GatewayOptions DEFAULTS = SCHEMA.defaults();

    private GatewayOptions(Object[] values) {
        super(SCHEMA, values);
    }

    /** Port 6379 of 127.0.0.1, with no password, for the users of this machine who could open the store. */
    public static GatewayOptions defaults() {
        return DEFAULTS;
    }

    /** Listens on this name or address. Any but a loopback address needs a password, users who all have one, or client certificates. */
    public GatewayOptions withHost(String host) {
        return with(HOST, Optional.of(host));
    }

    /** Listens on this port; 0 picks a free one. */
    public GatewayOptions withPort(int port) {
        return with(PORT, Optional.of(port));
    }

    /** Makes clients authenticate, as the user {@code default}. */
    public GatewayOptions withPassword(String password) {
        return with(PASSWORD, Optional.of(password));
    }

    /** Takes users from a file in Redis's ACL syntax, in place of a password. It is read again when it changes. */
    public GatewayOptions withUsersFile(Path file) {
        return with(USERS_FILE, Optional.ofNullable(file));
    }

    /** Listens on a Unix socket, without TLS. It then opens a port only if it is given a host, a port or TLS too. */
    public GatewayOptions withUnixSocket(Path socket) {
        return with(UNIX_SOCKET, Optional.ofNullable(socket));
    }

    /** Speaks only TLS on its port. */
    public GatewayOptions withTls(Tls files) {
        return with(TLS, Optional.ofNullable(files));
    }

    /** Refuses connections beyond this many. */
    public GatewayOptions withMaxConnections(int count) {
        return with(MAX_CONNECTIONS, count);
    }

    /** Refuses a command of more words than this. */
    public GatewayOptions withMaxArguments(int count) {
        return with(MAX_ARGUMENTS, count);
    }

    /** Refuses a longer argument. */
    public GatewayOptions withMaxArgumentBytes(int bytes) {
        return with(MAX_ARGUMENT_BYTES, bytes);
    }

    /** Refuses a larger command, transaction, or backlog behind a blocked read. Each argument counts 24 bytes extra. */
    public GatewayOptions withMaxRequestBytes(int bytes) {
        return with(MAX_REQUEST_BYTES, bytes);
    }

    /** Bounds one reply, and the replies that a client has left unread. */
    public GatewayOptions withMaxReplyBytes(int bytes) {
        return with(MAX_REPLY_BYTES, bytes);
    }

    /** Drops the client that holds the most whenever all clients' requests and replies together exceed this. */
    public GatewayOptions withMaxBufferedBytes(long bytes) {
        return with(MAX_BUFFERED_BYTES, bytes);
    }

    /** Answers a write only once it would survive a power loss. All the writes that are waiting share one sync. */
    public GatewayOptions withReplyAfterSync(boolean afterSync) {
        return with(REPLY_AFTER_SYNC, afterSync);
    }

    /** Polls the sockets for this long after a request, up to a second, before sleeping. Zero saves the CPU time. */
    public GatewayOptions withSpin(Duration spin) {
        return with(SPIN, spin);
    }

    /** The name or address to listen on. */
    public String host() {
        return get(HOST).orElse("127.0.0.1");
    }

    /** The port to listen on. */
    public int port() {
        return get(PORT).orElse(6379);
    }

    /** False if it has a Unix socket, and was given no host, port or TLS. */
    public boolean opensPort() {
        return unixSocket().isEmpty() || get(HOST).isPresent() || get(PORT).isPresent() || tls().isPresent();
    }

    /** The password, if clients need one. */
    public Optional<String> password() {
        return get(PASSWORD);
    }

    /** The file of users, if there is one. */
    public Optional<Path> usersFile() {
        return get(USERS_FILE);
    }

    /** The Unix socket, if there is one. */
    public Optional<Path> unixSocket() {
        return get(UNIX_SOCKET);
    }

    /** The files of TLS, if it is on. */
    public Optional<Tls> tls() {
        return get(TLS);
    }

    /** 10,000 by default. */
    public int maxConnections() {
        return get(MAX_CONNECTIONS);
    }

    /** 1,048,576 by default. */
    public int maxArguments() {
        return get(MAX_ARGUMENTS);
    }

    /** 16 MiB by default. */
    public int maxArgumentBytes() {
        return get(MAX_ARGUMENT_BYTES);
    }

    /** 64 MiB by default. */
    public int maxRequestBytes() {
        return get(MAX_REQUEST_BYTES);
    }

    /** 64 MiB by default. */
    public int maxReplyBytes() {
        return get(MAX_REPLY_BYTES);
    }

    /** A quarter of the JVM's largest heap by default. */
    public long maxBufferedBytes() {
        return get(MAX_BUFFERED_BYTES);
    }

    /** False by default. */
    public boolean replyAfterSync() {
        return get(REPLY_AFTER_SYNC);
    }

    /** 50 microseconds by default. */
    public Duration spin() {
        return get(SPIN);
    }

    private static String usablePassword(String name, String password) {
        Checks.between("The password's length", password.length(), 1, 4 * KIB);
        return password;
    }

    private static Duration upToOneSecond(String name, Duration spin) {
        if (spin.isNegative() || spin.compareTo(Duration.ofSeconds(1)) > 0) {
            throw new IllegalArgumentException("The spin is %s. Give from zero to a second.".formatted(spin));
        }
        return spin;
    }
}
