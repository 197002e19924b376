package dev.millrace.internal.store.replicated;

import dev.millrace.ClusterStatus;
import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamSettings;
import dev.millrace.Value;
import dev.millrace.internal.append.Relay;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.store.stream.Engine;
import dev.millrace.internal.store.stream.Schedules;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.Collection;
import java.util.Optional;

/** Sends each change to this machine's node, and waits until the cluster's log has brought it back. */
public record ReplicatedEngine(StreamTable streams, NodeLink node) implements Engine {

    @Override
    public Optional<ClusterStatus> cluster() {
        return Optional.of(node.file().status());
    }

    @Override
    public void requireCurrent() {
        node.requireSettled();
    }

    @Override
    public void awaitCurrent(Collection<Name> names) {
        node.awaitCurrent();
        syncGroups(names);
    }

    /** Has the log and the files of these streams' groups catch up with each other. */
    public void syncGroups(Collection<Name> names) {
        for (Name name : names) {
            try {
                if (!streams.find(name)
                        .map(stream -> stream.call(
                                open -> ((RemoteStream) open.engine()).trySyncGroups(false, node.timeout())))
                        .orElse(true)) {
                    throw Replies.unavailable(
                            "The node has not brought the groups of '%s' up to date.".formatted(name));
                }
            } catch (MillraceException e) {
                if (e.reason() != MillraceException.Reason.DELETED) {
                    throw e;
                }
            }
        }
    }

    @Override
    public void createStream(Name name, StreamSettings settings) {
        node.call(Command.CREATE.begin().put(name).put(SettingsCodec.encode(settings)));
    }

    @Override
    public int deleteStreams(Collection<Name> names) {
        PacketWriter command = Command.DROP.begin();
        names.forEach(command::put);
        return (int) node.call(command).number();
    }

    @Override
    public boolean renameStream(Name from, Name to, boolean replaces) {
        return node.call(Command.RENAME.begin().put(from).put(to).put(replaces)).flag();
    }

    @Override
    public Optional<Value> exchangeValue(Name key, Optional<Value> expected, Optional<Value> next) {
        return node.call(Command.EXCHANGE_VALUE.begin().put(key).put(expected).put(next))
                .value();
    }

    @Override
    public ConsumerGroup group(StreamRef stream, long serial, Name name) {
        return new SharedGroup(streams, stream, serial, name);
    }

    @Override
    public StreamScheduler scheduler(StreamRef stream) {
        streams.parts().context().requireWritable();
        return streams.parts().context().handles().add(new RemoteScheduler(stream.pin()));
    }

    @Override
    public OfStream open(StreamParts stream, StreamSync sync, SharedWriter writer, Relay relay, Schedules schedules) {
        return new RemoteStream(
                node,
                stream.log(),
                stream.groups(),
                new ReplicatedProducers(streams.parts(), node, stream, sync, writer));
    }

    @Override
    public void close() {
        node.close();
    }
}
