package dev.millrace.cluster.internal.state;

import dev.millrace.DamagedStoreException;
import dev.millrace.cluster.internal.state.Hold.InheritedReader;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.share.Ledger;
import dev.millrace.internal.group.share.Plan;
import dev.millrace.internal.group.share.Share;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.replica.ReplicaStream;
import dev.millrace.internal.schedule.OwnedTimers;
import dev.millrace.internal.threads.Words;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** The state that a cluster starts from, which each member works out from its own copy of a store. */
public final class Genesis {
    private Genesis() {}

    /** As a snapshot. The store stays usable by itself. */
    public static byte[] of(Replica replica, int members) {
        State state = new State(members);
        long[] groupNumbers = {0};
        // Values and scheduled entries stay in the files, but the members must still agree on them.
        long[] digest = {0};
        for (long identity : new TreeSet<>(replica.identities())) {
            try (ReplicaStream local = Objects.requireNonNull(replica.pin(identity))) {
                StreamState stream = stateOf(identity, local, members);
                for (Plan plan : local.localGroups()) {
                    GroupState group = new GroupState(
                            ++groupNumbers[0], plan.name(), plan.settings(), plan.floor(), plan.shares());
                    plan.shares().stream()
                            .map(Share::ledger)
                            .forEach(ledger -> IntStream.range(0, ledger.size())
                                    .filter(index -> ledger.stage(index) == Ledger.Stage.HELD)
                                    .forEach(index -> group.kept.add(ledger.ordinal(index))));
                    stream.groups.put(plan.name(), group);
                }
                // Its last writer may have died as it was appending one.
                local.schedules().queue().finishTaking(stream.lastOrdinal);
                local.schedules().queue().forEach(entry -> {
                    if (RawFields.of(entry.fields()).bytes() > Command.MOST_BATCH_BYTES) {
                        throw new IllegalStateException(
                                "The entry with ticket %d is scheduled for %s, and is over a cluster's 4 MiB. Cancel it, and copy the store again."
                                        .formatted(entry.ticket(), stream.description()));
                    }
                    digest[0] += hashOf(new PacketWriter()
                            .put(identity)
                            .put(entry.ticket())
                            .put(entry.due().toEpochMilli())
                            .put(entry.fields()));
                });
                state.add(stream);
            }
        }
        // Above the keys and numbers that the inherited producers and groups have been given.
        state.commands = state.byName.values().stream()
                .mapToLong(stream -> Math.max(stream.lastSender, groupNumbers[0]))
                .max()
                .orElse(0);
        // With those that have expired, or the members' digests would depend on when each was started.
        replica.values()
                .forEach(
                        0,
                        (file, offset, problem, lastGoodId) -> {
                            throw new DamagedStoreException(file, offset, problem);
                        },
                        (key, value) ->
                                digest[0] += hashOf(new PacketWriter().put(key).put(Optional.of(value))));
        PacketWriter snapshot = new PacketWriter();
        state.save(snapshot, new CurrentRules(state, new Applier(replica, state)));
        return snapshot.put(digest[0]).toBytes();
    }

    private static long hashOf(PacketWriter packet) {
        return Words.mix(1, Arrays.hashCode(packet.toBytes()));
    }

    private static StreamState stateOf(long identity, ReplicaStream local, int members) {
        StreamState stream = new StreamState(identity, local.name(), local.log().settings(), members);
        LogEnd end = local.log().end();
        stream.lastOrdinal = end.lastOrdinal();
        stream.setLastId(end.lastId(), local.log().lastId());
        stream.lastSender = local.highestSender();
        stream.expiresAtMillis = local.log().control().expiresAtMillis();
        stream.trimmedBelow = local.log().firstLive();
        stream.lastTicket = local.schedules().queue().lastTicket();
        stream.timerSteps.putAll(OwnedTimers.lastSteps(local.schedules().queue()));
        local.positions()
                .forEach((name, next) -> stream.inheritedReaders.put(name, new InheritedReader(next, NodeFile.NOBODY)));
        local.localSenders().forEach((name, known) -> {
            long number = ++stream.lastSender;
            Sender sender = new Sender(
                    name, known.numbering().kind(), number, known.numbering().label(), number, 0);
            sender.last = known.lastNumber();
            sender.inherited = true;
            stream.put(sender);
        });
        return stream;
    }

    /** Once the cluster has been founded: removes from the store what the state has taken over. */
    public static void takeOver(Replica replica) {
        for (long identity : replica.identitiesWith(Scope.PRODUCER)) {
            try (ReplicaStream local = Objects.requireNonNull(replica.pin(identity))) {
                local.rememberSenders();
            }
        }
        replica.values().clearStamp();
        replica.removeAll(List.of(Scope::producersOf, Scope::relaysOf));
    }
}
