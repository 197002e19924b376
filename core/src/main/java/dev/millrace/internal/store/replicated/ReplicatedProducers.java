package dev.millrace.internal.store.replicated;

import dev.millrace.Name;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.append.lane.Resting;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.store.stream.Producers;
import dev.millrace.internal.store.stream.StoreParts;
import org.jspecify.annotations.Nullable;

/** Producers whose numbers the cluster keeps. Their lanes only carry entries to the node. */
final class ReplicatedProducers extends Producers {
    private final NodeLink node;

    ReplicatedProducers(StoreParts store, NodeLink node, StreamParts stream, StreamSync sync, SharedWriter writer) {
        super(store, stream, sync, writer);
        this.node = node;
    }

    @Override
    public Name ownName(Name name) {
        return node.ownName(name);
    }

    @Override
    public Name sharedName(Name name) {
        return NodeLink.sharedName(name);
    }

    @Override
    protected boolean isEverywhere(StreamLog input) {
        return input.store().directory().equals(log.store().directory());
    }

    @Override
    protected boolean exists(Name name) {
        return catalogue.serialOf(Scope.sendersOf(log.serial()), name) != null;
    }

    @Override
    protected Lane pin(Name name) {
        node.awaitSettled();
        return super.pin(name);
    }

    @Override
    protected void create(Name name) {
        KnownSender sender = KnownSender.read(send(Command.Opening.JOIN, name, Numbering.Kind.PRODUCER, 0, 0));
        store.directories()
                .createChild(
                        log,
                        scope,
                        created -> name,
                        created -> createLane(name, created, sender.numbering(), sender.start(), sender.lastNumber()));
    }

    /** The node stops the old lane as it applies this, and the next opening replaces that. */
    @Override
    protected boolean renumber(
            Name name, long serial, Numbering.Kind kind, long label, long lastNumber, boolean moves) {
        Command.Opening opening = kind == Numbering.Kind.PRODUCER
                ? Command.Opening.RENUMBER
                : moves ? Command.Opening.MOVE : Command.Opening.JOIN;
        whileSpent(serial, () -> send(opening, name, kind, label, lastNumber));
        return true;
    }

    @Override
    protected boolean forget(Name name) {
        long serial = laneOf(name);
        whileSpent(serial, () -> send(Command.Opening.REMOVE, name, Numbering.Kind.PRODUCER, 0, 0));
        if (serial != 0) {
            discard(serial);
        }
        return true;
    }

    private PacketReader send(Command.Opening opening, Name name, Numbering.Kind kind, long label, long lastNumber) {
        return node.call(Command.PRODUCER
                .begin(log.control().identity())
                .put(opening)
                .put(name)
                .put(kind)
                .put(label)
                .put(lastNumber));
    }

    @Override
    protected @Nullable Resting restingOf(Name name) {
        return null;
    }

    @Override
    protected Binding[] memoryOf(Name name, Lane lane) {
        return new Binding[0];
    }

    /** Its next opening would need the node. */
    @Override
    protected boolean keepsIdleLanes() {
        return true;
    }
}
