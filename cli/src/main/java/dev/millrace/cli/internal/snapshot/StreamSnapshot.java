package dev.millrace.cli.internal.snapshot;

import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ProducerInfo;
import dev.millrace.RoleHolder;
import dev.millrace.ScheduledEntry;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStats;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.agrona.concurrent.EpochClock;
import org.jspecify.annotations.Nullable;

/**
 * A stream at one moment.
 *
 * @param scheduled empty in a cluster whose node has not caught up since this machine started
 */
public record StreamSnapshot(
        Name name,
        long takenAtMillis,
        long length,
        StreamId lastId,
        StreamSettings settings,
        StreamStats stats,
        long reservedBytes,
        OptionalLong scheduled,
        @Nullable Instant nextDue,
        List<ProducerInfo> producers,
        List<ReaderSnapshot> readers,
        List<GroupSnapshot> groups) {
    static StreamSnapshot of(MappedStream stream, EpochClock clock) {
        Optional<Schedule> schedule = Schedule.of(stream);
        return new StreamSnapshot(
                stream.name(),
                clock.time(),
                stream.length(),
                stream.lastId(),
                stream.settings(),
                stream.stats(),
                stream.reservedBytes(),
                schedule.stream().mapToLong(Schedule::count).findFirst(),
                schedule.map(Schedule::nextDue).orElse(null),
                stream.producers(),
                stream.readers().stream()
                        .map(reader -> ReaderSnapshot.of(stream, reader, clock))
                        .toList(),
                Probes.surviving(stream.groups(), group -> Optional.of(GroupSnapshot.of(stream, group, clock))));
    }

    public long laneBacklog() {
        return producers.stream().mapToLong(ProducerInfo::backlog).sum();
    }

    /** "live", "dead" if it died in the role, or "none". */
    public String writerState() {
        RoleHolder writer = stats.writer();
        return writer == null ? "none" : writer.alive() ? "live" : "dead";
    }

    /** How long entries have been waiting for a sync, at most: 0 if none is, and empty if there has never been one. */
    public OptionalLong syncAgeMillis() {
        if (stats.unsyncedEntries() == 0) {
            return OptionalLong.of(0);
        }
        return stats.syncedAtMillis() == 0
                ? OptionalLong.empty()
                : OptionalLong.of(Math.max(0, takenAtMillis - stats.syncedAtMillis()));
    }

    /** How long the earliest scheduled entry has been due. */
    public long overdueMillis() {
        return nextDue == null ? 0 : Math.max(0, takenAtMillis - nextDue.toEpochMilli());
    }

    private record Schedule(long count, @Nullable Instant nextDue) {
        static Optional<Schedule> of(MappedStream stream) {
            try {
                long count = stream.scheduledCount();
                List<ScheduledEntry> first = count == 0 ? List.of() : stream.scheduled(1);
                return Optional.of(new Schedule(
                        count, first.isEmpty() ? null : first.get(0).due()));
            } catch (MillraceException e) {
                if (e.reason() != MillraceException.Reason.UNAVAILABLE) {
                    throw e;
                }
                return Optional.empty();
            }
        }
    }
}
