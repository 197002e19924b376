package dev.millrace.cluster.internal.forward;

import dev.millrace.cluster.internal.aeron.Seal;
import dev.millrace.cluster.internal.aeron.Service;
import dev.millrace.cluster.internal.aeron.Session;
import dev.millrace.cluster.internal.aeron.Stack;
import dev.millrace.cluster.internal.state.Envelope;
import dev.millrace.cluster.internal.state.Member;
import dev.millrace.internal.codec.PacketWriter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * This member's numbered messages. It sends each again until its own machine has accepted it, which happens once, in order.
 *
 * <p>Nothing is sent before the member's token has been replaced. By then all that an earlier process sent has been applied here, or never will be.
 */
final class Channel {
    private static final int WINDOW_BYTES = 1 << 20;
    private static final int BUSY_MESSAGES = 3;
    private static final long RESEND_NS = TimeUnit.SECONDS.toNanos(1);
    private static final long RECONNECT_NS = TimeUnit.MILLISECONDS.toNanos(1_500);
    private static final long REPEAT_NS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Session session;
    private final Service service;
    private final Seal seal;
    private final Member own;
    private final int self;
    private final long token;
    private final PacketWriter packet = new PacketWriter();
    // Together, the messages above `accepted` up to `queued`.
    private final Deque<byte[]> offered = new ArrayDeque<>();
    private final Deque<byte[]> waiting = new ArrayDeque<>();
    private long queued;
    private long accepted;
    private long unacceptedBytes;
    private long generation;
    private long resentAtNs = System.nanoTime();
    private long progressAtNs = resentAtNs;
    private long greetedAtNs = resentAtNs;
    private long witnessedAtNs = resentAtNs;
    private long witnessed;

    Channel(Session session, Service service, Member own, int self, long token) {
        this.session = session;
        this.service = service;
        this.seal = service.newSeal();
        this.own = own;
        this.self = self;
        this.token = token;
    }

    boolean hasRoom() {
        return own.token() == token && session.isConnected() && unacceptedBytes < WINDOW_BYTES;
    }

    /** The number that the next message ends at or above. */
    long nextNumber() {
        return queued + 1;
    }

    boolean isAccepted(long number) {
        return accepted >= number;
    }

    /** Whether so many messages are under way that more can wait until the next is accepted. */
    boolean isBusy() {
        return queued - accepted >= BUSY_MESSAGES;
    }

    /** Whether it is connecting, held back or overdue, none of which ends with a wake-up. */
    boolean mustPoll(long nowNs) {
        return !session.isConnected()
                || own.token() != token
                || !waiting.isEmpty()
                || (queued > accepted && nowNs - progressAtNs > REPEAT_NS);
    }

    /** Whether messages have been getting through. */
    boolean isFlowing(long nowNs) {
        return queued == accepted || nowNs - progressAtNs < RESEND_NS;
    }

    void send(PacketWriter commands) {
        progressAtNs = queued == accepted ? System.nanoTime() : progressAtNs;
        for (int offset = 0; offset < commands.length(); offset += Stack.MOST_MESSAGE_BYTES) {
            int length = Math.min(Stack.MOST_MESSAGE_BYTES, commands.length() - offset);
            Envelope.Kind kind = offset + length < commands.length() ? Envelope.Kind.PART : Envelope.Kind.LAST;
            byte[] message = seal.seal(begin(kind, ++queued).append(commands.buffer(), offset, length));
            waiting.add(message);
            unacceptedBytes += message.length;
        }
        offerWaiting();
    }

    private PacketWriter begin(Envelope.Kind kind, long number) {
        Service.Witness witness = service.witness();
        return new Envelope(self, kind, token, number, witness.term(), witness.position()).writeTo(packet.clear());
    }

    int poll(long nowNs) {
        int work = session.poll();
        // Read once, since a HELLO that named its own token would restart the numbering each time it was replayed.
        long known = own.token();
        boolean greeted = known == token;
        for (; greeted && accepted < own.number(); accepted++) {
            unacceptedBytes -= (offered.isEmpty() ? waiting : offered).remove().length;
            progressAtNs = nowNs;
            resentAtNs = nowNs;
        }
        if (session.generation() != generation
                || (queued > accepted && nowNs - Math.max(resentAtNs, progressAtNs) > RESEND_NS)) {
            progressAtNs = session.generation() != generation ? nowNs : progressAtNs;
            generation = session.generation();
            resentAtNs = nowNs;
            while (!offered.isEmpty()) {
                waiting.push(offered.removeLast());
            }
        }
        if (session.isConnected() && (queued > accepted || !greeted) && nowNs - progressAtNs > RECONNECT_NS) {
            session.close();
        }
        if (!greeted && nowNs - greetedAtNs > 5 * REPEAT_NS) {
            greetedAtNs = nowNs;
            work += offer(seal.seal(begin(Envelope.Kind.HELLO, known))) ? 1 : 0;
        }
        return work + witness(nowNs) + offerWaiting();
    }

    private int witness(long nowNs) {
        long position = service.witness().position();
        // One at a time, unless it seems lost.
        if (!service.owesWitness() || (nowNs - witnessedAtNs < REPEAT_NS && service.ownWitness() < witnessed)) {
            return 0;
        }
        witnessedAtNs = nowNs;
        witnessed = position;
        return offer(seal.seal(begin(Envelope.Kind.WITNESS, 0))) ? 1 : 0;
    }

    private boolean offer(byte[] message) {
        return session.offer(new UnsafeBuffer(message), message.length);
    }

    private int offerWaiting() {
        int count = 0;
        for (; !waiting.isEmpty() && offer(waiting.element()); count++) {
            offered.add(waiting.remove());
        }
        return count;
    }
}
