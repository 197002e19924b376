package dev.millrace.torture.cluster;

import dev.millrace.StreamStore;
import dev.millrace.gateway.CommandSession;
import dev.millrace.gateway.Reply;
import dev.millrace.gateway.internal.command.CommandTable;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.torture.Violation;
import dev.millrace.torture.cluster.Deliveries.Move;
import dev.millrace.torture.cluster.History.Outcome;
import dev.millrace.torture.cluster.History.Step;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/** A Redis client that sends every kind of write, one at a time and each to any member. It works in rounds, each on two new keys. Between their steps it works on its queue, and races the others for a lock. */
final class Clerk {
    /** Starts every key. */
    static final String PREFIX = "clerk:";

    private static final int STEPS_PER_ROUND = 24;
    private static final long PAUSE_NS = TimeUnit.MILLISECONDS.toNanos(15);
    // What a node sent as it died may still be on the wire.
    private static final long IN_FLIGHT_MILLIS = 500;
    // The round's keys are <a> and <b>, either way round. <new> is above every ID so far, and <old> is one of those.
    // Commands with a bar between them are pipelined.
    private static final List<String> ADDS = List.of(
            "XADD <a> <new>-1 f <new>",
            "XADD <a> <new>-* f <new>",
            "XADD <a> MAXLEN 3 <new>-1 f <new>",
            "XADD <a> <new>-1 f 1|XADD <b> <new>-1 f 2|XADD <a> <new>-2 f 3",
            "WATCH <a>;MULTI;XADD <a> <new>-1 f <new>;EXEC",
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
            "FUNCTION FLUSH",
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

    // These would take the other clerks' keys too.
    private static final List<String> FLUSHES = List.of("FLUSHALL", "FLUSHDB");

    /** What the clerks have in common. {@code untried} has the gateway's write commands that no member has yet carried out. */
    record Office(Path directory, long seed, Locks locks, Set<String> untried) {
        Office(Path directory, long seed) {
            this(
                    directory,
                    seed,
                    new Locks(),
                    CommandTable.COMMANDS
                            .allWithSubcommands()
                            .filter(Command::writes)
                            .map(Command::name)
                            .collect(Collectors.toCollection(ConcurrentSkipListSet::new)));
        }

        boolean hasTriedAllButFlushes() {
            return untried.stream().allMatch(name -> FLUSHES.contains(name.toUpperCase(Locale.ROOT)));
        }
    }

    private interface Errand {
        Outcome run(int machine, Line line) throws IOException;
    }

    private final Office office;
    private final int id;
    private final boolean isAlone;
    private final Random random;
    private final Deliveries deliveries;
    private final Map<Outcome, Long> outcomes = new ConcurrentSkipListMap<>();
    private final CompletableFuture<Void> work;
    private volatile boolean stopping;

    /** Starts at once. One that {@code isAlone} also deletes everything now and then. */
    Clerk(Office office, int id, boolean isAlone) {
        this.office = office;
        this.id = id;
        this.isAlone = isAlone;
        this.random = new Random(office.seed + id);
        this.deliveries = new Deliveries("queue:" + id, System::nanoTime);
        this.work = CompletableFuture.runAsync(this::run, task -> new Thread(task).start());
    }

    /** Throws what it has found. */
    void requireContent() {
        work.getNow(null);
    }

    /** Whether it has stopped, which it does at the end of a round, once its queue is empty. */
    boolean stop() {
        stopping = true;
        return work.isDone();
    }

    /** Once it has stopped. */
    String summary() {
        return "%s; %d of its queue's %d entries had their settlement confirmed"
                .formatted(outcomes, deliveries.confirmedSettlements(), deliveries.count());
    }

    private void run() {
        try (StreamStore single = StreamStore.open(Path.of("/dev/shm/clerk-" + id))) {
            CommandSession model = CommandSession.on(single);
            if (!isAlone) {
                deliveries.preparations().forEach(command -> insist(new History(), command));
            }
            for (int round = 0; !stopping; round++) {
                History history = new History(PREFIX + id + ":" + round + "a", PREFIX + id + ":" + round + "b");
                for (int step = 1; step <= STEPS_PER_ROUND; step++) {
                    send(history, choose(history, step));
                    if (!isAlone) {
                        workOnQueue();
                        contend();
                    }
                }
                insist(history, "DEL " + String.join(" ", history.keys()));
                history.check(command -> model.execute(command.split(" ", -1)));
            }
            while (deliveries.firstOpen() < deliveries.count()) {
                make(random.nextBoolean() ? Move.READ : Move.ACK, deliveries.firstOpen());
            }
        }
    }

    private String choose(History history, int step) {
        List<String> kinds = random.nextInt(3) == 0 ? ADDS : isAlone && random.nextInt(4) == 0 ? FLUSHES : OTHERS;
        int first = random.nextInt(4) / 3;
        return kinds.get(random.nextInt(kinds.size()))
                .replace("<a>", history.keys().get(first))
                .replace("<b>", history.keys().get(1 - first))
                .replace("<new>", "" + step)
                .replace("<old>", "" + Math.max(1, step - random.nextInt(1, 6)))
                .replace("<soon>", "" + (System.currentTimeMillis() / 1000 + 600));
    }

    private void insist(History history, String commands) {
        while (send(history, commands) != Outcome.ANSWERED) {
            LockSupport.parkNanos(PAUSE_NS);
        }
    }

    private Outcome send(History history, String commands) {
        return visit((machine, line) -> {
            List<String> parts = List.of(commands.split("\\|", -1));
            if (parts.size() > 1) {
                line.pipeline(parts);
            }
            Outcome worst = Outcome.ANSWERED;
            for (int index = 0; index < parts.size(); index++) {
                Step step = history.record(machine, parts.get(index), line, index == parts.size() - 1);
                outcomes.merge(step.outcome(), 1L, Long::sum);
                worst = worst == Outcome.ANSWERED || step.outcome() == Outcome.UNKNOWN ? step.outcome() : worst;
            }
            return worst;
        });
    }

    /** Mostly with the oldest entries that are open, and otherwise with any. A key is sent again only while the stream remembers it. */
    private void workOnQueue() {
        int count = deliveries.count();
        int first = deliveries.firstOpen();
        List<Move> moves = List.of(Move.values());
        Move move = random.nextInt(4) == 0 ? Move.READ : moves.get(random.nextInt(moves.size()));
        int number = move == Move.ADD
                ? count
                : random.nextInt(4) == 0 ? random.nextInt(count + 1) : Math.min(count, first + random.nextInt(2));
        make(move, number);
        if (number == count) {
            make(Move.ADD, number);
        }
    }

    private void make(Move move, int number) {
        visit((machine, line) -> {
            deliveries.make(move, number, machine, line);
            return Outcome.ANSWERED;
        });
    }

    /** There is a new lock each second. Half the attempts are for one that may be older than the present fault. */
    private void contend() {
        long lock = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime()) - Math.max(0, random.nextInt(-20, 20));
        visit((machine, line) -> {
            office.locks.contend(lock, line);
            return Outcome.ANSWERED;
        });
    }

    private Outcome visit(Errand errand) {
        LockSupport.parkNanos(PAUSE_NS);
        int machine = random.nextInt(Books.MACHINES);
        Outcome outcome;
        try (Line line = new Line(Machines.socketOf(office.directory, machine), office.untried)) {
            outcome = errand.run(machine, line);
        } catch (IOException nodeIsDown) {
            outcome = Outcome.REFUSED;
        } catch (UncheckedIOException noAnswer) {
            outcome = Outcome.UNKNOWN;
        }
        if (outcome == Outcome.UNKNOWN) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(IN_FLIGHT_MILLIS));
        }
        return outcome;
    }

    /** Every round ended with a DEL, so a key that is left was written after its deadline. */
    static void requireNoKeys(StreamStore store, String prefix) {
        Reply keys = CommandSession.on(store).execute("KEYS", prefix + "*");
        if (!keys.equals(new Reply.Array(List.of()))) {
            throw new Violation("in %s, deleted keys have come back: %s".formatted(store.directory(), keys));
        }
    }
}
