package dev.millrace.bench.worker;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Payload;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.peer.MillraceEntries;
import dev.millrace.bench.peer.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;

/** Stores entries whose values are text, as all of an XADD's are, and finds the space that they take. */
final class XaddTask {
    private static final int VARIETY = 256;

    private XaddTask() {}

    static Outcome run(Job job) throws IOException {
        List<List<String>> entries = IntStream.range(0, VARIETY)
                .mapToObj(i -> pairsOf(job.load().payload(), i))
                .toList();
        long bytes = job.peer() == Peer.REDIS ? inRedis(job, entries) : inMillrace(job, entries);
        return Outcome.timed(0, 0, job.load().total()).with(Map.of(Outcome.STORED_BYTES, (double) bytes));
    }

    private static List<String> pairsOf(Payload payload, int i) {
        return payload.kind() == Payload.Kind.BINARY
                ? List.of("data", "x".repeat(payload.bytes()))
                : List.of(
                        "symbol", "ESZ6", "price", Integer.toString(601_225 + i), "qty", Integer.toString(1 + i % 64));
    }

    private static long inMillrace(Job job, List<List<String>> entries) {
        Fields[] fields = entries.stream()
                .map(pairs -> Fields.of(pairs.toArray(String[]::new)))
                .toArray(Fields[]::new);
        try (StreamStore store = StreamStore.open(job.path())) {
            MappedStream stream = store.stream(MillraceEntries.STREAM);
            try (StreamWriter writer = stream.writer()) {
                for (long i = 0; i < job.load().total(); i++) {
                    writer.begin().putAll(fields[(int) (i % VARIETY)]).commit();
                }
                return stream.stats().diskBytes();
            }
        }
    }

    @SuppressWarnings("try") // The server is only there to be connected to.
    private static long inRedis(Job job, List<List<String>> entries) throws IOException {
        List<byte[][]> commands = entries.stream()
                .map(pairs -> Stream.concat(Stream.of(MillraceEntries.STREAM, "*"), pairs.stream())
                        .map(word -> word.getBytes(US_ASCII))
                        .toArray(byte[][]::new))
                .toList();
        try (RedisServer server = new RedisServer(job);
                Connection redis = new Connection("127.0.0.1", RedisServer.portOf(job))) {
            for (long left = job.load().total(); left > 0; left -= VARIETY) {
                List<byte[][]> pipeline = commands.subList(0, (int) Math.min(left, VARIETY));
                pipeline.forEach(command -> redis.sendCommand(Command.XADD, command));
                pipeline.forEach(command -> redis.getOne());
            }
            redis.sendCommand(Command.MEMORY, "USAGE", MillraceEntries.STREAM, "SAMPLES", "0");
            return redis.getIntegerReply();
        }
    }
}
