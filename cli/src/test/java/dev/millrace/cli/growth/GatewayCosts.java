package dev.millrace.cli.growth;

import dev.millrace.StreamStore;
import dev.millrace.gateway.Gateway;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.support.RealRedis;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/** Pipelined commands from one client, through the gateway and in a real Redis that keeps nothing on disk. */
final class GatewayCosts {
    static final List<Measure> ALL = List.of(
            measure("redis-values", 30_000, GatewayCosts::values),
            measure("redis-pending", 30_000, GatewayCosts::pending),
            measure("redis-entries", 100_000, GatewayCosts::entries),
            measure("redis-streams", 300, GatewayCosts::streams),
            measure("redis-names", 300, GatewayCosts::names));

    private static final int DEPTH = 64;
    private static final int ROUNDS = 5;
    private static final int CALLS = 20_000;
    private static final double BAR = 1.3;
    // Each makes or removes files.
    private static final double BAR_FOR_NAMES = 50;
    private static final String FIELD = " f " + "v".repeat(64);

    private interface Commands {
        void send(GatewayCosts servers, int size) throws IOException;
    }

    private final StreamStore store;
    private final Pipeline gateway;
    private final Pipeline redis;
    private final Figures figures;

    private GatewayCosts(StreamStore store, Pipeline gateway, Pipeline redis, Figures figures) {
        this.store = store;
        this.gateway = gateway;
        this.redis = redis;
        this.figures = figures;
    }

    private static Measure measure(String name, int smaller, Commands commands) {
        return new Measure(name, smaller, (size, directory, figures) -> {
            try (StreamStore store = StreamStore.open(directory);
                    Gateway ours =
                            Gateway.start(store, GatewayOptions.defaults().withPort(0));
                    RealRedis theirs = new RealRedis(directory.getParent());
                    Pipeline gateway = new Pipeline(ours.address().getPort());
                    Pipeline redis = new Pipeline(theirs.port())) {
                commands.send(new GatewayCosts(store, gateway, redis, figures), size);
            }
        });
    }

    private void values(int size) throws IOException {
        prepare(size, i -> "SET old-" + i + " 1 EX 3600");
        time("SCAN 0 COUNT 10", CALLS, i -> "SCAN 0 COUNT 10");
        time("GET", CALLS, i -> "GET old-" + i * 7919 % size);
        time("EXPIRE", CALLS, i -> "EXPIRE old-" + i * 7919 % size + " 7200");
        time("SET NX EX", CALLS, i -> "SET new-" + i + " 1 NX EX 3600");
        time("DEL of a value", CALLS, i -> "DEL new-" + i);
    }

    private void pending(int size) throws IOException {
        prepare(size, i -> "XADD orders " + (i + 1) + "-0 n 1");
        prepare(1, i -> "XGROUP CREATE orders risk 0");
        prepare(size / 100, i -> "XREADGROUP GROUP risk worker COUNT 100 STREAMS orders >");
        time("XPENDING's summary", CALLS, i -> "XPENDING orders risk");
        time("XPENDING of ten", CALLS, i -> "XPENDING orders risk " + i % (size - 10) + " + 10");
        time("XINFO GROUPS", CALLS, i -> "XINFO GROUPS orders");
        time("XINFO CONSUMERS", CALLS, i -> "XINFO CONSUMERS orders risk");
        time("XINFO STREAM", CALLS, i -> "XINFO STREAM orders");
        time("XREADGROUP CLAIM COUNT 1", CALLS, i -> "XREADGROUP GROUP risk worker COUNT 1 CLAIM 0 STREAMS orders >");
        time("XAUTOCLAIM COUNT 1", CALLS, i -> "XAUTOCLAIM orders risk worker 0 " + i % size + " COUNT 1");
        time("XACK", size / ROUNDS, i -> "XACK orders risk " + (i + 1) + "-0");
    }

    private void entries(int size) throws IOException {
        prepare(size, i -> "XADD orders " + (i + 1) + "-0" + FIELD);
        prepare(1, i -> "XGROUP CREATE orders risk 0");
        time("XADD", 5 * CALLS, i -> "XADD orders *" + FIELD);
        time("XADD, not pipelined", CALLS / 5, 1, BAR, i -> "XADD orders *" + FIELD);
        time("XLEN", CALLS, i -> "XLEN orders");
        time("XRANGE of ten", CALLS, i -> "XRANGE orders " + i * 7919 % size + " + COUNT 10");
        time("XREAD of ten", CALLS, i -> "XREAD COUNT 10 STREAMS orders " + i * 7919 % size);
        time("XREADGROUP of one", CALLS, i -> "XREADGROUP GROUP risk worker COUNT 1 STREAMS orders >");
        time("XDEL", CALLS / 2, i -> "XDEL orders " + (size - i) + "-0");
        time("XADD with MAXLEN", CALLS, i -> "XADD orders MAXLEN " + size + " *" + FIELD);
    }

    private void streams(int size) throws IOException {
        prepare(3 * size, i -> "XADD stream-" + i % size + " * n 1");
        time("XADD to each in turn", 3 * CALLS, i -> "XADD stream-" + i % size + " * n 1");
        time("SCAN 0 COUNT 10", CALLS, i -> "SCAN 0 COUNT 10");
    }

    private void names(int size) throws IOException {
        int calls = size / ROUNDS;
        time("a new stream", calls, DEPTH, BAR_FOR_NAMES, i -> "XADD stream-" + i + " * n 1");
        time("a new group", calls, DEPTH, BAR_FOR_NAMES, i -> "XGROUP CREATE stream-" + i + " risk 0");
        time("DEL of a stream", calls, DEPTH, BAR_FOR_NAMES, i -> "DEL stream-" + i);
    }

    private void prepare(int calls, IntFunction<String> command) throws IOException {
        gateway.meanUs(0, calls, DEPTH, command);
        redis.meanUs(0, calls, DEPTH, command);
    }

    private void time(String name, int calls, IntFunction<String> command) throws IOException {
        time(name, calls, DEPTH, BAR, command);
    }

    /** The servers take turns, and the median round counts. The commands are numbered through all rounds. */
    private void time(String name, int calls, int depth, double bar, IntFunction<String> command) throws IOException {
        // So that the flushes which earlier commands have left are not charged to these.
        store.sync();
        double[] ours = new double[ROUNDS];
        double[] theirs = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            ours[round] = gateway.meanUs(round * calls, calls, depth, command);
            theirs[round] = redis.meanUs(round * calls, calls, depth, command);
        }
        Arrays.sort(ours);
        Arrays.sort(theirs);
        figures.flat(name + ", us; Redis; ratio", ours[ROUNDS / 2]).besideRedis(theirs[ROUNDS / 2], bar);
    }
}
