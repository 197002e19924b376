package dev.millrace.cluster.internal.state;

import dev.millrace.Name;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The command that opens, renumbers, moves and removes producers and stages. */
record Senders(State state, Applier applier) {
    void apply(StreamState stream, int member, PacketReader command, PacketWriter reply) {
        Command.Opening opening = command.oneOf(Command.Opening.values());
        Name name = command.name();
        Numbering.Kind kind = command.oneOf(Numbering.Kind.values());
        long label = command.number();
        long start = command.number();
        Catalogue.checkName(name);
        PacketReader.require(kind != Numbering.Kind.RELAY && label >= 0 && start >= 0);

        Sender sender = stream.senders.get(name);
        if (opening == Command.Opening.REMOVE) {
            if (sender != null) {
                stream.remove(name);
                replace(stream, sender, null);
            }
            return;
        }
        if (sender == null) {
            Sender ancestor = ancestorOf(stream, name);
            sender = ancestor == null
                    ? new Sender(name, kind, ++stream.lastSender, label, state.commands, start)
                    : new Sender(
                            name, ancestor.kind, ++stream.lastSender, ancestor.label, state.commands, ancestor.last);
            stream.put(sender);
            replace(stream, sender, name);
        }
        if (opening == Command.Opening.MOVE
                || (opening == Command.Opening.RENUMBER && !sender.isStage() && label > sender.label)) {
            sender = new Sender(name, kind, sender.number, label, state.commands, start);
            stream.put(sender);
            replace(stream, sender, name);
        }
        // It may have been made while the command that ended its numbering was on its way.
        stopLaneBefore(stream, sender.name, sender.key);
        sender.diverged &= ~(1L << member);
        sender.describe(reply);
    }

    private static @Nullable Sender ancestorOf(StreamState stream, Name name) {
        byte[] bytes = name.toBytes();
        Sender ancestor = NodeLink.isOwnName(name)
                ? stream.senders.get(Name.of(Arrays.copyOf(bytes, bytes.length - "@0".length())))
                : null;
        return ancestor != null && ancestor.inherited ? ancestor : null;
    }

    /** Names it in the store, and stops this machine's lane if that is of an earlier numbering. */
    private void replace(StreamState stream, Sender sender, @Nullable Name name) {
        applier.on(stream, local -> applier.once(replica -> local.nameSender(sender.number, name)));
        stopLaneBefore(stream, sender.name, state.commands);
    }

    private void stopLaneBefore(StreamState stream, Name name, long key) {
        applier.on(stream, local -> {
            try (Lane lane = local.pinLane(name)) {
                if (lane != null && lane.numbering().key() < key) {
                    lane.stop(Lane.REPLACED);
                }
            }
        });
    }
}
