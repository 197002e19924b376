package dev.millrace.bench.run;

import dev.millrace.bench.job.Peer;
import dev.millrace.bench.peer.RedisServer;
import dev.millrace.bench.report.Results;
import dev.millrace.bench.report.Row;
import dev.millrace.bench.report.Table;
import dev.millrace.bench.report.Target;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Runs contenders in interleaved rounds, and collects their tables and targets. */
public final class Harness {
    private static final long QUIET_COMPILE_MILLIS = 50;
    // What a contender gets of the headline's six minutes, with its warm-up.
    private static final long HEADLINE_NS_EACH = TimeUnit.SECONDS.toNanos(9);
    private static final int FEWEST_ROUNDS = 3;

    private final Settings settings;
    private final Results results;
    private final PrintWriter progress;
    private final PrintWriter workerLog;
    private final Set<Peer> available;

    /** One contender's turn. */
    @FunctionalInterface
    public interface Round<C> {
        void run(Flow flow, C contender, Row row) throws IOException, InterruptedException;
    }

    public Harness(Settings settings, Results results, PrintWriter progress, PrintWriter workerLog) {
        this.settings = settings;
        this.results = results;
        this.progress = progress;
        this.workerLog = workerLog;
        available = settings.peers.isEmpty() ? EnumSet.allOf(Peer.class) : EnumSet.copyOf(settings.peers);
        if (available.contains(Peer.REDIS)) {
            Optional<String> version = RedisServer.installedVersion();
            results.conditions().put("Redis", version.orElse("left out, as there is no redis-server on the PATH"));
            if (version.isEmpty()) {
                available.remove(Peer.REDIS);
            }
        }
    }

    public Settings settings() {
        return settings;
    }

    /** Those of these peers that were chosen and are installed. */
    public List<Peer> peers(Peer... candidates) {
        return Arrays.stream(candidates).filter(available::contains).toList();
    }

    public Crew newCrew() {
        return new Crew(settings, workerLog);
    }

    public Table newTable(String title) {
        progress.println(title);
        Table table = new Table(title);
        results.tables().add(table);
        return table;
    }

    /**
     * Gives each contender discarded rounds to warm up, then {@code rounds} more. They take turns, and each round starts one
     * further on, so neither a slow spell of the machine nor a place in the order favours one of them.
     */
    public <C> Table compare(String title, Medium medium, int rounds, List<C> contenders, Round<C> round)
            throws IOException, InterruptedException {
        return compare(title, medium, rounds, contenders, round, false);
    }

    /** As {@link #compare}, with new JVMs for each round and none discarded: what an application meets after it starts. */
    public <C> Table compareFresh(String title, Medium medium, int rounds, List<C> contenders, Round<C> round)
            throws IOException, InterruptedException {
        return compare(title, medium, rounds, contenders, round, true);
    }

    private <C> Table compare(
            String title, Medium medium, int rounds, List<C> contenders, Round<C> round, boolean fresh)
            throws IOException, InterruptedException {
        if (contenders.isEmpty()) {
            return new Table(title);
        }
        Table table = newTable(title + ", " + medium);
        long deadlineNs = System.nanoTime() + contenders.size() * HEADLINE_NS_EACH;
        try (Crew crew = newCrew()) {
            Flow flow = new Flow(settings, crew, medium);
            for (C contender : fresh ? List.<C>of() : contenders) {
                warmUp(flow, contender, round);
            }
            for (int i = 0; i < rounds; i++) {
                long startNs = System.nanoTime();
                for (int turn = 0; turn < contenders.size(); turn++) {
                    C contender = contenders.get((i + turn) % contenders.size());
                    round.run(flow, contender, table.row(contender));
                    if (fresh) {
                        crew.dismiss();
                    }
                }
                long nextEndNs = 2 * System.nanoTime() - startNs;
                if (settings.isTimeLimited() && i + 1 >= FEWEST_ROUNDS && nextEndNs - deadlineNs > 0) {
                    break;
                }
            }
        }
        return table;
    }

    /** Repeats until the JIT compiler has little left to do, since it would take a core from a measured thread. */
    private static <C> void warmUp(Flow flow, C contender, Round<C> round) throws IOException, InterruptedException {
        long startNs = System.nanoTime();
        long compiledBeforeMillis;
        do {
            compiledBeforeMillis = flow.crew().compileMillis();
            round.run(flow, contender, new Row());
        } while (flow.crew().compileMillis() - compiledBeforeMillis > QUIET_COMPILE_MILLIS
                && (double) (System.nanoTime() - startNs)
                        < 1e9 * flow.settings().warmUpSeconds());
    }

    public void judge(Target target) {
        results.targets().add(target);
    }
}
