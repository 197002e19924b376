package dev.millrace.cluster.internal.state;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Command;
import org.jspecify.annotations.Nullable;

/** One member's messages, each accepted once and in order, and what it last reported. */
public final class Member {
    private final PacketWriter parts = new PacketWriter();
    private volatile long token;
    private volatile long number;
    private boolean oversized;
    /** Of its last report, which renews its lease; 0 once that has run out. */
    volatile long renewal;

    boolean draining;
    volatile long position;
    volatile long reportedAtMillis = -1;

    public long token() {
        return token;
    }

    /** Of the last message that was accepted under the token. */
    public long number() {
        return number;
    }

    public long renewal() {
        return renewal;
    }

    public boolean isPresent() {
        return renewal != 0;
    }

    /** How much of the log it has applied. */
    public long position() {
        return position;
    }

    /** The commands that this message completes, valid until the next call; null if none. */
    @Nullable
    PacketReader accept(Envelope envelope, PacketReader content) {
        if (envelope.kind() == Envelope.Kind.HELLO) {
            // So a late one from a process that has died cannot displace its successor's.
            if (envelope.number() == token) {
                number = 0;
                token = envelope.token();
                forgetParts();
            }
            return null;
        }
        if (envelope.kind() == Envelope.Kind.WITNESS || envelope.token() != token || envelope.number() != number + 1) {
            return null;
        }
        number = envelope.number();
        if (envelope.kind() == Envelope.Kind.LAST && parts.length() == 0 && !oversized) {
            return content;
        }
        oversized |= parts.length() + content.remaining() > 2 * Command.MOST_BYTES;
        if (!oversized) {
            parts.append(content.buffer(), content.offset(), content.remaining());
        }
        if (envelope.kind() == Envelope.Kind.PART) {
            return null;
        }
        PacketReader whole = oversized ? null : new PacketReader(parts.buffer(), 0, parts.length());
        forgetParts();
        return whole;
    }

    private void forgetParts() {
        parts.clear();
        oversized = false;
    }

    void save(PacketWriter snapshot) {
        snapshot.put(token)
                .put(number)
                .put(position)
                .put(reportedAtMillis)
                .put(renewal)
                .put(draining)
                .put(oversized)
                .put(parts.toBytes());
    }

    void load(PacketReader snapshot) {
        token = snapshot.number();
        number = snapshot.number();
        position = snapshot.number();
        reportedAtMillis = snapshot.number();
        renewal = snapshot.number();
        draining = snapshot.flag();
        oversized = snapshot.flag();
        PacketReader saved = snapshot.part();
        parts.append(saved.buffer(), saved.offset(), saved.remaining());
    }
}
