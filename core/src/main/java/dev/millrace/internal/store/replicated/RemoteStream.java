package dev.millrace.internal.store.replicated;

import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.References;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.LastIdChange;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.group.share.Summary;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.log.trim.GroupReferences;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.stage.TimerTarget;
import dev.millrace.internal.store.stream.Engine;
import dev.millrace.internal.store.stream.Producers;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The changes to one stream that go through its cluster's log. Each returns once this machine's store has it. */
record RemoteStream(NodeLink node, StreamLog log, Groups groups, Producers producers) implements Engine.OfStream {

    /** Some rounds of a home's progress. */
    static final Duration LOGGING = Duration.ofMillis(250);

    private PacketWriter begin(Command command) {
        return command.begin(log.control().identity());
    }

    PacketWriter begin(Command command, GroupFiles group) {
        if (group.shares().get(Shares.Word.NUMBER) == 0) {
            syncGroups();
        }
        return begin(command).put(group.shares().get(Shares.Word.NUMBER));
    }

    /** Returns once this machine's groups show the change. */
    PacketReader changeGroups(PacketWriter command) {
        PacketReader reply = node.call(command);
        syncGroups();
        return reply;
    }

    void syncGroups() {
        if (!trySyncGroups(true, node.timeout())) {
            throw Replies.unknown("The node has not brought the groups of %s up to date.".formatted(log.description()));
        }
    }

    /** Has the node log its groups' progress, and their files follow the log. With {@code awaitsMoves} it gives their shares a moment to arrive. */
    boolean trySyncGroups(boolean awaitsMoves, Duration timeout) {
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

    @Override
    public void awaitCurrent() {
        node.awaitCurrent();
    }

    @Override
    public void beforeDeleting(StreamId id, References references) {
        if (references == References.ACKED || log.settings().noDelete() || !isLive(id)) {
            awaitCurrent();
        }
    }

    /** For an entry that is not pending on this machine. */
    boolean ackElsewhere(GroupFiles group, StreamId id) {
        if (id.compareTo(log.lastId()) > 0) {
            awaitCurrent();
        }
        long ordinal;
        int share;
        try (LogCursor entry = group.log().borrowCursor()) {
            if (!entry.loadStored(id)) {
                return false;
            }
            ordinal = entry.ordinal();
            share = Gates.shareOf(
                    group.settings()
                            .orderBy()
                            .map(key -> Gates.of(entry.view(), key))
                            .orElse(Gates.NONE),
                    ordinal,
                    group.settings().shares());
        }
        Command.Verdict verdict = group.shares().isTaking(share) ? Command.Verdict.REFUSED : Command.Verdict.NOT_YET;
        for (long startNs = System.nanoTime();
                verdict == Command.Verdict.NOT_YET && System.nanoTime() - startNs < LOGGING.toNanos(); ) {
            verdict =
                    node.call(begin(Command.ACK, group).put(share).put(ordinal)).oneOf(Command.Verdict.values());
            LockSupport.parkNanos(verdict == Command.Verdict.NOT_YET ? LOGGING.toNanos() / 16 : 0);
        }
        return verdict == Command.Verdict.DONE;
    }

    @Override
    public boolean createGroup(Name name, StreamId after) {
        awaitCurrent();
        GroupControl.Start start = GroupFiles.startAfter(log, after);
        return changeGroups(begin(Command.CREATE_GROUP)
                        .put(name)
                        .put(start.ordinal())
                        .put(start.floor()))
                .flag();
    }

    @Override
    public boolean deleteGroup(Name name) {
        return changeGroups(begin(Command.DROP_GROUP).put(name)).flag();
    }

    @Override
    public @Nullable Appended append(Fields fields, AppendRequest request, boolean waits) {
        if (!waits) {
            return null;
        }
        PacketReader reply = node.call(request.writeTo(begin(Command.APPEND).put(fields)));
        return new Appended(reply.id(), reply.flag());
    }

    @Override
    public long remove(Removal removal) {

        return node.call(begin(Command.REMOVE)
                        .put(removal.below())
                        .put(removal.holes())
                        .put(removal.byId())
                        .put(removal.references()))
                .number();
    }

    /** The log knows where each share stands, and spares the entries that it needs. It knows no IDs but theirs. */
    @Override
    public GroupReferences references() {
        // What has been acknowledged here counts only once it is logged.
        trySyncGroups(false, node.timeout());
        GroupReferences here = groups.references();
        return new GroupReferences() {
            @Override
            public boolean isReferenced(StreamId id) {
                return here.isReferenced(id) || (!isLive(id) && isAheadOfAGroup(id));
            }

            @Override
            public void drop(StreamId id) {
                groups.forEach(group -> ackElsewhere(group, id));
                here.drop(id);
            }
        };
    }

    private boolean isAheadOfAGroup(StreamId id) {
        boolean[] isAhead = {false};
        groups.forEach(group -> isAhead[0] |= new Summary(group).lastDelivered().compareTo(id) < 0);
        return isAhead[0];
    }

    private boolean isLive(StreamId id) {
        try (LogCursor cursor = log.borrowCursor()) {
            return cursor.loadStored(id) && cursor.isLive();
        }
    }

    @Override
    public void setLastId(StreamId id, @Nullable Long entriesAdded, @Nullable StreamId maxDeletedId) {
        awaitCurrent();
        // Whether any machine is reading it cannot be known here.
        LastIdChange.check(log, true, id, entriesAdded, maxDeletedId);
        node.call(begin(Command.SET_LAST_ID)
                .put(id)
                .put(entriesAdded == null ? -1 : entriesAdded)
                .put(maxDeletedId == null ? StreamId.MIN : maxDeletedId));
    }

    @Override
    public StreamSettings configure(UnaryOperator<StreamSettings> change) {
        awaitCurrent();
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

    @Override
    public long schedule(Fields fields, long dueMillis, AppendRequest.@Nullable Key key) {
        PacketWriter command = begin(Command.SCHEDULE).put(fields).put(Math.max(0, dueMillis));
        return node.call(key == null ? command : command.put(key.producer()).put(key.value()))
                .number();
    }

    @Override
    public void setExpiry(long millis) {
        node.call(begin(Command.SET_EXPIRY).put(millis));
    }

    @Override
    public TimerTarget timersOf(long owner) {
        return new RemoteTimers(node, log, owner);
    }

    @Override
    public boolean cancel(long ticket) {
        return node.call(begin(Command.CANCEL).put(ticket)).flag();
    }
}
