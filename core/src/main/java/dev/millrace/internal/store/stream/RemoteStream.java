package dev.millrace.internal.store.stream;

import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.References;
import dev.millrace.ScheduledEntry;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.schedule.Tickets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The changes to one stream that go through its cluster's log. Each returns once this machine's store has it. */
public record RemoteStream(NodeLink node, StreamLog log) {
    /** A producer or stage as the cluster has it. {@code start} is the number that its numbering began after. */
    public record Sender(Numbering numbering, long start, long lastNumber) {
        static Sender read(PacketReader reply) {
            return new Sender(
                    new Numbering(
                            reply.oneOf(Numbering.Kind.values()), -reply.number(), reply.number(), reply.number()),
                    reply.number(),
                    reply.number());
        }
    }

    /** What the node keeps of the stream outside the store, as of {@code lastOrdinal}. */
    public record Description(
            long lastOrdinal, long scheduledCount, List<ScheduledEntry> scheduled, Map<Name, Sender> senders) {}

    private PacketWriter begin(Command command) {
        return command.begin(log.control().identity());
    }

    public PacketWriter begin(Command command, GroupFiles group) {
        if (group.shares().get(Shares.Word.NUMBER) == 0) {
            syncGroups();
        }
        return begin(command).put(group.shares().get(Shares.Word.NUMBER));
    }

    /** Returns once this machine's groups show the change. */
    public PacketReader changeGroups(PacketWriter command) {
        PacketReader reply = node.call(command);
        syncGroups();
        return reply;
    }

    public void syncGroups() {
        if (!trySyncGroups(true, node.timeout())) {
            throw Replies.unknown("The node has not brought the groups of %s up to date.".formatted(log.description()));
        }
    }

    /** Has the node log its groups' progress, and their files follow the log. With {@code awaitsMoves} it gives their shares a moment to arrive. */
    public boolean trySyncGroups(boolean awaitsMoves, Duration timeout) {
        try {
            return node.ask(begin(Command.SYNC_GROUPS).put(awaitsMoves), timeout)
                    .flag();
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.UNAVAILABLE
                    && e.reason() != MillraceException.Reason.OUTCOME_UNKNOWN) {
                throw e;
            }
            return false;
        }
    }

    public boolean createGroup(Name name, StreamId after) {
        GroupControl.Start start = GroupFiles.startAfter(log, after);
        return changeGroups(begin(Command.CREATE_GROUP)
                        .put(name)
                        .put(start.ordinal())
                        .put(start.floor()))
                .flag();
    }

    public boolean deleteGroup(Name name) {
        return changeGroups(begin(Command.DROP_GROUP).put(name)).flag();
    }

    Appended append(Fields fields, AppendRequest request) {
        PacketWriter command =
                begin(Command.APPEND).put(fields).put(request.id()).put(request.key() != null);
        if (request.key() != null) {
            command.put(request.key().producer()).put(request.key().value());
        }
        PacketReader reply = node.call(command);
        return new Appended(reply.id(), reply.flag());
    }

    long remove(Removal removal) {
        if (removal.references() == References.ACKED) {
            // What has been acknowledged here counts only once it is logged.
            trySyncGroups(false, node.timeout());
        }
        return node.call(begin(Command.REMOVE)
                        .put(removal.below())
                        .put(removal.holes())
                        .put(removal.byId())
                        .put(removal.references()))
                .number();
    }

    void setLastId(StreamId id, @Nullable Long entriesAdded, @Nullable StreamId maxDeletedId) {
        node.call(begin(Command.SET_LAST_ID)
                .put(id)
                .put(entriesAdded == null ? -1 : entriesAdded)
                .put(maxDeletedId == null ? StreamId.MIN : maxDeletedId));
    }

    StreamSettings configure(UnaryOperator<StreamSettings> change) {
        while (true) {
            StreamSettings before = log.settings();
            StreamSettings after = change.apply(before);
            if (node.call(begin(Command.CONFIGURE)
                            .put(SettingsCodec.encode(before))
                            .put(SettingsCodec.encode(after)))
                    .flag()) {
                return after;
            }
        }
    }

    /** Null if there is none, or with REMOVE if there was none. */
    @Nullable
    Sender producer(Command.Opening opening, Name name, Numbering.Kind kind, long label, long lastNumber) {
        PacketReader reply = node.call(begin(Command.PRODUCER)
                .put(opening)
                .put(name)
                .put(kind)
                .put(label)
                .put(lastNumber));
        return reply.hasMore() ? Sender.read(reply) : null;
    }

    public long schedule(Fields fields, long dueMillis) {
        Tickets.checkDue(dueMillis);
        return node.call(begin(Command.SCHEDULE).put(fields).put(Math.max(0, dueMillis)))
                .number();
    }

    void setExpiry(long millis) {
        node.call(begin(Command.SET_EXPIRY).put(millis));
    }

    boolean cancel(long ticket) {
        return node.call(begin(Command.CANCEL).put(ticket)).flag();
    }

    public Description describe(int mostScheduled) {
        PacketReader reply = node.ask(begin(Command.DESCRIBE).put(mostScheduled), node.timeout());
        Description description = new Description(reply.number(), reply.number(), new ArrayList<>(), new HashMap<>());
        for (int left = reply.count(); left > 0; left--) {
            description.scheduled.add(
                    new ScheduledEntry(reply.number(), Instant.ofEpochMilli(reply.number()), reply.fields()));
        }
        while (reply.hasMore()) {
            description.senders.put(reply.name(), Sender.read(reply));
        }
        return description;
    }
}
