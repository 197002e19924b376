package dev.millrace.internal.store.replicated;

import dev.millrace.AutoClaim;
import dev.millrace.ClaimOptions;
import dev.millrace.Deletion;
import dev.millrace.Delivery;
import dev.millrace.GroupConsumer;
import dev.millrace.GroupInfo;
import dev.millrace.GroupSettings;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.PendingSummary;
import dev.millrace.ReadOptions;
import dev.millrace.References;
import dev.millrace.ShareInfo;
import dev.millrace.StreamId;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.control.GroupSettingsCodec;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.group.share.Plan;
import dev.millrace.internal.group.share.Summary;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.store.handle.DeadLetterList;
import dev.millrace.internal.store.handle.GroupHandle;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import dev.millrace.internal.threads.Patience;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** A group in a cluster. Delivering and acknowledging are local, and what concerns the whole group goes through the log. */
final class SharedGroup extends GroupHandle {

    private static final Duration SPLITTING = Duration.ofMinutes(1);

    private final AtomicLong sinceNs = new AtomicLong(System.nanoTime());

    SharedGroup(StreamTable streams, StreamRef stream, long serial, Name name) {
        super(streams, stream, serial, name);
    }

    private <T> T remotely(BiFunction<RemoteStream, GroupFiles, T> action) {
        return changeFiles((open, group) -> action.apply((RemoteStream) open.engine(), group));
    }

    @Override
    public GroupConsumer consumer(Name consumer) {
        GroupConsumer attached = super.consumer(consumer);
        try {
            announce(consumer);
            return attached;
        } catch (RuntimeException | Error e) {
            attached.close();
            throw e;
        }
    }

    /** The node would notice by itself, but a caller's first read should not come back empty. */
    private void announce(Name consumer) {
        remotely((remote, group) -> {
            remote.node().file().requireSameClock();
            Shares shares = group.shares();
            boolean isKnown = shares.get(Shares.Word.IS_ACTIVE) != 0
                    && shares.get(Shares.Word.ARRANGED_IN) == group.store().incarnation()
                    && (shares.get(Shares.Word.TAKING) == 0 || group.chunks().mayDeliver());
            if (isKnown || !remote.node().file().isInTouch()) {
                return false;
            }
            group.consumers().seat(group.consumers().findOrCreate(consumer)).markSeen(group.now());
            return remote.trySyncGroups(true, RemoteStream.LOGGING.multipliedBy(4));
        });
    }

    @Override
    public List<Delivery> read(Name consumer, ReadOptions options) {
        announce(consumer);
        return super.read(consumer, options);
    }

    @Override
    public List<Delivery> claim(Name consumer, Duration minIdle, List<StreamId> ids, ClaimOptions options) {
        options.lastId()
                .filter(id -> id.compareTo(info().lastDeliveredId()) > 0)
                .ifPresent(id -> move(id, true));
        announce(consumer);
        return super.claim(consumer, minIdle, ids, options);
    }

    @Override
    public AutoClaim autoClaim(Name consumer, Duration minIdle, StreamId start, int count, boolean idsOnly) {
        announce(consumer);
        return super.autoClaim(consumer, minIdle, start, count, idsOnly);
    }

    @Override
    public boolean ack(StreamId id) {
        return super.ack(id) || remotely((remote, group) -> remote.ackElsewhere(group, id));
    }

    @Override
    public Deletion ackAndDelete(StreamId id, References references) {
        remotely((remote, group) -> {
            if (!remote.node().file().isInTouch() || group.log().settings().noDelete()) {
                remote.awaitCurrent();
            }
            return true;
        });
        try {
            return super.ackAndDelete(id, references);
        } catch (MillraceException e) {
            throw e.reason() == MillraceException.Reason.UNAVAILABLE
                    ? Replies.unknown("The entry may have been acknowledged, but has not been deleted.")
                    : e;
        }
    }

    @Override
    public void setId(StreamId after) {
        move(after, false);
    }

    private void move(StreamId after, boolean onlyForward) {
        remotely((remote, group) -> {
            remote.awaitCurrent();
            GroupControl.Start start = GroupFiles.startAfter(group.log(), after);
            return remote.changeGroups(remote.begin(Command.REWIND, group)
                    .put(start.ordinal())
                    .put(start.floor())
                    .put(onlyForward));
        });
    }

    @Override
    public GroupSettings configure(UnaryOperator<GroupSettings> change) {
        return remotely((remote, group) -> {
            remote.awaitCurrent();
            while (true) {
                GroupSettings before = group.settings();
                GroupSettings after = checked(change.apply(before));
                PacketWriter command = remote.begin(Command.CONFIGURE_GROUP, group)
                        .put(GroupSettingsCodec.toBytes(before))
                        .put(GroupSettingsCodec.toBytes(after));
                Command.Verdict verdict = remote.changeGroups(command).oneOf(Command.Verdict.values());
                awaitSplit(remote, group);
                if (verdict == Command.Verdict.NOT_YET && !Plan.splitAlike(after, group.settings())) {
                    throw new MillraceException(
                            MillraceException.Reason.BREAKS_ORDER,
                            ("The shares or order of %s cannot change while its shares stand at different entries, nor its order while any entry is pending, waiting or held."
                                            + " Let it catch up, or run its consumers on one machine, and try again.")
                                    .formatted(group.description()));
                } else if (verdict != Command.Verdict.REFUSED) {
                    return after;
                }
            }
        });
    }

    private static void awaitSplit(RemoteStream remote, GroupFiles group) {
        for (Patience patience = new Patience(SPLITTING);
                group.shares().get(Shares.Word.IS_SPLITTING) != 0;
                remote.syncGroups()) {
            group.requireNotDeleted();
            if (!patience.await()) {
                throw Replies.unknown("A machine has not handed over its shares of %s.".formatted(group.description()));
            }
        }
    }

    @Override
    public boolean awaitReplicated(Duration timeout) {
        long startNs = System.nanoTime();
        return remotely((remote, group) -> {
            if (!remote.trySyncGroups(false, timeout)) {
                return false;
            }
            long lostAtNs = group.shares().get(Shares.Word.LOST_AT_NS);
            boolean lost = lostAtNs != 0 && lostAtNs - sinceNs.get() > 0;
            sinceNs.set(lost && lostAtNs - startNs > 0 ? lostAtNs : startNs);
            if (lost) {
                throw new MillraceException(
                        MillraceException.Reason.SHARE_LOST,
                        "A share of %s was taken from this machine, so its latest acknowledgements may be lost. Expect those entries again."
                                .formatted(group.description()));
            }
            return true;
        });
    }

    @Override
    public long fencingToken(Name consumer, StreamId id) {
        return look((group, steps) ->
                steps.fencingToken(steps.ordinalOf(id), group.consumers().find(consumer)));
    }

    @Override
    public GroupInfo info() {
        return withFiles((open, group) -> new Summary(group).info(super.info()));
    }

    @Override
    public PendingSummary pendingSummary() {
        return withFiles((open, group) -> new Summary(group).summary(super.pendingSummary()));
    }

    @Override
    public long waiting() {
        return withFiles((open, group) -> new Summary(group).waiting());
    }

    @Override
    public List<ShareInfo> shares() {
        return withFiles((open, group) -> new Summary(group).shares());
    }

    @Override
    protected DeadLetterList letters(OpenStream open, GroupFiles group) {
        return new RemoteLetters(streams, stream, open, group);
    }
}
