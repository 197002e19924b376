package dev.millrace.cluster.internal.aeron;

import dev.millrace.cluster.internal.state.Envelope;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.NodeFile;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.cluster.codecs.CloseReason;
import io.aeron.cluster.service.ClientSession;
import io.aeron.cluster.service.Cluster;
import io.aeron.cluster.service.ClusteredService;
import io.aeron.logbuffer.Header;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.AgentTerminationException;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Feeds Aeron's log to the machine. Aeron skips a message at which a service throws, so after any failure this one applies nothing
 * more, takes no snapshot, and has the node leave the cluster.
 */
public final class Service implements ClusteredService {

    /** What this member has been given, as a forwarder vouches for it. */
    public record Witness(long term, long position) {}

    private final Machine machine;
    private final Proof proof;
    private final int members;
    private final byte[] genesis;
    private final Gate gate;
    private final NodeFile status;
    private final Pace pace;
    private final CompletableFuture<Throwable> failure;
    private @Nullable Cluster cluster;
    private volatile Witness witness = new Witness(-1, 0);
    private volatile long ownWitness;
    private volatile boolean started;
    private volatile boolean leads;
    private volatile long applied;
    private volatile long snapshotPosition;
    private volatile int snapshotBytes;
    private volatile long lastToWitness;

    public Service(
            Machine machine,
            int self,
            int members,
            byte[] genesis,
            Gate gate,
            NodeFile status,
            Pace pace,
            CompletableFuture<Throwable> failure) {
        this.machine = machine;
        this.proof = new Proof(self, members);
        this.members = members;
        this.genesis = genesis;
        this.gate = gate;
        this.status = status;
        this.pace = pace;
        this.failure = failure;
    }

    /** For what is sent to the services. */
    public Seal newSeal() {
        return gate.newSeal();
    }

    public Witness witness() {
        return witness;
    }

    /** Whether some member may be holding a message back until this one has witnessed it. */
    public boolean owesWitness() {
        return ownWitness < lastToWitness;
    }

    /** How far the log shows it to have. */
    public long ownWitness() {
        return ownWitness;
    }

    public boolean isStarted() {
        return started;
    }

    public boolean leads() {
        return leads;
    }

    public long applied() {
        return applied;
    }

    /** Whether the log since the last snapshot is over {@code bytes}, and is much larger than a snapshot. */
    public boolean isSnapshotDue(long bytes) {
        return applied - snapshotPosition > Math.max(bytes, 4L * snapshotBytes);
    }

    @Override
    public void onStart(Cluster running, @Nullable Image snapshot) {
        cluster = running;
        guarded(() -> {
            if (snapshot == null) {
                machine.load(new PacketReader(genesis));
            } else {
                PacketWriter whole = new PacketWriter();
                while (!snapshot.isEndOfStream()) {
                    if (snapshot.isClosed()) {
                        throw new IllegalStateException("The snapshot ended early.");
                    }
                    running.idleStrategy()
                            .idle(snapshot.poll(
                                    (buffer, offset, length, header) -> whole.append(buffer, offset, length), 64));
                }
                PacketReader saved =
                        gate.openSnapshot(new PacketReader(whole.buffer(), 0, whole.length()), running.logPosition());
                proof.load(saved);
                machine.load(saved);
                snapshotPosition = running.logPosition();
                snapshotBytes = whole.length();
                lastToWitness = snapshotPosition;
                status.setLeader(proof.leader());
                moveTo(snapshotPosition);
            }
            started = true;
        });
    }

    @Override
    public void onSessionMessage(
            ClientSession session, long timestamp, DirectBuffer buffer, int offset, int length, Header header) {
        guarded(() -> {
            PacketReader whole = gate.admit(new PacketReader(buffer, offset, length));
            if (whole == null) {
                return;
            }
            PacketReader message = whole.copy();
            Envelope envelope = envelopeOf(message);
            if (envelope == null) {
                return;
            }

            proof.note(envelope);
            for (Proof.Held held = proof.release(); held != null; held = proof.release()) {
                PacketReader content = new PacketReader(held.message());
                apply(held.position(), held.timeMillis(), Envelope.read(content, members), content);
            }
            if (envelope.kind() != Envelope.Kind.WITNESS) {
                if (!proof.isHolding() && proof.isProved(header.position())) {
                    apply(header.position(), timestamp, envelope, message);
                } else {
                    proof.hold(new Proof.Held(
                            header.position(),
                            timestamp,
                            new PacketWriter()
                                    .append(whole.buffer(), whole.offset(), whole.remaining())
                                    .toBytes()));
                }
            }
            moveTo(header.position());
            lastToWitness = envelope.kind() == Envelope.Kind.WITNESS ? lastToWitness : header.position();
        });
    }

    private @Nullable Envelope envelopeOf(PacketReader message) {
        try {
            return Envelope.read(message, members);
        } catch (IllegalArgumentException droppedOnEveryMember) {
            return null;
        }
    }

    private void apply(long position, long timeMillis, Envelope envelope, PacketReader content) {
        machine.apply(timeMillis, envelope, content);
        applied = position;
        status.setPosition(position);
    }

    private void moveTo(long position) {
        witness = new Witness(proof.term(), position);
        ownWitness = proof.ownWitness();
    }

    @Override
    public void onNewLeadershipTermEvent(
            long term,
            long position,
            long timestamp,
            long termBase,
            int leader,
            int logSession,
            TimeUnit unit,
            int appVersion) {
        proof.onTerm(term, leader);
        status.setLeader(leader);
        moveTo(position);
        lastToWitness = position;
    }

    @Override
    public void onTakeSnapshot(ExclusivePublication publication) {
        pace.noteTraffic();
        guarded(() -> {
            PacketWriter plain = gate.beginSnapshot();
            proof.save(plain);
            machine.save(plain);
            long position = Objects.requireNonNull(cluster).logPosition();
            UnsafeBuffer snapshot = new UnsafeBuffer(gate.sealSnapshot(plain, position));
            IdleStrategy idle = Objects.requireNonNull(cluster).idleStrategy();
            for (int offset = 0; offset < snapshot.capacity(); ) {
                int length = Math.min(publication.maxPayloadLength(), snapshot.capacity() - offset);
                long result = publication.offer(snapshot, offset, length);
                if (result == Publication.CLOSED
                        || result == Publication.NOT_CONNECTED
                        || result == Publication.MAX_POSITION_EXCEEDED) {
                    throw new IllegalStateException("The archive stopped taking the snapshot.");
                }
                offset += result > 0 ? length : 0;
                idle.idle(result > 0 ? 1 : 0);
            }
            snapshotPosition = position;
            snapshotBytes = snapshot.capacity();
        });
        if (failure.isDone()) {
            throw new AgentTerminationException("This member is leaving, so its snapshot would be wrong.");
        }
    }

    private void guarded(Runnable work) {
        try {
            if (!failure.isDone()) {
                work.run();
            }
        } catch (RuntimeException | Error e) {
            failure.complete(e);
        }
    }

    @Override
    public void onRoleChange(Cluster.Role role) {
        leads = role == Cluster.Role.LEADER;
    }

    @Override
    public void onSessionOpen(ClientSession session, long timestamp) {}

    @Override
    public void onSessionClose(ClientSession session, long timestamp, CloseReason reason) {}

    @Override
    public void onTimerEvent(long correlationId, long timestamp) {}

    @Override
    public void onTerminate(Cluster ending) {}
}
