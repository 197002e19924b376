package dev.millrace.cluster.internal.state;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.Value;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.schedule.Tickets;
import dev.millrace.internal.schedule.TimerQueue;
import dev.millrace.internal.threads.Words;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Scheduled entries and values are in the store's files, which in a replay may be ahead of the command. So nothing that is
 * read from them may decide what a stream gets. The leader logs the entries that are due, with their fields, and the state
 * only has to tell whether one has been cancelled or appended since it looked.
 */
final class CurrentRules implements Rules {
    static final int VERSION = 2;

    private static final int MOST_DUE_AT_ONCE = 1024;
    private static final int ENOUGH_BYTES = 64 << 10;
    private static final long RETRY_MILLIS = 5;
    private static final int BUCKET_BITS = 10;

    private final State state;
    private final Applier applier;
    // The latest command to cancel any of the tickets with one hash. One that only shares the hash is sent again.
    private final long[] cancelledAt = new long[1 << BUCKET_BITS];
    private long appendedAt;

    CurrentRules(State state, Applier applier) {
        this.state = state;
        this.applier = applier;
    }

    @Override
    public int version() {
        return VERSION;
    }

    @Override
    public GroupSettings groupDefaults() {
        return GroupSettings.defaults();
    }

    @Override
    public long nextTicket(StreamState stream) {
        return Tickets.after(stream.lastTicket, state.nowMillis);
    }

    @Override
    public void schedule(StreamState stream, ScheduledEntry entry) {
        long dueMillis = entry.due().toEpochMilli();
        applier.on(stream, local -> local.schedules().add(entry.ticket(), dueMillis, entry.fields()));
        state.expectDue(stream, dueMillis);
    }

    @Override
    public boolean cancel(StreamState stream, long ticket) {
        cancelledAt[bucketOf(ticket)] = state.commands;
        boolean[] waited = {false};
        // The files could have a later ticket than the log has given yet.
        applier.on(
                stream,
                local -> waited[0] =
                        ticket <= stream.lastTicket && local.schedules().queue().cancel(ticket));
        return waited[0];
    }

    private static int bucketOf(long ticket) {
        return (int) (Words.mix(Words.mix(1, ticket), 0) >>> (Long.SIZE - BUCKET_BITS));
    }

    @Override
    public @Nullable PacketWriter proposeDue(long nowMillis) {
        PacketWriter command = Command.APPEND_DUE.begin().put(state.commands);
        int emptyLength = command.length();
        List<StreamState> due = state.byName.values().stream()
                .filter(stream -> stream.notBeforeMillis <= nowMillis && stream.hasRoom())
                .sorted(Comparator.comparingLong(stream -> stream.notBeforeMillis))
                .toList();
        for (int i = 0; i < due.size() && command.length() < ENOUGH_BYTES; i++) {
            StreamState stream = due.get(i);
            applier.on(stream, local -> propose(stream, local.schedules().queue(), nowMillis, command));
        }
        state.notBeforeMillis = state.byName.values().stream()
                .mapToLong(stream -> Math.max(stream.notBeforeMillis, stream.hasRoom() ? 0 : nowMillis + RETRY_MILLIS))
                .min()
                .orElse(Long.MAX_VALUE);
        return command.length() == emptyLength ? null : command;
    }

    private static void propose(StreamState stream, TimerQueue queue, long nowMillis, PacketWriter command) {
        PacketWriter entries = new PacketWriter();
        queue.visitFirst(
                MOST_DUE_AT_ONCE,
                nowMillis,
                entry -> entries.put(entry.ticket())
                                .put(entry.due().toEpochMilli())
                                .put(entry.fields())
                                .length()
                        < ENOUGH_BYTES);
        if (entries.length() > 0) {
            command.put(stream.identity).put(entries.buffer(), 0, entries.length());
        }
        stream.notBeforeMillis = queue.notBeforeMillis();
    }

    @Override
    public void appendDue(PacketReader command) {
        long seen = command.number();
        if (appendedAt > seen) {
            return;
        }
        appendedAt = state.commands;
        while (command.hasMore()) {
            StreamState stream = state.byIdentity.get(command.number());
            PacketReader entries = command.part();
            while (stream != null && stream.hasRoom() && entries.hasMore()) {
                long ticket = entries.number();
                if (entries.number() > state.nowMillis || cancelledAt[bucketOf(ticket)] > seen) {
                    // Those behind it keep their order.
                    break;
                }
                applier.appendScheduled(stream, ticket, entries.fields());
            }
        }
    }

    @Override
    public Optional<Value> exchange(Name key, Optional<Value> expected, Optional<Value> next) {
        // Nobody waits for the answer to a command that the files have had.
        return applier.onValues(values -> values.stamp() >= state.commands
                ? Optional.empty()
                : values.compareAndExchange(key, expected, next, state.nowMillis, state.commands));
    }

    @Override
    public void save(PacketWriter snapshot) {
        snapshot.put(state.lastIdNanos).put(appendedAt).put(cancelledAt);
    }

    @Override
    public void load(PacketReader snapshot) {
        state.lastIdNanos = snapshot.number();
        appendedAt = snapshot.number();
        System.arraycopy(snapshot.numbers(), 0, cancelledAt, 0, cancelledAt.length);
    }
}
