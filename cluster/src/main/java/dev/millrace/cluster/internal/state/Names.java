package dev.millrace.cluster.internal.state;

import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.group.pending.GroupSettingsCodec;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.PacketReader;
import dev.millrace.internal.store.Replica;
import java.util.Arrays;
import java.util.Optional;
import java.util.SplittableRandom;

/** The commands that create, rename, configure and delete streams. {@code seed} makes their identities this cluster's own. */
record Names(State state, Applier applier, long seed) {
    void create(PacketReader command) {
        Name name = command.name();
        StreamSettings settings = Replica.checked(SettingsCodec.decode(command.numbers()));
        Catalogue.checkName(name);
        if (!state.byName.containsKey(name)) {
            long identity = new SplittableRandom(seed + state.commands)
                    .longs()
                    .map(StreamLog::identityFrom)
                    .filter(candidate -> !state.byIdentity.containsKey(candidate))
                    .findFirst()
                    .orElseThrow();
            state.add(new StreamState(identity, name, settings, state.members.size()));
            applier.once(replica -> replica.create(identity, name, settings));
        }
    }

    boolean drop(PacketReader command) {
        StreamState stream = state.byName.get(command.name());
        if (stream != null) {
            remove(stream);
            applier.once(replica -> replica.drop(stream.identity));
        }
        return stream != null;
    }

    private void remove(StreamState stream) {
        stream.requireDeletable();
        state.remove(stream);
        applier.unpin(stream.identity);
    }

    boolean rename(PacketReader command) {
        StreamState stream = state.byName.get(command.name());
        Name to = command.name();
        Catalogue.checkName(to);
        if (stream != null && !stream.name.equals(to)) {
            StreamState displaced = state.byName.get(to);
            if (displaced != null) {
                remove(displaced);
            }
            redirectLetters(stream.name, to);
            state.remove(stream);
            stream.name = to;
            state.add(stream);
            applier.once(replica -> replica.rename(stream.identity, to, displaced == null ? 0 : displaced.identity));
        }
        return stream != null;
    }

    private void redirectLetters(Name from, Name to) {
        for (StreamState source : state.byName.values()) {
            for (GroupState group : source.groups.values()) {
                if (group.settings.deadLetterStream().equals(Optional.of(from))
                        && to.toBytes().length <= GroupSettingsCodec.MOST_NAME_BYTES) {
                    group.settings = group.settings.withDeadLetterStream(to);
                    source.groupChanges++;
                }
            }
        }
    }

    /** False if the settings are no longer those that the caller changed. */
    boolean configure(StreamState stream, PacketReader command) {
        long[] expected = command.numbers();
        StreamSettings settings = Replica.checked(SettingsCodec.decode(command.numbers()));
        if (!Arrays.equals(expected, SettingsCodec.encode(stream.settings))) {
            return false;
        }
        if (settings.idempotenceKeys() != stream.settings.idempotenceKeys()
                || !settings.idempotenceWindow().equals(stream.settings.idempotenceWindow())) {
            stream.keys.clear();
        }
        stream.settings = settings;
        applier.once(replica -> applier.on(stream, local -> local.configure(settings)));
        return true;
    }

    void setLastId(StreamState stream, PacketReader command) {
        StreamId id = command.id();
        long entriesAdded = command.number();
        StreamId maxDeletedId = command.id();
        if (id.compareTo(stream.lastEntryId()) < 0) {
            throw new MillraceException(
                    Reason.ID_TOO_SMALL,
                    "%s is below %s, the last ID appended. In a cluster a stream cannot go back."
                            .formatted(id, stream.lastEntryId()));
        }
        stream.setLastId(stream.lastEntryId(), id);
        applier.once(replica -> applier.on(
                stream,
                local ->
                        local.setLastId(stream.lastOrdinal, id, entriesAdded < 0 ? null : entriesAdded, maxDeletedId)));
    }
}
