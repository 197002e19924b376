package dev.millrace.bench.worker;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import org.agrona.CloseHelper;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.params.XAddParams;

/** Redis with one replica, and WAIT after each entry or pipeline. That waits for the replica's memory, and for no disk. */
final class ReplicatedRedisTask implements Task, Commits {
    private static final int PIPELINE = 1_000;
    private static final byte[] KEY = "bench".getBytes(US_ASCII);

    private final Job job;
    private final RedisServer primary;
    private final RedisServer replica;
    private final Jedis redis;
    private final Map<byte[], byte[]> fields;
    private long committed;

    ReplicatedRedisTask(Job job) throws IOException {
        this.job = job;
        Job copy = new Job(
                job.kind(),
                job.peer(),
                job.load(),
                1,
                Files.createDirectory(job.path().resolve("replica")).toString(),
                job.memoryDirectory(),
                job.cpu());
        primary = new RedisServer(job);
        replica = new RedisServer(copy);
        redis = new Jedis("127.0.0.1", RedisServer.portOf(job), 60_000);
        redis.configSet("repl-diskless-sync-delay", "0");
        try (Jedis follower = new Jedis("127.0.0.1", RedisServer.portOf(copy))) {
            follower.replicaof("127.0.0.1", RedisServer.portOf(job));
        }
        fields = Map.of("data".getBytes(US_ASCII), new byte[job.load().payload().bytes()]);
    }

    @Override
    public Outcome run() {
        return measure(job.load().measured());
    }

    @Override
    public int trySend(int most) {
        int count = Math.min(most, PIPELINE);
        try (Pipeline pipeline = redis.pipelined()) {
            for (int i = 0; i < count; i++) {
                pipeline.xadd(KEY, XAddParams.xAddParams(), fields);
            }
            pipeline.waitReplicas(1, 0);
        }
        committed += count;
        return count;
    }

    @Override
    public long poll() {
        return committed;
    }

    @Override
    public void close() {
        CloseHelper.closeAll(redis, replica, primary);
    }
}
