package dev.millrace.bench.peer;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.message.Message;
import dev.millrace.bench.message.Sink;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.agrona.CloseHelper;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;

/**
 * Redis Streams through Jedis's raw connection, which builds no entry objects. A message is one binary value. A paced XADD goes out at once, and
 * others are pipelined. A batch is acknowledged by one XACK, in the same write as the next XREADGROUP.
 */
final class RedisTransport implements Transport {
    private static final int BATCH = 1000;
    private static final int TIMEOUT_MILLIS = 60_000;
    private static final byte[] KEY = bytes("bench");
    private static final byte[] GROUP = bytes("group");
    private static final byte[][] READ = words("GROUP group consumer COUNT " + BATCH + " BLOCK 100 STREAMS bench >");

    private final @Nullable RedisServer server;
    private final Connection connection;
    private final Load load;
    private final Message message;
    private final UnsafeBuffer received = new UnsafeBuffer();
    private int unreadReplies;

    RedisTransport(Job job) throws IOException {
        load = job.load();
        message = Message.of(load.payload());
        server = job.startsServices() ? new RedisServer(job) : null;
        connection = new Connection("127.0.0.1", RedisServer.portOf(job));
        connection.setSoTimeout(TIMEOUT_MILLIS);
        if (server != null) {
            connection.sendCommand(Command.XGROUP, words("CREATE bench group 0 MKSTREAM"));
            connection.getOne();
        }
    }

    @Override
    public Sender sender() {
        byte[][] command = words("bench * data ?");
        int batch = load.ratePerSecond() > 0 ? 1 : BATCH;
        return new Sender() {
            @Override
            public boolean trySend(long stampNs, long number) {
                // It waits for each reply. Timed from when it was due, a message would show how far behind a slow spell
                // had left it.
                long sentNs = batch == 1 ? System.nanoTime() : stampNs;
                command[3] = new byte[message.length(number)];
                message.stage(sentNs, number).getBytes(0, command[3]);
                connection.sendCommand(Command.XADD, command);
                if (++unreadReplies == batch) {
                    readReplies();
                }
                return true;
            }

            @Override
            public boolean isFlushed() {
                readReplies();
                return true;
            }
        };
    }

    @Override
    public Receiver receiver(Sink sink) {
        return () -> {
            connection.sendCommand(Command.XREADGROUP, READ);
            readReplies();
            List<?> streams = (List<?>) connection.getOne();
            if (streams == null) {
                return 0;
            }
            List<?> entries = (List<?>) ((List<?>) streams.get(0)).get(1);
            byte[][] acknowledgement = new byte[2 + entries.size()][];
            acknowledgement[0] = KEY;
            acknowledgement[1] = GROUP;
            for (int i = 0; i < entries.size(); i++) {
                List<?> entry = (List<?>) entries.get(i);
                acknowledgement[2 + i] = (byte[]) entry.get(0);
                received.wrap((byte[]) ((List<?>) entry.get(1)).get(1));
                message.decode(received, 0, sink);
            }
            connection.sendCommand(Command.XACK, acknowledgement);
            unreadReplies++;
            return entries.size();
        };
    }

    private void readReplies() {
        for (; unreadReplies > 0; unreadReplies--) {
            connection.getOne();
        }
    }

    private static byte[][] words(String text) {
        return Arrays.stream(text.split(" ")).map(RedisTransport::bytes).toArray(byte[][]::new);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }

    @Override
    public void close() {
        CloseHelper.closeAll(connection, server);
    }
}
