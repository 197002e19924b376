package dev.millrace.torture.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.StreamStore;
import dev.millrace.gateway.CommandSession;
import dev.millrace.gateway.Reply;
import dev.millrace.gateway.internal.resp.ReplyParser;
import dev.millrace.torture.Violation;
import dev.millrace.torture.cluster.History.Outcome;
import dev.millrace.torture.cluster.History.Step;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A Redis client that sends every kind of write, one at a time and each to any member. It works in rounds, each on two new keys. */
final class Clerk {
    /** Starts every key. */
    static final String PREFIX = "clerk:";

    private static final int STEPS_PER_ROUND = 24;
    private static final long PAUSE_NS = TimeUnit.MILLISECONDS.toNanos(30);
    // What a node sent as it died may still be on the wire.
    private static final long IN_FLIGHT_MILLIS = 500;
    // The round's keys are <a> and <b>, either way round. <new> is above every ID so far, and <old> is one of those.
    private static final List<String> ADDS = List.of(
            "XADD <a> <new>-1 f <new>",
            "XADD <a> <new>-* f <new>",
            "XADD <a> MAXLEN 3 <new>-1 f <new>",
            "MULTI;XADD <a> <new>-1 f 1;XADD <b> <new>-1 f 2;XADD <a> <new>-2 f 3;EXEC");
    private static final List<String> OTHERS = List.of(
            "XADD <a> NOMKSTREAM <new>-1 f <new>",
            "XDEL <a> <old>-1",
            "XDELEX <a> DELREF IDS 1 <old>-1",
            "XDELEX <a> KEEPREF IDS 2 <old>-1 <old>-2",
            "XTRIM <a> MAXLEN 1",
            "XTRIM <a> MINID <old>",
            "XSETID <a> <new>-5",
            "XCFGSET <a> IDMP-DURATION 500",
            "XGROUP CREATE <a> g 0 MKSTREAM",
            "XGROUP CREATE <a> g $",
            "XGROUP SETID <a> g <old>-1",
            "XGROUP DESTROY <a> g",
            "XACK <a> g <old>-1",
            "XACKDEL <a> g IDS 1 <old>-1",
            "MR.CONFIG <a> retain-entries 1000",
            "MR.SCHEDULE <a> IN 600000 f early",
            "MR.CANCEL <a> " + History.TICKET,
            "DEL <a>",
            "UNLINK <a> <b>",
            "RENAME <a> <b>",
            "RENAMENX <a> <b>",
            "EXPIRE <a> 600",
            "PEXPIRE <a> 600000 NX",
            "EXPIREAT <a> <soon>",
            "PEXPIREAT <a> <soon>000",
            "PERSIST <a>",
            "SET <a> <new>",
            "SET <a> <new> NX EX 600",
            "SET <a> <new> XX GET",
            "SETNX <a> <new>",
            "SETEX <a> 600 <new>",
            "PSETEX <a> 600000 <new>",
            "MULTI;XDEL <a> <old>-1;XADD <b> <new>-1 f <new>;XTRIM <b> MAXLEN 2;EXEC",
            "MULTI;DEL <a>;SET <b> <new> EX 600;EXEC");

    private final Path directory;
    private final int id;
    private final Random random;
    private final Map<Outcome, Long> outcomes = new ConcurrentSkipListMap<>();
    private final CompletableFuture<Void> work;
    private volatile boolean stopping;

    /** Starts at once. */
    Clerk(Path directory, int id, long seed) {
        this.directory = directory;
        this.id = id;
        this.random = new Random(seed + id);
        this.work = CompletableFuture.runAsync(this::run, task -> new Thread(task).start());
    }

    /** Throws what it has found. */
    void requireContent() {
        work.getNow(null);
    }

    /** Whether it has stopped, which it does at the end of a round. */
    boolean stop() {
        stopping = true;
        return work.isDone();
    }

    Map<Outcome, Long> outcomes() {
        return outcomes;
    }

    private void run() {
        try (StreamStore single = StreamStore.open(Path.of("/dev/shm/clerk-" + id))) {
            CommandSession model = CommandSession.on(single);
            for (int round = 0; !stopping; round++) {
                History history = new History(PREFIX + id + ":" + round + "a", PREFIX + id + ":" + round + "b");
                IntStream.rangeClosed(1, STEPS_PER_ROUND).forEach(step -> send(history, choose(history, step)));
                while (send(history, "DEL " + String.join(" ", history.keys())) != Outcome.ANSWERED) {
                    LockSupport.parkNanos(PAUSE_NS);
                }
                history.check(command -> model.execute(command.split(" ", -1)));
            }
        }
    }

    private String choose(History history, int step) {
        List<String> kinds = random.nextInt(3) == 0 ? ADDS : OTHERS;
        int first = random.nextInt(4) / 3;
        return kinds.get(random.nextInt(kinds.size()))
                .replace("<a>", history.keys().get(first))
                .replace("<b>", history.keys().get(1 - first))
                .replace("<new>", "" + step)
                .replace("<old>", "" + Math.max(1, step - random.nextInt(1, 6)))
                .replace("<soon>", "" + (System.currentTimeMillis() / 1000 + 600));
    }

    private Outcome send(History history, String commands) {
        LockSupport.parkNanos(PAUSE_NS);
        int machine = random.nextInt(Books.MACHINES);
        Step step;
        try (SocketChannel socket =
                SocketChannel.open(UnixDomainSocketAddress.of(Machines.socketOf(directory, machine)))) {
            step = history.record(machine, commands, over(socket));
        } catch (IOException nodeIsDown) {
            return Outcome.REFUSED;
        }
        outcomes.merge(step.outcome(), 1L, Long::sum);
        if (step.outcome() == Outcome.UNKNOWN) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(IN_FLIGHT_MILLIS));
        }
        return step.outcome();
    }

    private static Function<String, Reply> over(SocketChannel socket) {
        InputStream replies = new BufferedInputStream(Channels.newInputStream(socket));
        return command -> {
            try {
                socket.write(UTF_8.encode(command + "\r\n"));
                return ReplyParser.read(replies);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
    }

    /** Every round ended with a DEL, so a key that is left was written after its deadline. */
    static void requireNoKeys(StreamStore store) {
        Reply keys = CommandSession.on(store).execute("KEYS", PREFIX + "*");
        if (!keys.equals(new Reply.Array(List.of()))) {
            throw new Violation("in %s, deleted keys have come back: %s".formatted(store.directory(), keys));
        }
    }
}
