package dev.millrace.cluster.internal.state;

import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.cluster.internal.state.Hold.InheritedReader;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.RecentKeys;
import dev.millrace.internal.append.request.RisingId;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.schedule.OwnedTimers;
import dev.millrace.internal.store.names.Retention;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** All that decides the outcome of a command to one stream. */
final class StreamState extends RisingId {
    final long identity;
    final Map<Name, Sender> senders = new TreeMap<>();
    final Long2ObjectHashMap<Sender> sendersByKey = new Long2ObjectHashMap<>();
    final RecentKeys keys = new RecentKeys();
    final RecentKeys scheduleKeys = new RecentKeys();
    /** By owner: the latest step of each stage that has changed its timers here. */
    final Map<Long, Long> timerSteps = new TreeMap<>();
    /** By owner: where the timers of stages are in this machine's queue. It decides nothing, so no snapshot has it. */
    final Map<Long, OwnedTimers> stageTimers = new HashMap<>();

    final Map<Name, InheritedReader> inheritedReaders = new TreeMap<>();

    final NavigableMap<Name, GroupState> groups = new TreeMap<>();
    /** By member. One more is for the groups' backlog. */
    final Hold[] holds;

    Name name;
    StreamSettings settings;
    long lastOrdinal;
    long lastSender;
    long lastTicket;
    long trimmedBelow;
    /** 0 for never. */
    long expiresAtMillis;
    /** Rises with each change to a group that its machines must act on soon. It is not in a snapshot. */
    long groupChanges;
    /** When to look next for scheduled entries that are due. It is not in a snapshot. */
    long notBeforeMillis = Long.MAX_VALUE;
    // The last entry's ID, if SET_LAST_ID has moved the stream's on.
    private @Nullable StreamId lastEntry;

    StreamState(long identity, Name name, StreamSettings settings, int members) {
        this.identity = identity;
        this.name = name;
        this.settings = settings;
        this.holds = Stream.generate(() -> Hold.NONE).limit(members + 1L).toArray(Hold[]::new);
    }

    @Override
    protected String description() {
        return "stream '" + name + "'";
    }

    StreamId lastId() {
        return new StreamId(millis, sequence);
    }

    StreamId lastEntryId() {
        return lastEntry != null ? lastEntry : lastId();
    }

    void setLastId(StreamId entry, StreamId id) {
        lastEntry = entry;
        millis = id.millis();
        sequence = id.sequence();
    }

    /** Counts an entry under the next automatic ID. There must be one. */
    void next(long nowNanos) {
        advance(nowNanos);
        count();
    }

    /** As {@link #next(long)}, for a log that 0.2.0 began. */
    void nextByCounting(long nowMillis) {
        countFrom(nowMillis);
        count();
    }

    /** Counts an entry under the ID that was asked for, as an {@link AppendRequest} has it, or throws. */
    void next(long[] asked) {
        advanceTo(asked);
        count();
    }

    private void count() {
        lastEntry = null;
        lastOrdinal++;
    }

    /** In the last millisecond there is, a run of entries might not all get IDs. */
    boolean isNearlyExhausted() {
        return millis == -1;
    }

    /** For an entry that nobody waits to be told of. */
    boolean hasRoom() {
        return room() > 0 && !isNearlyExhausted();
    }

    /** How many more entries the backlog limit allows, by the members' latest reports. */
    long room() {
        if (isOverfull()) {
            return 0;
        }

        // Until the leader has reported on the groups, their shares tell enough.
        boolean isUnreported =
                settings.maxBacklog() > 0 && !groups.isEmpty() && holds[holds.length - 1].equals(Hold.NONE);
        long slowest = Math.min(
                least(Hold::settled), isUnreported ? Math.max(firstNeededByGroups(), trimmedBelow) - 1 : Hold.NOTHING);
        return settings.maxBacklog() == 0 || slowest == Hold.NOTHING
                ? Long.MAX_VALUE
                : settings.maxBacklog() - Math.max(0, lastOrdinal - slowest);
    }

    void requireRoom(long entries) {
        if (isOverfull()) {
            throw new MillraceException(
                    Reason.BACK_PRESSURED,
                    "More of %s is held back than a member's store has free. Run 'millrace why' on the members, which names the group, reader or archive."
                            .formatted(description()));
        }
        if (room() < entries) {
            throw new MillraceException(
                    Reason.BACK_PRESSURED,
                    "A group or reader may leave only %d entries of %s unacknowledged, and this would be over that limit. Let it catch up, or raise maxBacklog."
                            .formatted(settings.maxBacklog(), description()));
        }
    }

    /** The member whose named readers keep the stream at its backlog limit, or -1. */
    int stalledBy() {
        return IntStream.range(0, holds.length - 1)
                .filter(member -> settings.maxBacklog() > 0
                        && holds[member].needed() != Hold.NOTHING
                        && lastOrdinal - holds[member].settled() >= settings.maxBacklog())
                .findFirst()
                .orElse(NodeFile.NOBODY);
    }

    void useReader(Name reader, int member) {
        inheritedReaders.computeIfPresent(
                reader,
                (same, known) -> known.user() == NodeFile.NOBODY ? new InheritedReader(known.next(), member) : known);
    }

    boolean isOverfull() {
        return least(Hold::settled) == Hold.OVERFULL;
    }

    private long least(ToLongFunction<Hold> part) {
        long least = Hold.NOTHING;
        for (Hold hold : holds) {
            least = Math.min(least, part.applyAsLong(hold));
        }
        return least;
    }

    long firstNeededByGroups() {
        return groups.values().stream()
                .mapToLong(group -> group.firstNeeded(trimmedBelow))
                .min()
                .orElse(Hold.NOTHING);
    }

    /** The first ordinal that retention must leave. */
    long firstKept() {
        return Math.min(
                least(Hold::unarchived),
                settings.keepUnacknowledged() ? Math.min(least(Hold::needed), firstNeededByGroups()) : Hold.NOTHING);
    }

    /** Notes a trim, and returns how far it goes. */
    long trim(long below) {
        long kept = groups.values().stream()
                .mapToLong(group -> group.firstKept(trimmedBelow))
                .min()
                .orElse(Hold.NOTHING);
        long bound = Math.min(below, kept);
        trimmedBelow = Math.max(trimmedBelow, bound);
        return bound;
    }

    GroupState group(long number) {
        return groups.values().stream()
                .filter(group -> group.number == number)
                .findAny()
                .orElseThrow(() -> Failures.deleted("group of " + description()));
    }

    int mostEntryBytes() {
        return Math.min(settings.maxEntryBytes(), Command.MOST_BATCH_BYTES);
    }

    void requireDeletable() {
        if (settings.noDelete()) {
            throw Retention.undeletable(description());
        }
    }

    void put(Sender sender) {
        remove(sender.name);
        senders.put(sender.name, sender);
        sendersByKey.put(sender.key, sender);
    }

    void remove(Name sender) {
        Optional.ofNullable(senders.remove(sender)).ifPresent(removed -> sendersByKey.remove(removed.key));
    }

    void save(PacketWriter snapshot, Runnable saveSchedule) {
        snapshot.put(identity)
                .put(name)
                .put(SettingsCodec.encode(settings))
                .put(lastOrdinal)
                .put(lastSender)
                .put(lastEntryId())
                .put(lastId());
        Stream.of(holds).forEach(hold -> hold.writeTo(snapshot));
        snapshot.put(senders.size());
        senders.values().forEach(sender -> sender.save(snapshot));
        saveKeys(keys, snapshot);
        snapshot.put(lastTicket);
        saveSchedule.run();
        snapshot.put(expiresAtMillis).put(trimmedBelow).put(groups.size());
        groups.values().forEach(group -> group.save(snapshot));
    }

    static StreamState load(PacketReader snapshot, int members, Consumer<StreamState> loadSchedule) {
        StreamState stream =
                new StreamState(snapshot.number(), snapshot.name(), SettingsCodec.decode(snapshot.numbers()), members);
        stream.lastOrdinal = snapshot.number();
        stream.lastSender = snapshot.number();
        stream.setLastId(snapshot.id(), snapshot.id());
        Arrays.setAll(stream.holds, member -> Hold.read(snapshot));
        for (int left = snapshot.count(); left > 0; left--) {
            stream.put(Sender.load(snapshot));
        }
        loadKeys(stream.keys, snapshot);
        stream.lastTicket = snapshot.number();
        stream.notBeforeMillis = stream.lastTicket == 0 ? Long.MAX_VALUE : 0;
        loadSchedule.accept(stream);
        stream.expiresAtMillis = snapshot.number();
        stream.trimmedBelow = snapshot.number();
        for (int left = snapshot.count(); left > 0; left--) {
            GroupState group = GroupState.load(snapshot);
            stream.groups.put(group.name, group);
        }
        return stream;
    }

    static void saveKeys(RecentKeys keys, PacketWriter snapshot) {
        snapshot.put(keys.count());
        keys.forEach((key, use) -> snapshot.put(key.producer()).put(key.value()).put(use.id()));
    }

    static void loadKeys(RecentKeys keys, PacketReader snapshot) {
        for (int left = snapshot.count(); left > 0; left--) {
            keys.remember(
                    new AppendRequest.Key(snapshot.name(), snapshot.name()),
                    new RecentKeys.Use(0, snapshot.id()),
                    Integer.MAX_VALUE);
        }
    }
}
