package dev.millrace.cluster.internal.peers;

import dev.millrace.MillraceException;
import dev.millrace.internal.clock.ClusterClock;
import dev.millrace.internal.clock.GuardedClock;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Agrees on the cluster's time, which runs on each member's monotonic clock. It jumps forward only to where a majority's clocks have
 * got to. If a majority's are behind it, it loses a little at each comparison until they meet. Times here are offsets from this
 * machine's monotonic clock.
 */
public final class Clocks {
    public static final int SECONDS_PER_COMPARISON = 5;

    private static final long MOST_LOST_MILLIS = 50;

    private Clocks() {}

    static PacketWriter answer(Replica replica) {
        ClusterClock clock = replica.context().time().cluster();
        long offset = clock.offset();
        return Replies.result()
                .put(clock.ownTime())
                .put(offset == ClusterClock.UNKNOWN ? 0 : offset + GuardedClock.monotonicMillis());
    }

    /** Does not wait for the others, if this member has known the time since its machine started. */
    public static boolean knowsOrLearns(Peers peers, int self, ClusterClock clock) {
        return clock.offset() != ClusterClock.UNKNOWN || compare(peers, self, clock);
    }

    /** False if no majority answers. */
    public static boolean compare(Peers peers, int self, ClusterClock clock) {
        long own = clock.ownTime() - GuardedClock.monotonicMillis();
        List<Long> clocks = new ArrayList<>(List.of(own));
        List<Long> agreed = new ArrayList<>(List.of(ClusterClock.UNKNOWN));
        for (int member = 0; member < peers.members().count(); member++) {
            try (Peer peer = member == self ? null : peers.connect(member)) {
                if (peer != null) {
                    long askedAt = GuardedClock.monotonicMillis();
                    PacketReader answer = peer.ask(new PacketWriter().put(Peer.Question.CLOCK), Peer.GREETING_PATIENCE);
                    long answeredAt = GuardedClock.monotonicMillis();
                    long theirs = answer.number();
                    // It was read at some time between the two, so a slow answer alone shows no difference.
                    clocks.add(Math.max(theirs - answeredAt, Math.min(own, theirs - askedAt)));
                    agreed.add(answer.number() - answeredAt);
                }
            } catch (IOException | IllegalArgumentException | MillraceException downOrStarting) {
                // It has no say.
            }
        }
        int majority = peers.members().count() / 2 + 1;
        if (clocks.size() >= majority && majority > 1) {
            Collections.sort(clocks);
            clock.changeOffset(offset -> {
                long running = Math.max(offset, Collections.max(agreed));
                long slowed = Math.max(running - MOST_LOST_MILLIS, Math.min(running, clocks.get(majority - 1)));
                return Math.max(slowed, clocks.get(clocks.size() - majority));
            });
        }
        return clocks.size() >= majority;
    }
}
