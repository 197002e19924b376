package dev.millrace.cli.internal.snapshot;

import dev.millrace.ConsumerGroup;
import dev.millrace.ConsumerInfo;
import dev.millrace.GroupInfo;
import dev.millrace.GroupSettings;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.ShareInfo;
import dev.millrace.StreamId;
import dev.millrace.WaitingKey;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.agrona.concurrent.EpochClock;
import org.jspecify.annotations.Nullable;

/**
 * A group at one moment.
 *
 * @param overtaken unread entries that have been trimmed, of which no consumer has been told yet
 * @param nextUnread the first entry above the cursor; null if there is none
 * @param oldestPending the pending record with the lowest ID; null if there is none
 */
public record GroupSnapshot(
        GroupInfo info,
        GroupSettings settings,
        long takenAtMillis,
        long overtaken,
        long trimmedPending,
        long waiting,
        List<WaitingKey> longestWaiting,
        List<ConsumerInfo> consumers,
        List<ShareInfo> shares,
        @Nullable StreamId nextUnread,
        @Nullable PendingEntry oldestPending) {
    private static final int KEYS_NAMED = 3;

    static GroupSnapshot of(MappedStream stream, ConsumerGroup group, EpochClock clock) {
        // Read before the cursor, which can only have moved on since, so a group that keeps up never looks overtaken.
        long removed = Probes.removedFromStart(stream);
        GroupInfo info = group.info();
        StreamId next = Probes.nextUnread(stream, info.lastDeliveredId(), info.lag());
        List<PendingEntry> oldest = group.pending(PendingQuery.all().withCount(1));
        long waiting = group.waiting();
        return new GroupSnapshot(
                info,
                group.settings(),
                clock.time(),
                Math.max(0, removed - info.entriesRead()),
                group.trimmedPending(),
                waiting,
                waiting == 0 ? List.of() : group.waitingKeys(KEYS_NAMED),
                group.consumers(),
                group.shares(),
                next,
                oldest.isEmpty() ? null : oldest.get(0));
    }

    public Name name() {
        return info.name();
    }

    /** As in "0,0,1,2", with a dash for a share that has none. */
    public String homes() {
        return shares.stream()
                .map(share -> share.home() < 0 ? "-" : String.valueOf(share.home()))
                .collect(Collectors.joining(","));
    }

    /** All the entries that trimming has taken before the group read them. */
    public long trimmedUnread() {
        return info.trimmedUnread() + overtaken;
    }

    /** The age of the oldest unread entry: 0 if there is none, and empty if its ID is not a time. */
    public OptionalLong lagMillis() {
        return longestWaiting.isEmpty()
                ? unreadMillis()
                : ageOf(longestWaiting.get(0).oldest());
    }

    /** As {@link #lagMillis}, without the entries that wait for their key. */
    public OptionalLong unreadMillis() {
        return Probes.ageOf(nextUnread, takenAtMillis);
    }

    /** The age of the oldest pending entry: 0 if there is none. If its ID is not a time, the time since its delivery. */
    public long oldestPendingMillis() {
        return oldestPending == null ? 0 : ageOf(oldestPending.id()).orElse(Math.max(0, oldestPending.idleMillis()));
    }

    public OptionalLong ageOf(StreamId id) {
        return Probes.ageOf(id, takenAtMillis);
    }
}
