package dev.millrace.internal.store;

import dev.millrace.Name;
import dev.millrace.internal.append.Backlog;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.group.inspect.GroupReport;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the group that has fallen furthest behind, without allocating. */
final class GroupBacklog implements Backlog {
    private final Groups groups;
    private final boolean forWriter;
    private @Nullable GroupFiles slowest;

    GroupBacklog(Groups groups, boolean forWriter) {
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
        return largest;
    }

    @Override
    public @Nullable Name slowestGroup() {
        return slowest == null ? null : slowest.name();
    }
}
