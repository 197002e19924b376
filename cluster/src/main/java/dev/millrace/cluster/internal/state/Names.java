package dev.millrace.cluster.internal.state;

import dev.millrace.GroupSettings;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.request.RecentKeys;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.store.handle.DeadLetterList;
import dev.millrace.internal.store.names.Retention;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** The commands that create, rename, configure and delete streams. {@code seed} makes their identities this cluster's own. */
record Names(State state, Applier applier, long seed) {
    void create(PacketReader command) {
        Name name = state.free(command.name());
        StreamSettings settings = settingsIn(command);
        Catalogue.checkName(name);
        StreamState expired = forgetIfExpired(name);
        if (!state.byName.containsKey(name)) {
            long identity = new SplittableRandom(seed + state.commands)
                    .longs()
                    .map(StreamLog::identityFrom)
                    .filter(candidate -> !state.byIdentity.containsKey(candidate))
                    .findFirst()
                    .orElseThrow();
            state.add(new StreamState(identity, name, settings, state.members.size()));
            applier.once(replica -> {
                Optional.ofNullable(expired).ifPresent(old -> replica.drop(List.of(old.identity)));
                replica.create(identity, name, settings);
            });
        }
    }

    /** Returns how many there were. */
    long drop(PacketReader command) {
        Set<StreamState> streams = new LinkedHashSet<>();
        while (command.hasMore()) {
            Optional.ofNullable(state.byName.get(state.free(command.name()))).ifPresent(streams::add);
        }
        streams.forEach(StreamState::requireDeletable);
        long live = streams.stream().filter(stream -> !isExpired(stream)).count();
        drop(streams);
        return live;
    }

    private void drop(Set<StreamState> streams) {
        streams.forEach(this::remove);
        if (!streams.isEmpty()) {
            applier.once(replica ->
                    replica.drop(streams.stream().map(stream -> stream.identity).toList()));
        }
    }

    Optional<StreamState> find(Name name) {
        return Optional.ofNullable(state.byName.get(name)).filter(stream -> !isExpired(stream));
    }

    private boolean isExpired(StreamState stream) {
        return stream.expiresAtMillis != 0 && stream.expiresAtMillis <= state.nowMillis;
    }

    private @Nullable StreamState forgetIfExpired(Name name) {
        StreamState stream = state.byName.get(name);
        if (stream == null || !isExpired(stream)) {
            return null;
        }
        remove(stream);
        return stream;
    }

    void dropIfExpired(StreamState stream) {
        drop(isExpired(stream) ? Set.of(stream) : Set.of());
    }

    void setExpiry(StreamState stream, long millis) {
        PacketReader.require(millis >= 0);
        if (millis != 0) {
            stream.requireDeletable();
        }
        stream.expiresAtMillis = millis;
        applier.on(stream, local -> local.setExpiry(millis));
    }

    private void remove(StreamState stream) {
        stream.requireDeletable();
        state.remove(stream);
        applier.unpin(stream.identity);
    }

    boolean rename(PacketReader command) {
        StreamState stream = state.byName.get(state.free(command.name()));
        Name to = state.free(command.name());
        boolean replaces = command.flag();
        Catalogue.checkName(to);
        StreamState displaced = state.byName.get(to);
        if (stream == null || isExpired(stream) || (displaced != null && !replaces && !isExpired(displaced))) {
            return false;
        }
        if (!stream.name.equals(to)) {
            if (displaced != null) {
                remove(displaced);
            }
            redirectLetters(stream.name, to);
            state.remove(stream);
            stream.name = to;
            state.add(stream);
            applier.once(replica -> replica.rename(stream.identity, to, displaced == null ? 0 : displaced.identity));
        }
        return true;
    }

    private void redirectLetters(Name from, Name to) {
        for (StreamState source : state.byName.values()) {
            for (GroupState group : source.groups.values()) {
                GroupSettings redirected = DeadLetterList.redirected(group.settings, from, to);
                if (!redirected.equals(group.settings)) {
                    group.settings = redirected;
                    group.wanted = group.wanted == null ? null : DeadLetterList.redirected(group.wanted, from, to);
                    source.groupChanges++;
                }
            }
        }
    }

    /** False if the settings are no longer those that the caller changed. */
    boolean configure(StreamState stream, PacketReader command) {
        long[] expected = command.numbers();
        StreamSettings settings = settingsIn(command);
        if (!SettingsCodec.decode(expected).equals(stream.settings)) {
            return false;
        }
        if (RecentKeys.areForgottenBy(stream.settings, settings)) {
            stream.keys.forget(use -> true);
            stream.scheduleKeys.forget(use -> true);
        }
        stream.settings = settings;
        if (settings.noDelete()) {
            setExpiry(stream, 0);
        }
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
        // Producers' entries are refused there, and going back again would leave a hole in them.
        if (id.millis() == -1 && !stream.isNearlyExhausted()) {
            throw new MillraceException(
                    Reason.IDS_EXHAUSTED,
                    "In a cluster the last ID cannot be set to the last millisecond there is. Give a lower one.");
        }
        stream.setLastId(stream.lastEntryId(), id);
        applier.once(replica -> applier.on(
                stream,
                local ->
                        local.setLastId(stream.lastOrdinal, id, entriesAdded < 0 ? null : entriesAdded, maxDeletedId)));
    }

    private static StreamSettings settingsIn(PacketReader command) {
        StreamSettings settings = SettingsCodec.decode(command.numbers());
        Retention.checkSettings(settings);
        return settings;
    }
}
