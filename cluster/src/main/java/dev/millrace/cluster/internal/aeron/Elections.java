package dev.millrace.cluster.internal.aeron;

import io.aeron.cluster.ConsensusModule;
import io.aeron.cluster.ElectionState;
import io.aeron.cluster.PriorityHeapTimerServiceSupplier;
import io.aeron.cluster.service.ClusterClock;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.agrona.concurrent.EpochClock;

/**
 * Decides when Aeron holds an election, and who stands first, through the clock and the random numbers that it is given. Raft is safe
 * whatever those say.
 *
 * <p>Aeron has one time-out both for a silent leader and for each step of an election, and those steps flush. So the time-outs run on
 * a clock of their own. It ignores steps of the wall clock, skips the time that its thread was held up, and runs a step at half the
 * speed for each that has failed.
 */
final class Elections implements ClusterClock {
    private static final long HEARTBEAT_NS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long SILENCE_NS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long BALLOT_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long CANVASS_INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long TURN_NS = TimeUnit.MILLISECONDS.toNanos(30);
    private static final int LAST_TURN = 16;
    private static final int MOST_HALVINGS = 5;

    private final ConsensusModule.Context settings;
    private final EpochClock stamps;
    private final Pace pace;
    private final AtomicBoolean resigning = new AtomicBoolean();
    // The rest belongs to the consensus module's thread.
    private ElectionState state = ElectionState.CLOSED;
    private int failures;
    private long readAtNs = System.nanoTime();
    // Aeron compares it with the stamps of old sessions.
    private long nowNs;

    /** Enters itself in {@code settings}. {@code stamps} gives the time that the log records with each message. */
    @SuppressWarnings("serial")
    Elections(ConsensusModule.Context settings, EpochClock stamps, BooleanSupplier draining, Pace pace) {
        this.settings = settings;
        this.stamps = stamps;
        this.pace = pace;
        this.nowNs = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis());
        settings.clusterClock(this)
                // The default wheel would turn through all of the difference between the two clocks.
                .timerServiceSupplier(new PriorityHeapTimerServiceSupplier())
                .leaderHeartbeatIntervalNs(HEARTBEAT_NS)
                .leaderHeartbeatTimeoutNs(SILENCE_NS)
                .electionTimeoutNs(BALLOT_NS)
                .electionStatusIntervalNs(CANVASS_INTERVAL_NS)
                .startupCanvassTimeoutNs(4 * SILENCE_NS)
                .random(new Random() {
                    /** How many half ballots a member waits before it stands. Taking turns, they seldom split the vote. */
                    @Override
                    public double nextDouble() {
                        int turn = draining.getAsBoolean() ? LAST_TURN : settings.clusterMemberId();
                        return (turn + super.nextDouble() / 3) * TURN_NS * 2 / BALLOT_NS;
                    }
                });
    }

    /** Has a leader find its followers silent. It then ends its log, which tells them at once. Any thread may call it. */
    void resign() {
        resigning.set(true);
        pace.noteTraffic();
    }

    @Override
    public long time() {
        return stamps.time();
    }

    /** Aeron begins each turn with this, and passes it {@link #time}. */
    @Override
    public long convertToNanos(long stamp) {
        if (resigning.get() && resigning.getAndSet(false) && state == ElectionState.CLOSED) {
            nowNs += SILENCE_NS + HEARTBEAT_NS;
        }
        return timeNanos();
    }

    @Override
    public long timeNanos() {
        long earlierNs = readAtNs;
        readAtNs = System.nanoTime();
        ElectionState next = ElectionState.get(settings.electionStateCounter());
        if (next == state) {
            nowNs += Math.min(readAtNs - earlierNs, HEARTBEAT_NS) >> halvings();
        } else {
            // The new step is timed from the last reading, which came before the old one's flush.
            moveTo(next);
        }
        return nowNs;
    }

    private int halvings() {
        return switch (state) {
            case CLOSED, INIT, CANVASS, LEADER_LOG_REPLICATION, LEADER_REPLAY, LEADER_INIT, LEADER_READY -> 0;
            // A voter outwaits its candidate.
            case FOLLOWER_BALLOT -> failures + 1;
            default -> failures;
        };
    }

    private void moveTo(ElectionState next) {
        boolean wasBallot = state == ElectionState.CANDIDATE_BALLOT || state == ElectionState.FOLLOWER_BALLOT;
        if (state == ElectionState.CLOSED) {
            failures = 0;
        } else if (next == ElectionState.INIT || (wasBallot && next == ElectionState.CANVASS)) {
            failures = Math.min(failures + 1, MOST_HALVINGS);
        }
        state = next;
        pace.noteTraffic();
    }
}
