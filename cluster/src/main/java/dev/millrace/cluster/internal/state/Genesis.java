package dev.millrace.cluster.internal.state;

import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.node.PacketWriter;
import dev.millrace.internal.store.Replica;
import dev.millrace.internal.store.ReplicaStream;
import java.util.List;
import java.util.Objects;

/** The state that a cluster starts from, which each member works out from its own copy of a store. */
public final class Genesis {
    private Genesis() {}

    /** As a snapshot. It changes nothing. */
    public static byte[] of(Replica replica, int members) {
        State state = new State(members);
        for (long identity : replica.identities()) {
            try (ReplicaStream local = Objects.requireNonNull(replica.pin(identity))) {
                state.add(stateOf(identity, local, members));
            }
        }
        // Above the keys that the inherited producers have been given.
        state.commands = state.byName.values().stream()
                .mapToLong(stream -> stream.lastSender)
                .max()
                .orElse(0);
        PacketWriter snapshot = new PacketWriter();
        state.save(snapshot);
        return snapshot.toBytes();
    }

    private static StreamState stateOf(long identity, ReplicaStream local, int members) {
        StreamState stream = new StreamState(identity, local.name(), local.log().settings(), members);
        LogEnd end = local.log().end();
        stream.lastOrdinal = end.lastOrdinal();
        stream.setLastId(end.lastId(), local.log().lastId());
        stream.lastSender = local.highestSender();
        local.shelved().forEach(stream.timetable::add);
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
        replica.removeAll(List.of(Scope::producersOf, Scope::relaysOf, Scope::shelvesOf));
    }
}
