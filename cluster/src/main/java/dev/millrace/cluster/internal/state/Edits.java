package dev.millrace.cluster.internal.state;

import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.References;
import dev.millrace.ScheduledEntry;
import dev.millrace.StreamId;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.schedule.Tickets;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The commands that append, schedule and remove single entries. */
record Edits(State state, Applier applier) {
    private static final long MOST_SCHEDULED_BYTES = 256 << 20;
    private static final int MOST_DUE_AT_ONCE = 1024;

    void append(StreamState stream, PacketReader command, PacketWriter reply) {
        RawFields fields = stream.admit(command.fields());
        AppendRequest request = new AppendRequest(
                command.numbers(), command.flag() ? new AppendRequest.Key(command.name(), command.name()) : null);
        AppendRequest.Key key = request.key();
        long expiredUpTo = state.nowMillis - stream.settings.idempotenceWindow().toMillis();
        StreamId earlier = key == null ? null : stream.keys.find(key, expiredUpTo);
        if (earlier != null) {
            reply.put(earlier).put(true);
            applier.on(
                    stream,
                    local -> local.log()
                            .control()
                            .counter(LogControl.Counter.IDEMPOTENT_REPEATS)
                            .increment());
            return;
        }
        if (stream.room() <= 0) {
            throw new MillraceException(
                    Reason.BACK_PRESSURED,
                    "A group or reader has left %d entries of %s unacknowledged, which is the limit. Let it catch up, or raise maxBacklog."
                            .formatted(stream.settings.maxBacklog(), stream.description()));
        }
        if (key != null) {
            Stream.of(key.producer(), key.value()).forEach(Catalogue::checkName);
        }
        stream.next(request.id(), state.nowMillis);
        if (key != null) {
            stream.keys.forgetExpired(expiredUpTo);
            stream.keys.remember(key, stream.lastId(), stream.settings.idempotenceKeys());
        }
        reply.put(stream.lastId()).put(false);
        applier.on(stream, local -> {
            if (key != null && stream.lastOrdinal > local.writer().lastOrdinal()) {
                local.writer().expectKey(key);
            }
            request.addKeyTo(local.writer().tags());
            Applier.append(local, stream, fields, false);
        });
    }

    /** With ACKED, it spares what groups and the other machines need, which its sender could not know. */
    void remove(StreamState stream, int member, PacketReader command, PacketWriter reply) {
        long below = command.number();
        long[] holes = command.numbers();
        boolean byId = command.flag();
        References references = command.oneOf(References.values());
        PacketReader.require(below >= 0
                && below <= stream.lastOrdinal + 1
                && Arrays.stream(holes).allMatch(hole -> hole > 0 && hole <= stream.lastOrdinal));
        stream.requireDeletable();
        long spared = IntStream.range(0, stream.holds.length)
                .filter(other -> references == References.ACKED && other != member)
                .mapToLong(other -> Math.min(stream.holds[other].needed(), stream.holds[other].unarchived()))
                .min()
                .orElse(Hold.NOTHING);
        Collection<GroupState> sparing = references == References.ACKED ? stream.groups.values() : List.of();
        long neededByGroups = sparing.isEmpty() ? Hold.NOTHING : stream.firstNeededByGroups();
        Removal removal = new Removal(
                stream.trim(Math.min(below, Math.min(spared, neededByGroups))),
                Arrays.stream(holes)
                        .filter(hole -> hole < spared && sparing.stream().noneMatch(group -> group.needs(hole)))
                        .toArray(),
                byId,
                references);
        long[] removed = {0};
        applier.on(stream, local -> removed[0] = local.remove(removal));
        reply.put(removed[0]);
    }

    /** A trim by the settings, which may have changed since it was decided. */
    void retain(StreamState stream, PacketReader command) {
        long[] settings = command.numbers();
        long below = command.number();
        PacketReader.require(below >= 0 && below <= stream.lastOrdinal + 1);
        stream.requireDeletable();
        if (Arrays.equals(settings, SettingsCodec.encode(stream.settings))) {
            long bound = stream.trim(Math.min(below, stream.firstKept()));
            applier.on(stream, local -> Removal.trimBelow(local.log(), bound));
        }
    }

    long schedule(StreamState stream, PacketReader command) {
        Fields fields = command.fields();
        long dueMillis = command.number();
        stream.admit(fields);
        PacketReader.require(dueMillis >= 0);
        Tickets.checkDue(dueMillis);
        if (state.scheduling.values().stream()
                        .mapToLong(each -> each.timetable.bytes())
                        .sum()
                > MOST_SCHEDULED_BYTES) {
            throw new MillraceException(
                    Reason.TOO_LARGE,
                    "A cluster holds 256 MiB of scheduled entries, and has that. Cancel some, or wait until they are due.");
        }
        long ticket = stream.timetable.newTicket(state.nowMillis);
        stream.timetable.add(new ScheduledEntry(ticket, Instant.ofEpochMilli(dueMillis), fields));
        state.noteTimetable(stream);
        return ticket;
    }

    boolean cancel(StreamState stream, PacketReader command) {
        boolean inTime = stream.timetable.remove(command.number());
        state.noteTimetable(stream);
        return inTime;
    }

    void appendDue() {
        for (StreamState stream : List.copyOf(state.scheduling.values())) {
            for (int left = MOST_DUE_AT_ONCE; left > 0 && nextDueMillis(stream) <= state.nowMillis; left--) {
                ScheduledEntry entry = stream.timetable.removeFirst();
                stream.next(state.nowMillis);
                applier.on(stream, local -> {
                    local.writer().tags().add(EntryTags.TICKET, entry.ticket());
                    Applier.append(local, stream, RawFields.of(entry.fields()), false);
                });
            }
            state.noteTimetable(stream);
        }
    }

    /** Never, while the stream can take no entry. */
    static long nextDueMillis(StreamState stream) {
        return stream.room() <= 0 || stream.isNearlyExhausted() ? Timetable.NEVER : stream.timetable.nextDueMillis();
    }
}
