package dev.millrace.internal.catalogue;

import dev.millrace.Name;
import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One record of the catalogue file. It gives a serial its name, taking both from any earlier binding in the scope; with
 * no name, it removes the serial.
 *
 * <p>It is a {@link Checked} record: the kind, the parent, the serial, and the name if there is one.
 */
public record Binding(Scope scope, long serial, @Nullable Name name) {
    /** For a scope that is only a set of serials. */
    public static Binding ofSerial(Scope scope, long serial) {
        return new Binding(scope, serial, Name.of(Long.toString(serial)));
    }

    /** As they lie in the file. */
    public static byte[] encode(List<Binding> bindings) {
        PacketWriter file = new PacketWriter();
        PacketWriter packet = new PacketWriter();
        for (Binding binding : bindings) {
            packet.clear()
                    .put(binding.scope.kind())
                    .put(binding.scope.parent())
                    .put(binding.serial)
                    .put(binding.name != null);
            Checked.appendTo(file, binding.name == null ? packet : packet.put(binding.name));
        }
        return file.toBytes();
    }

    /** Reads the next record; null, without moving, if it is not whole. */
    static @Nullable Binding decode(PacketReader file) {
        return Checked.next(
                file,
                packet -> new Binding(
                        new Scope(packet.below(Integer.MAX_VALUE), packet.number()),
                        packet.number(),
                        packet.flag() ? packet.name() : null));
    }
}
