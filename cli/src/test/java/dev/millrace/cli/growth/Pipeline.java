package dev.millrace.cli.growth;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.function.IntFunction;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.util.RedisInputStream;

/** A connection that sends commands in batches. Writing the requests and checking the replies are not timed. */
final class Pipeline implements AutoCloseable {
    private static final byte[] END = "end-of-batch\r\n".getBytes(US_ASCII);

    private final Socket socket;
    private final byte[] replies = new byte[8 << 20];

    Pipeline(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(120_000);
    }

    /** Sends the commands with these numbers, {@code depth} at a time, and returns the time for each. It throws if one is refused. */
    double meanUs(int from, int count, int depth, IntFunction<String> command) throws IOException {
        long totalNs = 0;
        for (int first = from; first < from + count; first += depth) {
            int commands = Math.min(depth, from + count - first);
            StringBuilder batch = new StringBuilder();
            for (int number = first; number < first + commands; number++) {
                encode(command.apply(number), batch);
            }
            encode("ECHO end-of-batch", batch);
            byte[] requests = batch.toString().getBytes(US_ASCII);

            long startNs = System.nanoTime();
            int length = exchange(requests);
            totalNs += System.nanoTime() - startNs;

            RedisInputStream received = new RedisInputStream(new ByteArrayInputStream(replies, 0, length));
            for (int i = 0; i < commands; i++) {
                Measure.require(Protocol.read(received) != null);
            }
        }
        return totalNs / 1e3 / count;
    }

    private static void encode(String command, StringBuilder batch) {
        String[] words = command.split(" ", -1);
        batch.append('*').append(words.length).append("\r\n");
        for (String word : words) {
            batch.append('$').append(word.length()).append("\r\n").append(word).append("\r\n");
        }
    }

    private int exchange(byte[] requests) throws IOException {
        socket.getOutputStream().write(requests);
        int length = 0;
        while (length < END.length || !Arrays.equals(replies, length - END.length, length, END, 0, END.length)) {
            int more = socket.getInputStream().read(replies, length, replies.length - length);
            if (more <= 0) {
                throw new EOFException("The replies end early, or are too long.");
            }
            length += more;
        }
        return length;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
