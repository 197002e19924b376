package dev.millrace.internal.store.names;

import dev.millrace.Name;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;

/**
 * The time for which one stream has a name that is being archived.
 *
 * @param position the serial of the archive's position in the stream, so a later tenure has a higher one
 * @param stream 0 if the name has yet to have one
 * @param reader the position's name, until the tenure is over
 */
public record Tenure(long position, long stream, Name name, Name reader, boolean isOver) {
    static Tenure decode(Name record) {
        PacketReader packet = new PacketReader(record.toBytes());
        return new Tenure(packet.number(), packet.number(), packet.name(), packet.name(), true);
    }

    Binding record() {
        PacketWriter packet =
                new PacketWriter().put(position).put(stream).put(name).put(reader);
        return new Binding(Scope.tenuresOf(name), position, Name.of(packet.toBytes()));
    }

    Binding removal() {
        return new Binding(Scope.tenuresOf(name), position, null);
    }

    /** The position's name once the tenure is over. The stream may then be archived under its new name too. */
    Name formerReader() {
        return Name.of(reader + suffixOf(position));
    }

    static String suffixOf(long position) {
        return "@former-" + position;
    }
}
