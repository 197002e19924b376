package dev.millrace.cli.internal.migrate;

import dev.millrace.Name;
import dev.millrace.cli.internal.shell.Failure;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.exceptions.JedisException;

/** A Redis server, through Jedis. */
final class RedisSide implements Side {
    private static final int TIMEOUT_MILLIS = 60_000;

    private final String description;
    private final Jedis redis;

    /** {@code password} is for an address that has none. No message has either. */
    RedisSide(String address, Optional<String> password) {
        URI uri = parse(address);
        description = "Redis at " + uri.getHost() + ":" + (uri.getPort() < 0 ? Protocol.DEFAULT_PORT : uri.getPort());
        List<String> login = uri.getUserInfo() == null
                ? List.of("")
                : List.of(uri.getUserInfo().split(":", 2));
        redis = call(() -> new Jedis(
                new HostAndPort(uri.getHost(), uri.getPort() < 0 ? Protocol.DEFAULT_PORT : uri.getPort()),
                DefaultJedisClientConfig.builder()
                        .protocol(RedisProtocol.RESP2)
                        .timeoutMillis(TIMEOUT_MILLIS)
                        .sslOptions(
                                uri.getScheme().equals("rediss")
                                        ? SslOptions.builder().build()
                                        : null)
                        .user(login.get(0).isEmpty() ? null : login.get(0))
                        .password(login.size() > 1 ? login.get(1) : password.orElse(null))
                        .database(
                                uri.getPath().length() > 1
                                        ? Integer.parseInt(uri.getPath().substring(1))
                                        : 0)
                        .build()));
    }

    private static URI parse(String address) {
        try {
            URI uri = new URI(address);
            if (uri.getHost() != null
                    && String.valueOf(uri.getScheme()).matches("rediss?")
                    && uri.getPath().matches("(/[0-9]{0,9})?")) {
                return uri;
            }
        } catch (URISyntaxException quotesThePassword) {
            // The message below does not.
        }
        throw new Failure("Write the address as redis://[USER@]HOST[:PORT][/DATABASE], or rediss:// for TLS.");
    }

    private <T> T call(Supplier<T> work) {
        try {
            return work.get();
        } catch (JedisException e) {
            throw new Failure(
                    "Cannot use %s (%s). Check the address and the password, and run this again: it goes on where it was."
                            .formatted(description, e.getMessage()),
                    e);
        }
    }

    @Override
    public List<Answer> runAll(List<List<Object>> commands) {
        List<Object> replies = call(() -> {
            for (List<Object> command : commands) {
                redis.getConnection()
                        .sendCommand(
                                () -> Side.bytesOf(command.get(0)),
                                command.stream().skip(1).map(Side::bytesOf).toArray(byte[][]::new));
            }
            return redis.getConnection().getMany(commands.size());
        });
        return IntStream.range(0, commands.size())
                .mapToObj(index -> answerOf(replies.get(index), commands.get(index)))
                .toList();
    }

    private Answer answerOf(@Nullable Object reply, List<Object> command) {
        if (reply instanceof JedisException error) {
            throw Side.refusal(description, command, String.valueOf(error.getMessage()));
        }
        return new Answer(
                reply instanceof byte[] bytes
                        ? Name.of(bytes)
                        : reply instanceof List<?> items
                                ? items.stream()
                                        .map(item -> answerOf(item, command))
                                        .toList()
                                : reply);
    }

    @Override
    public void close() {
        redis.close();
    }
}
