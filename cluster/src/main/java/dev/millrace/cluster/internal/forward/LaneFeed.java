package dev.millrace.cluster.internal.forward;

import dev.millrace.MillraceException;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.append.inbox.InboxReader;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.Lanes;
import dev.millrace.internal.bells.Bell;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.replica.ReplicaStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;
import org.agrona.ErrorHandler;
import org.jspecify.annotations.Nullable;

/** Reads this machine's lanes, from the first entry that has no receipt. For one thread. */
final class LaneFeed implements AutoCloseable {
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(5);

    /** A stream that has lanes. */
    private static final class Target {
        final ReplicaStream stream;
        final long identity;
        final Map<Long, Source> sources = new HashMap<>();
        // Under a backlog limit, the room is known again only once this message has been applied.
        long awaited;

        Target(ReplicaStream stream, long identity) {
            this.stream = stream;
            this.identity = identity;
        }
    }

    private record Source(
            Target target,
            Lane lane,
            LogCursor cursor,
            @Nullable InboxReader inbox) {
        void close() {
            CloseHelper.closeAll(cursor, lane);
        }
    }

    private final Replica replica;
    private final Machine machine;
    private final Channel channel;
    private final ErrorHandler errors;
    private final Map<Long, Target> targets = new HashMap<>();
    private final Set<Long> failed = new HashSet<>();
    private final PacketWriter command = new PacketWriter();
    private final BlockWriter blocks = new BlockWriter();
    private final List<Source> sources = new ArrayList<>();
    private volatile @Nullable Bell bell;
    private long namesVersion = -1;
    private long refreshedAtNs;

    LaneFeed(Replica replica, Machine machine, Channel channel, ErrorHandler errors) {
        this.replica = replica;
        this.machine = machine;
        this.channel = channel;
        this.errors = errors;
    }

    /** Adds a turn of each lane, until the message has {@code enoughBytes}. One that has sent goes to the back. */
    void addTo(PacketWriter message, int enoughBytes, long nowNs) {
        if (replica.namesVersion() != namesVersion || (!failed.isEmpty() && nowNs - refreshedAtNs > RETRY_NS)) {
            refresh(nowNs);
        }
        for (int index = 0, left = sources.size(); left > 0 && message.length() < enoughBytes; left--) {
            Source source = sources.get(index);
            int before = message.length();
            try {
                addTurn(source, message);
            } catch (MillraceException e) {
                fail(source, e, nowNs);
                return;
            }
            if (message.length() == before) {
                index++;
            } else {
                sources.add(sources.remove(index));
            }
        }
    }

    /** Has the next commit in a lane ring the {@link #bell}. Look once more after this. */
    void listen() {
        Bell own = bell != null || targets.isEmpty()
                ? bell
                : replica.context().bells().borrow();
        bell = own;
        if (own != null) {
            targets.values()
                    .forEach(target -> target.stream.log().control().hints().addDrainer(own.number()));
        }
    }

    /** Whether there are lanes, and no bell could be had for them. */
    boolean isDeaf() {
        return bell == null && !targets.isEmpty();
    }

    @Nullable
    Bell bell() {
        return bell;
    }

    private void addTurn(Source source, PacketWriter message) {
        LogCursor cursor = source.cursor;
        Target target = source.target;
        InboxReader inbox = source.inbox;
        if (!(inbox == null ? cursor.load() : inbox.load())
                || source.lane.stopped() != 0
                || !channel.isAccepted(target.awaited)) {
            return;
        }
        long room = machine.room(target.identity);
        if (room > 0) {
            command.clear()
                    .put(Command.ENTRIES)
                    .put(target.identity)
                    .put(source.lane.numbering().key());
            if (inbox == null) {
                blocks.write(cursor, room, command);
            } else {
                blocks.write(inbox, room, command);
                source.lane.noteProgress(inbox);
            }
            message.put(0).put(command.buffer(), 0, command.length());
            target.awaited = room == Long.MAX_VALUE ? 0 : channel.nextNumber();
        }
    }

    private void refresh(long nowNs) {
        namesVersion = replica.namesVersion();
        refreshedAtNs = nowNs;
        failed.clear();
        Set<Long> wanted = new HashSet<>(replica.identitiesWith(Scope.PRODUCER));
        targets.values().removeIf(target -> !wanted.contains(target.identity) && release(target));
        for (long identity : wanted) {
            try {
                Target target = targets.computeIfAbsent(
                        identity,
                        absent -> Optional.ofNullable(replica.pin(identity))
                                .map(stream -> new Target(stream, identity))
                                .orElse(null));
                if (target != null) {
                    refresh(target);
                }
            } catch (MillraceException e) {
                failed.add(identity);
                errors.onError(e);
            }
        }
        sources.clear();
        targets.values().forEach(target -> sources.addAll(target.sources.values()));
    }

    private void refresh(Target target) {
        Lanes lanes = target.stream.lanes();
        Set<Long> named = Set.copyOf(lanes.serials());
        Set.copyOf(target.sources.keySet()).stream()
                .filter(serial -> !named.contains(serial))
                .forEach(serial ->
                        Objects.requireNonNull(target.sources.remove(serial)).close());
        lanes.forEach(lane -> target.sources.computeIfAbsent(lane.log().serial(), serial -> {
            InboxReader inbox = lane.readInbox();
            long first = lane.firstOrdinalAbove(lane.sequenced());
            LogCursor cursor = lane.log().newCursor(true);
            cursor.seekOrdinal(first);
            lane.retain();
            return new Source(target, lane, cursor, inbox);
        }));
    }

    /** It is read again later from its last receipt. What has been sent twice by then is dropped as a repeat. */
    private void fail(Source source, MillraceException failure, long nowNs) {
        if (source.target.stream.lanes().isNamed(source.lane.log().serial())) {
            errors.onError(failure);
        }
        source.target.sources.remove(source.lane.log().serial());
        source.close();
        sources.remove(source);
        failed.add(source.target.identity);
        refreshedAtNs = nowNs;
    }

    private static boolean release(Target target) {
        target.sources.values().forEach(Source::close);
        target.stream.close();
        return true;
    }

    @Override
    public void close() {
        targets.values().forEach(LaneFeed::release);
        targets.clear();
        if (bell != null) {
            replica.context().bells().handBack(bell);
        }
    }
}
