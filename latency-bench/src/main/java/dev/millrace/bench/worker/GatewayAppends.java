package dev.millrace.bench.worker;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.StreamStore;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.MillraceEntries;
import dev.millrace.gateway.Gateway;
import dev.millrace.gateway.GatewayOptions;
import java.util.stream.Stream;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;

/** One Redis client's XADDs through a gateway on loopback. */
final class GatewayAppends {
    private GatewayAppends() {}

    /** It sends the load twice, first to warm up, and waits for the replies after each {@code pipeline} commands. */
    static Outcome time(StreamStore store, Load load, int pipeline) {
        byte[][] words = Stream.of(
                        MillraceEntries.STREAM,
                        "*",
                        "data",
                        "x".repeat(load.payload().bytes()))
                .map(word -> word.getBytes(US_ASCII))
                .toArray(byte[][]::new);
        long count = load.measured();
        try (Gateway gateway = Gateway.start(store, GatewayOptions.defaults().withPort(0));
                Connection client =
                        new Connection("127.0.0.1", gateway.address().getPort())) {
            client.setTimeoutInfinite();
            send(client, words, count, pipeline);
            long startNs = System.nanoTime();
            send(client, words, count, pipeline);
            Outcome outcome = Outcome.timed(startNs, System.nanoTime(), count);
            long length = store.stream(MillraceEntries.STREAM).length();
            if (length != 2 * count) {
                throw new IllegalStateException("%d XADDs left %d entries.".formatted(2 * count, length));
            }
            return outcome;
        }
    }

    private static void send(Connection client, byte[][] words, long count, int pipeline) {
        for (long left = count; left > 0; left -= pipeline) {
            int together = (int) Math.min(left, pipeline);
            for (int sent = 0; sent < together; sent++) {
                client.sendCommand(Command.XADD, words);
            }
            client.getMany(together);
        }
    }
}
