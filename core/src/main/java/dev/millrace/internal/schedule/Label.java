package dev.millrace.internal.schedule;

import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What tells a repeat of a scheduled entry. It is in the entry's record, and goes to the stream with it as a tag, so a power
 * loss that keeps either one keeps the label.
 *
 * <pre>
 * an idempotency key   varint 0, the producer's name, the key
 * a stage's timer      varint owner, varint number, and then 1 if recovery put the record back
 * </pre>
 */
public final class Label {
    public static final Label NONE = new Label();

    private final PacketWriter bytes = new PacketWriter();
    private AppendRequest.@Nullable Key key;
    private long owner;
    private long number;
    private boolean restored;

    public static Label of(AppendRequest.@Nullable Key key) {
        if (key == null) {
            return NONE;
        }
        Label label = new Label();
        label.key = key;
        label.bytes.put(0).put(key.producer()).put(key.value());
        return label;
    }

    public static Label ofStage(long owner, long number) {
        return new Label().set(owner, number);
    }

    public static Label read(PacketReader packet) {
        if (!packet.hasMore()) {
            return NONE;
        }
        long owner = packet.number();
        if (owner == 0) {
            return of(new AppendRequest.Key(packet.name(), packet.name()));
        }
        Label label = ofStage(owner, packet.number());
        return packet.hasMore() ? label.restored() : label;
    }

    /** A stage uses one label for all its timers, so as not to allocate. */
    Label set(long newOwner, long newNumber) {
        owner = newOwner;
        number = newNumber;
        bytes.clear().put(owner).put(number);
        return this;
    }

    /** For a record that is put back after a power loss. The stage's earlier timers may be lost still. */
    Label restored() {
        if (owner == 0) {
            return this;
        }
        Label label = ofStage(owner, number);
        label.restored = true;
        label.bytes.put(true);
        return label;
    }

    AppendRequest.@Nullable Key key() {
        return key;
    }

    /** 0 unless it is a stage's. */
    public long owner() {
        return owner;
    }

    /** The ticket that the stage knows it by. */
    public long number() {
        return number;
    }

    boolean isRestored() {
        return restored;
    }

    public DirectBuffer buffer() {
        return bytes.buffer();
    }

    public int length() {
        return bytes.length();
    }
}
