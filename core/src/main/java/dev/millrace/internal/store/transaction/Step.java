package dev.millrace.internal.store.transaction;

import dev.millrace.Name;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One step as the journal has it: a packet of its kind, its keys, and then what {@link Plan} gives that kind. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record Step(Kind kind, List<Name> keys, byte[] bytes) {
    /** What keeps a step from being made twice, or from outliving its intent in a power loss. */
    enum Guard {
        /** What it stores bears its number, so recovery can tell that it is there, and can cut it. It needs no flush. */
        TAGGED,
        /** It cannot be cut, so its intent is flushed first. Making it again does no harm. */
        FLUSHED,
        /** Making it again after later changes would undo them, so its keys are synced before and after it. */
        SYNCED
    }

    /** Their order is stored. */
    enum Kind {
        PASS(Guard.TAGGED, false),
        APPEND(Guard.TAGGED, true),
        SET(Guard.TAGGED, true),
        SETTLE(Guard.FLUSHED, false),
        TRIM(Guard.FLUSHED, false),
        EXPIRE(Guard.FLUSHED, false),
        CANCEL(Guard.FLUSHED, false),
        SCHEDULE(Guard.SYNCED, true),
        CREATE_GROUP(Guard.SYNCED, true),
        MOVE_GROUP(Guard.SYNCED, false),
        DELETE_GROUP(Guard.SYNCED, false),
        CONSUMER(Guard.SYNCED, false),
        DELETE(Guard.SYNCED, false),
        RENAME(Guard.SYNCED, false),
        /** An expiry that may delete its stream while the journal still has steps for it. */
        EXPIRE_SOON(Guard.SYNCED, false);

        final Guard guard;
        final boolean grows;

        Kind(Guard guard, boolean grows) {
            this.guard = guard;
            this.grows = grows;
        }
    }

    static Step of(Kind kind, List<Name> keys, PacketWriter body) {
        PacketWriter packet = new PacketWriter().put(kind).put(keys.size());
        keys.forEach(packet::put);
        return new Step(
                kind, keys, packet.append(body.buffer(), 0, body.length()).toBytes());
    }

    static Step of(byte[] bytes) {
        PacketReader packet = new PacketReader(bytes);
        return new Step(packet.oneOf(Kind.values()), names(packet), bytes);
    }

    private static List<Name> names(PacketReader packet) {
        return Stream.generate(packet::name).limit(packet.count()).toList();
    }

    static Set<Name> keysOf(Collection<byte[]> steps) {
        return steps.stream()
                .flatMap(step -> of(step).keys.stream())
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    Name key() {
        return keys.get(0);
    }

    PacketReader body() {
        PacketReader packet = new PacketReader(bytes);
        packet.number();
        names(packet);
        return packet;
    }
}
