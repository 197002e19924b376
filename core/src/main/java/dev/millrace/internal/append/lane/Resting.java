package dev.millrace.internal.append.lane;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import org.jspecify.annotations.Nullable;

/**
 * What the catalogue keeps of a producer that has no lane, as a name that is a packet: its number, ID, kind and label.
 *
 * @param id that of its last entry; {@link StreamId#MIN} if it is not known
 */
public record Resting(Numbering numbering, long lastNumber, StreamId id) {
    public static Resting of(Lane lane) {
        long ordinal = lane.drained();
        boolean hasReceipt = ordinal > 0 && lane.receiptNumber(ordinal) == lane.sequenced();
        return new Resting(lane.numbering(), lane.sequenced(), hasReceipt ? lane.receiptId(ordinal) : StreamId.MIN);
    }

    /** Null if the producer has never rested. */
    public static @Nullable Resting find(Catalogue catalogue, long stream, Name producer) {
        while (true) {
            long version = catalogue.version();
            Long serial = catalogue.serialOf(Scope.restingOf(stream), producer);
            Name facts = serial == null ? null : catalogue.nameOf(Scope.factsOf(serial), 0);
            if (catalogue.version() == version) {
                return serial == null || facts == null ? null : parse(serial, facts);
            }
        }
    }

    public static Resting parse(long producer, Name facts) {
        PacketReader packet = new PacketReader(facts.toBytes());
        long lastNumber = packet.number();
        StreamId id = packet.id();
        return new Resting(
                new Numbering(packet.oneOf(Numbering.Kind.values()), producer, packet.number()), lastNumber, id);
    }

    public Name facts() {
        return Name.of(new PacketWriter()
                .put(lastNumber)
                .put(id)
                .put(numbering.kind())
                .put(numbering.label())
                .toBytes());
    }

    public Binding[] toBindings(long stream, Name name) {
        return new Binding[] {
            new Binding(Scope.restingOf(stream), numbering.producer(), name),
            new Binding(Scope.factsOf(numbering.producer()), 0, facts())
        };
    }
}
