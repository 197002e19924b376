package dev.millrace.cluster.internal.aeron;

import dev.millrace.cluster.internal.state.Envelope;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.NodeFile;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Holds messages back until a majority is known to have them.
 *
 * <p>Aeron's leader counts a returning member's log towards a commit before that member has cut off its tail from an earlier term
 * (aeron-io/aeron#2147). So until every member has been heard from in the present term, a commit counts only once enough
 * followers have witnessed it. A follower knows of itself and the leader, which among three is enough.
 */
public final class Proof {
    private static final long NOT_HEARD = -1;

    @SuppressWarnings("ArrayRecordComponent")
    public record Held(long position, long timeMillis, byte[] message) {}

    private final int self;
    private final long[] witnessed;
    private final Deque<Held> held = new ArrayDeque<>();
    private long term = -1;
    private int leader = NodeFile.NOBODY;

    public Proof(int self, int members) {
        this.self = self;
        this.witnessed = new long[members];
        Arrays.fill(witnessed, NOT_HEARD);
    }

    public long term() {
        return term;
    }

    public int leader() {
        return leader;
    }

    public void onTerm(long newTerm, int newLeader) {
        term = newTerm;
        leader = newLeader;
        Arrays.fill(witnessed, NOT_HEARD);
        witnessed[leader] = Long.MAX_VALUE;
    }

    public void note(Envelope envelope) {
        if (envelope.term() == term) {
            witnessed[envelope.member()] = Math.max(witnessed[envelope.member()], envelope.witnessed());
        }
    }

    /** How far the log shows this member to have witnessed; {@link Long#MAX_VALUE} if nobody needs to know. */
    public long ownWitness() {
        return hasHeardAll() ? Long.MAX_VALUE : witnessed[self];
    }

    private boolean hasHeardAll() {
        for (long position : witnessed) {
            if (position == NOT_HEARD) {
                return false;
            }
        }
        return true;
    }

    /** Whether the message at this position, which this member has been given, may be applied. */
    public boolean isProved(long position) {
        int have = 0;
        for (int member = 0; member < witnessed.length; member++) {
            have += member == self || witnessed[member] >= position ? 1 : 0;
        }
        return 2 * have > witnessed.length || hasHeardAll();
    }

    public boolean isHolding() {
        return !held.isEmpty();
    }

    public void hold(Held message) {
        held.add(message);
    }

    /** The oldest that is held, if it has been proved. */
    public @Nullable Held release() {
        return !held.isEmpty() && isProved(held.element().position) ? held.remove() : null;
    }

    public void save(PacketWriter snapshot) {
        snapshot.put(term).put(leader).put(witnessed).put(held.size());
        held.forEach(each -> snapshot.put(each.position).put(each.timeMillis).put(each.message));
    }

    public void load(PacketReader snapshot) {
        term = snapshot.number();
        leader = (int) snapshot.number();
        System.arraycopy(snapshot.numbers(), 0, witnessed, 0, witnessed.length);
        for (int left = snapshot.count(); left > 0; left--) {
            held.add(new Held(snapshot.number(), snapshot.number(), snapshot.bytes()));
        }
    }
}
