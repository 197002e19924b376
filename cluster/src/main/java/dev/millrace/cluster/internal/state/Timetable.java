package dev.millrace.cluster.internal.state;

import dev.millrace.ScheduledEntry;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.schedule.Tickets;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/** A stream's scheduled entries. They are on the node's heap. */
final class Timetable {
    static final long NEVER = Long.MAX_VALUE;

    private static final int BYTES_AROUND_EACH = 200;

    private final NavigableSet<ScheduledEntry> byDue =
            new TreeSet<>(Comparator.comparing(ScheduledEntry::due).thenComparingLong(ScheduledEntry::ticket));
    private final Map<Long, ScheduledEntry> byTicket = new HashMap<>();
    private long lastTicket;
    private long bytes;

    long bytes() {
        return bytes;
    }

    long nextDueMillis() {
        return byDue.isEmpty() ? NEVER : byDue.first().due().toEpochMilli();
    }

    long newTicket(long nowMillis) {
        return Tickets.after(lastTicket, nowMillis);
    }

    void add(ScheduledEntry entry) {
        byDue.add(entry);
        byTicket.put(entry.ticket(), entry);
        lastTicket = Math.max(lastTicket, entry.ticket());
        bytes += bytesOf(entry);
    }

    boolean remove(long ticket) {
        ScheduledEntry entry = byTicket.remove(ticket);
        if (entry != null) {
            byDue.remove(entry);
            bytes -= bytesOf(entry);
        }
        return entry != null;
    }

    ScheduledEntry removeFirst() {
        ScheduledEntry first = byDue.first();
        remove(first.ticket());
        return first;
    }

    private static long bytesOf(ScheduledEntry entry) {
        return (long) BYTES_AROUND_EACH + RawFields.of(entry.fields()).bytes();
    }

    void describe(int most, PacketWriter reply) {
        reply.put(byDue.size()).put(Math.min(most, byDue.size()));
        byDue.stream()
                .limit(most)
                .forEach(entry -> reply.put(entry.ticket())
                        .put(entry.due().toEpochMilli())
                        .put(entry.fields()));
    }

    void save(PacketWriter snapshot) {
        describe(Integer.MAX_VALUE, snapshot.put(lastTicket));
    }

    void load(PacketReader snapshot) {
        lastTicket = snapshot.number();
        snapshot.number();
        for (int left = snapshot.count(); left > 0; left--) {
            add(new ScheduledEntry(snapshot.number(), Instant.ofEpochMilli(snapshot.number()), snapshot.fields()));
        }
    }
}
