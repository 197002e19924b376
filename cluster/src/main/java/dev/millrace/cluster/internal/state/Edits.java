package dev.millrace.cluster.internal.state;

import dev.millrace.Fields;
import dev.millrace.References;
import dev.millrace.ScheduledEntry;
import dev.millrace.StreamId;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.RecentKeys;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.schedule.Tickets;
import dev.millrace.internal.schedule.TimerKeys;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The commands that append, schedule and remove single entries. */
record Edits(State state, Applier applier) {

    void append(StreamState stream, PacketReader command, PacketWriter reply, Rules rules) {
        RawFields fields = rules.admit(stream, command.fields());
        AppendRequest request = new AppendRequest(
                command.numbers(), command.flag() ? new AppendRequest.Key(command.name(), command.name()) : null);
        AppendRequest.Key key = request.key();

        StreamId earlier =
                key == null ? null : stream.keys.find(key, RecentKeys.expiry(stream.settings, state.nowMillis));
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
        // An open transaction has been promised its room.
        if (state.caller <= 0) {
            stream.requireRoom(1);
        }
        if (key != null) {
            Stream.of(key.producer(), key.value()).forEach(Catalogue::checkName);
        }
        if (request.id().length == 0) {
            state.next(stream);
        } else {
            stream.next(request.id());
        }
        if (key != null) {

            stream.keys.remember(
                    key, new RecentKeys.Use(stream.lastOrdinal, stream.lastId()), stream.settings.idempotenceKeys());
        }
        reply.put(stream.lastId()).put(false);
        applier.on(stream, local -> {
            if (key != null && stream.lastOrdinal > local.writer().lastOrdinal()) {
                local.writer().expectKey(key);
            }
            local.writer().closeNodeIfDead();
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
                .mapToLong(other -> stream.holds[other].needed())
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
        if (SettingsCodec.decode(settings).equals(stream.settings)) {
            long bound = stream.trim(Math.min(below, stream.firstKept()));
            applier.on(stream, local -> Removal.trimBelow(local.log(), bound));
        }
    }

    long schedule(StreamState stream, PacketReader command, Rules rules) {
        Fields fields = command.fields();
        long dueMillis = command.number();
        rules.admit(stream, fields);
        PacketReader.require(dueMillis >= 0);
        Tickets.checkDue(dueMillis);
        AppendRequest.Key key = command.hasMore() ? new AppendRequest.Key(command.name(), command.name()) : null;
        if (key != null) {
            rules.requireCurrent();
            Stream.of(key.producer(), key.value()).forEach(Catalogue::checkName);
            long earlier = TimerKeys.find(stream.scheduleKeys, key, stream.settings, state.nowMillis);
            if (earlier != 0) {
                return earlier;
            }
        }
        long ticket = rules.nextTicket(stream);
        rules.schedule(stream, new ScheduledEntry(ticket, Instant.ofEpochMilli(dueMillis), fields));
        stream.lastTicket = ticket;
        if (key != null) {
            TimerKeys.remember(stream.scheduleKeys, key, stream.settings, ticket);
        }
        return ticket;
    }
}
