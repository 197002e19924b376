package dev.millrace.cluster.internal.state;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.Value;
import dev.millrace.cluster.internal.lanes.Block;
import dev.millrace.cluster.internal.lanes.Run;
import dev.millrace.cluster.internal.state.Hold.InheritedReader;
import dev.millrace.cluster.internal.state.State.OpenTransaction;
import dev.millrace.internal.append.request.RecentKeys;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.replica.ReplicaStream;
import dev.millrace.internal.schedule.Draft;
import dev.millrace.internal.schedule.Label;
import dev.millrace.internal.schedule.OwnedTimers;
import dev.millrace.internal.schedule.Tickets;
import dev.millrace.internal.schedule.TimerQueue;
import dev.millrace.internal.threads.Words;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.agrona.concurrent.UnsafeBuffer;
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
    private final Run run = new Block();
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
    public Run run() {
        return run;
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
        cancelledAt[bucketOf(0, ticket)] = state.commands;
        boolean[] waited = {false};
        // The files could have a later ticket than the log has given yet.
        applier.on(
                stream,
                local -> waited[0] =
                        ticket <= stream.lastTicket && local.schedules().queue().cancel(ticket));
        return waited[0];
    }

    @Override
    public long editTimers(StreamState input, PacketReader command) {
        long owner = command.number();
        long step = command.number();
        PacketReader.require(owner != 0 && step > 0 && step < 1L << (Long.SIZE - 1 - Origin.OUTPUT_BITS));
        // All of it first, so that a malformed command changes nothing.
        for (PacketReader changes = command.copy(); changes.hasMore(); ) {
            changes.number();
            long dueMillis = changes.number();
            PacketReader.require(dueMillis >= 0);
            Tickets.checkDue(dueMillis);
            byte[] entry = changes.bytes();
            if (entry.length > Command.MOST_BATCH_BYTES) {
                throw Failures.tooLargeForCluster(Command.MOST_BATCH_BYTES);
            }
            PacketReader.require(entry.length == 0 || Draft.isSound(entry, dueMillis));
        }
        if (step > input.timerSteps.getOrDefault(owner, 0L)) {
            input.timerSteps.put(owner, step);
            editTimers(input, owner, command);
        }
        return input.timerSteps.getOrDefault(owner, 0L);
    }

    private void editTimers(StreamState input, long owner, PacketReader changes) {
        while (changes.hasMore()) {
            long number = changes.number();
            long dueMillis = changes.number();
            UnsafeBuffer entry = new UnsafeBuffer(changes.bytes());
            if (entry.capacity() == 0) {
                cancelledAt[bucketOf(owner, number)] = state.commands;
                applier.on(
                        input,
                        local -> timersOf(input, local, owner)
                                .cancel(local.schedules().queue(), number, 0));
            } else {
                input.lastTicket = nextTicket(input);
                applier.on(
                        input,
                        local -> timersOf(input, local, owner)
                                .add(local.schedules().enlisted(), number, entry, dueMillis, input.lastTicket));
                state.expectDue(input, dueMillis);
            }
        }
    }

    private static OwnedTimers timersOf(StreamState stream, ReplicaStream local, long owner) {
        return stream.stageTimers.computeIfAbsent(
                owner, absent -> new OwnedTimers(local.schedules().queue(), owner));
    }

    /** Of a stage's own ticket, or with an owner of 0 of the stream's. */
    private static int bucketOf(long owner, long ticket) {
        return (int) (Words.mix(Words.mix(1, ticket), owner) >>> (Long.SIZE - BUCKET_BITS));
    }

    @Override
    public @Nullable PacketWriter proposeDue(long nowMillis) {
        PacketWriter command = Command.APPEND_DUE.begin().put(state.commands);
        int emptyLength = command.length();
        List<StreamState> due = state.byName.values().stream()
                .filter(stream -> stream.notBeforeMillis <= nowMillis && takesDue(stream))
                .sorted(Comparator.comparingLong(stream -> stream.notBeforeMillis))
                .toList();
        for (int i = 0; i < due.size() && command.length() < ENOUGH_BYTES; i++) {
            StreamState stream = due.get(i);
            applier.on(stream, local -> propose(stream, local.schedules().queue(), nowMillis, command));
        }
        state.notBeforeMillis = state.byName.values().stream()
                .mapToLong(stream -> Math.max(stream.notBeforeMillis, takesDue(stream) ? 0 : nowMillis + RETRY_MILLIS))
                .min()
                .orElse(Long.MAX_VALUE);
        return command.length() == emptyLength ? null : command;
    }

    private boolean takesDue(StreamState stream) {
        return stream.hasRoom() && !state.isHeld(stream.name);
    }

    private static void propose(StreamState stream, TimerQueue queue, long nowMillis, PacketWriter command) {
        PacketWriter entries = new PacketWriter();
        queue.visitFirst(
                MOST_DUE_AT_ONCE,
                nowMillis,
                (entry, label) -> entries.put(entry.ticket())
                                .put(entry.due().toEpochMilli())
                                .put(label.buffer(), 0, label.length())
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
            while (stream != null && takesDue(stream) && entries.hasMore()) {
                long ticket = entries.number();
                long dueMillis = entries.number();
                Label label = Label.read(entries.part());
                if (dueMillis > state.nowMillis
                        || cancelledAt[bucketOf(0, ticket)] > seen
                        || (label.owner() != 0 && cancelledAt[bucketOf(label.owner(), label.number())] > seen)) {
                    // Those behind it keep their order.
                    break;
                }
                applier.appendScheduled(stream, ticket, label, entries.fields());
                Optional.ofNullable(stream.stageTimers.get(label.owner()))
                        .ifPresent(timers -> timers.forget(label.number()));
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
    public void saveStream(StreamState stream, PacketWriter snapshot) {
        stream.scheduleKeys.forget(RecentKeys.expiry(stream.settings, state.nowMillis));
        StreamState.saveKeys(stream.scheduleKeys, snapshot);
        snapshot.put(stream.timerSteps.size());
        stream.timerSteps.forEach((owner, step) -> snapshot.put(owner).put(step));
        snapshot.put(stream.inheritedReaders.size());
        stream.inheritedReaders.forEach(
                (name, reader) -> snapshot.put(name).put(reader.next()).put(reader.user()));
    }

    @Override
    public void loadStream(StreamState stream, PacketReader snapshot) {
        StreamState.loadKeys(stream.scheduleKeys, snapshot);
        for (int left = snapshot.count(); left > 0; left--) {
            stream.timerSteps.put(snapshot.number(), snapshot.number());
        }
        for (int left = snapshot.count(); left > 0; left--) {
            stream.inheritedReaders.put(
                    snapshot.name(), new InheritedReader(snapshot.number(), (int) snapshot.number()));
        }
    }

    @Override
    public void save(PacketWriter snapshot) {
        snapshot.put(state.lastIdNanos).put(appendedAt).put(cancelledAt).put(state.transactions.size());
        state.transactions.forEach((owner, open) -> open.save(snapshot.put(owner)));
    }

    @Override
    public void load(PacketReader snapshot) {
        state.lastIdNanos = snapshot.number();
        appendedAt = snapshot.number();
        System.arraycopy(snapshot.numbers(), 0, cancelledAt, 0, cancelledAt.length);
        for (int left = snapshot.count(); left > 0; left--) {
            state.transactions.put(snapshot.number(), OpenTransaction.load(snapshot));
        }
    }
}
