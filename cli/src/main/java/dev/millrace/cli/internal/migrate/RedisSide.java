package dev.millrace.cli.internal.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.cli.internal.shell.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.PushConsumerChain;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.util.RedisInputStream;

/** One connection to a Redis server, through Jedis. */
final class RedisSide implements Side, AutoCloseable {
    private final String description;
    private final Connection connection;
    private final Origin origin;
    private final boolean canRelease;
    private boolean isPaging;

    RedisSide(HostAndPort address, JedisClientConfig config) {
        description = "Redis at " + address;
        connection = call(() -> new Connection(address, config) {
            @Override
            protected Object protocolRead(RedisInputStream input, PushConsumerChain pushes) {
                return isPaging && input.peek(Protocol.ASTERISK_BYTE)
                        ? readPage(input, pushes)
                        : super.protocolRead(input, pushes);
            }
        });
        try {
            if (!run("HELLO", 2).get("mode").name().toString().equals("standalone")) {
                throw new Failure(
                        "%s is part of a Redis Cluster or is a Sentinel, so it has only some of the streams. Nothing was copied. Use a standalone server."
                                .formatted(description));
            }
            origin = new Origin(address + "/" + config.getDatabase(), runId() + "/" + config.getDatabase());
            canRelease = send(List.of(List.of("COMMAND", "INFO", "XNACK"))).get(0) instanceof List<?> found
                    && found.get(0) != null;
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** A server that will not say is never taken for one that was met before. */
    private String runId() {
        Object info = send(List.of(List.of("INFO", "server"))).get(0);
        return (info instanceof byte[] text ? new String(text, UTF_8) : "")
                .lines()
                .filter(line -> line.startsWith("run_id:"))
                .findFirst()
                .orElseGet(() -> UUID.randomUUID().toString());
    }

    /** Redis limits a reply only by its count, so entries past a page's bytes are dropped as they arrive. */
    private List<Answer> readPage(RedisInputStream input, PushConsumerChain pushes) {
        input.readByte();
        List<Answer> page = new ArrayList<>();
        long bytes = 0;
        for (int left = input.readIntCrLf(); left > 0; left--) {
            Object entry = Protocol.read(input, pushes);
            if (bytes < PAGE_BYTES) {
                page.add(answerOf(entry, List.of("XRANGE")));
                bytes += page.get(page.size() - 1).bytes();
            }
        }
        return page;
    }

    private <T> T call(Supplier<T> work) {
        try {
            return work.get();
        } catch (JedisException e) {
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            throw new Setback("Cannot use %s (%s).".formatted(description, cause.getMessage()), true);
        }
    }

    private List<Object> send(List<List<Object>> commands) {
        return call(() -> {
            for (List<Object> command : commands) {
                connection.sendCommand(
                        () -> Side.bytesOf(command.get(0)),
                        command.stream().skip(1).map(Side::bytesOf).toArray(byte[][]::new));
            }
            return connection.getMany(commands.size());
        });
    }

    @Override
    public List<Answer> runAll(List<List<Object>> commands) {
        List<Object> replies = send(commands);
        return IntStream.range(0, commands.size())
                .mapToObj(index -> answerOf(replies.get(index), commands.get(index)))
                .toList();
    }

    /** A plain pipeline would go on after a command that is refused for want of memory, and leave a hole. */
    @Override
    public List<Answer> change(List<List<Object>> commands) {
        List<List<Object>> transaction = new ArrayList<>(commands);
        transaction.add(0, List.of("MULTI"));
        transaction.add(List.of("EXEC"));
        return runAll(transaction).get(commands.size() + 1).items();
    }

    @Override
    public List<Answer> entriesAfter(Name key, StreamId after, int count) {
        isPaging = true;
        try {
            return run("XRANGE", key, after.next(), "+", "COUNT", count).items();
        } finally {
            isPaging = false;
        }
    }

    @Override
    public Origin originOf(Name key) {
        return origin;
    }

    @Override
    public boolean canRelease() {
        return canRelease;
    }

    String life() {
        return origin.life();
    }

    private Answer answerOf(@Nullable Object reply, List<Object> command) {
        if (reply instanceof JedisException error) {
            throw Side.refusal(description, command, String.valueOf(error.getMessage()));
        }
        if (reply instanceof List<?> items) {
            return new Answer(
                    items.stream().map(item -> answerOf(item, command)).toList());
        }
        return reply instanceof Answer answer
                ? answer
                : new Answer(reply instanceof byte[] bytes ? Name.of(bytes) : reply);
    }

    @Override
    public void close() {
        CloseHelper.quietClose(connection);
    }
}
