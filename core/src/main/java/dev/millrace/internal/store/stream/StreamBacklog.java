package dev.millrace.internal.store.stream;

import dev.millrace.Name;
import dev.millrace.internal.append.Backlog;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.group.inspect.GroupReport;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.position.Positions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the group or named position that has fallen furthest behind, without allocating. */
final class StreamBacklog implements Backlog {
    private final Groups groups;
    private final boolean forWriter;
    private final Positions positions;

    private @Nullable GroupFiles slowest;
    private @Nullable Name slowestPosition;

    StreamBacklog(Groups groups, Positions positions, boolean forWriter) {
        this.positions = positions;
        this.forWriter = forWriter;
        this.groups = groups;
    }

    @Override
    @SuppressWarnings("ForEachIterable") // An iterator could be an allocation.
    public long largest(long lastOrdinal) {
        long largest = 0;
        slowest = null;
        List<GroupFiles> all = groups.all();
        for (int i = 0; i < all.size(); i++) {
            GroupFiles group = all.get(i);
            if (group.tryRetain()) {
                try (group) {
                    long backlog = group.isDeleted() ? 0 : GroupReport.backlog(group, lastOrdinal, forWriter);
                    slowest = backlog > largest ? group : slowest;
                    largest = Math.max(largest, backlog);
                }
            }
        }
        slowestPosition = null;
        List<Position> named = positions.all();
        for (int i = 0; i < named.size(); i++) {
            Position position = named.get(i);
            if (!position.isArchive() && position.tryRetain()) {
                try (position) {
                    long backlog = lastOrdinal
                            + 1
                            - Math.max(position.next(), positions.log().firstLive());
                    slowestPosition = backlog > largest ? position.name() : slowestPosition;
                    largest = Math.max(largest, backlog);
                }
            }
        }
        return largest;
    }

    @Override
    public boolean isSlowestAGroup() {
        return slowestPosition == null;
    }

    @Override
    public @Nullable Name slowestGroup() {
        return slowestPosition != null || slowest == null ? slowestPosition : slowest.name();
    }
}
