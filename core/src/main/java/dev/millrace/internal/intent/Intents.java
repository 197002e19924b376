package dev.millrace.internal.intent;

import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * What a run of the journal's {@link Checked} records says. Each is a kind, a step's number and a body.
 *
 * <pre>
 * kind      number                                      body
 * INTENT    of a transaction's first step               its steps
 * VOID      of a step that changed nothing
 * SETTLED   up to which the steps are on the device     the last ticket of the next step's stream
 * LOST      the last that was known at a recovery
 * </pre>
 */
public final class Intents {
    /** The kinds of record. Their order is stored. */
    public enum Kind {
        INTENT,
        VOID,
        SETTLED,
        LOST
    }

    /** A transaction's last step, which does nothing, follows these. So a later change bears a higher number than any of them. */
    public final NavigableMap<Long, byte[]> steps = new TreeMap<>();

    final List<Long> lost = new ArrayList<>();
    long settled;
    long last;
    long ticket;
    long end;

    /** Reads as far as the records are whole. {@code bytes} are the file's from {@code offset}. */
    Intents(byte[] bytes, long offset) {
        PacketReader file = new PacketReader(bytes);
        end = offset;
        try {
            while (file.hasMore() && Checked.read(file.bytes(), this::add) != null) {
                end = offset + file.offset();
            }
        } catch (IllegalArgumentException cutShort) {
            // A death or a power loss came first, so none of it was relied on.
        }
    }

    private Kind add(PacketReader record) {
        Kind kind = record.oneOf(Kind.values());
        long number = record.number();
        switch (kind) {
            case INTENT -> {
                while (record.hasMore()) {
                    steps.put(number++, record.bytes());
                }
            }
            case VOID -> steps.remove(number);
            case SETTLED -> {
                settled = number;
                ticket = record.number();
            }
            case LOST -> lost.add(number);
        }
        last = Math.max(last, number);
        return kind;
    }

    static byte[] record(Kind kind, long number, byte[] body) {
        PacketWriter packet = new PacketWriter().put(kind).put(number).append(new UnsafeBuffer(body), 0, body.length);
        return Checked.appendTo(new PacketWriter(), packet).toBytes();
    }

    /** The highest number that the records have used. */
    public long last() {
        return last;
    }

    public long settled() {
        return settled;
    }

    /** As of the last SETTLED record. */
    public long ticket() {
        return ticket;
    }
}
