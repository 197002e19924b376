package dev.millrace.internal.group;

import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.trim.GroupReferences;
import dev.millrace.internal.threads.Independent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The groups of one stream. Those that this process has used stay mapped as long as the stream does. Thread-safe. */
public final class Groups implements AutoCloseable {

    private final StreamLog log;
    private final Catalogue catalogue;

    private final Map<Long, GroupFiles> open = new ConcurrentHashMap<>();
    private volatile long listedVersion = -1;
    private volatile List<GroupFiles> listed = List.of();

    public Groups(StreamLog log, Catalogue catalogue) {
        this.log = log;
        this.catalogue = catalogue;
    }

    /** The group with a reference that the caller must close; null if it has been deleted. */
    public @Nullable GroupFiles pin(long serial) {
        GroupFiles group = open.get(serial);
        return group != null ? pinUnlessDeleted(group) : openAndPin(serial);
    }

    // Only a deleted group is ever unmapped while its stream is open.
    private static @Nullable GroupFiles pinUnlessDeleted(GroupFiles group) {
        if (!group.tryRetain()) {
            return null;
        }
        if (group.isDeleted()) {
            group.close();
            return null;
        }
        return group;
    }

    private synchronized @Nullable GroupFiles openAndPin(long serial) {
        GroupFiles group = open.get(serial);
        if (group == null) {
            group = GroupFiles.open(log, catalogue, serial);
            if (group == null) {
                if (catalogue.nameOf(Scope.groupsOf(log.serial()), serial) == null) {
                    return null;
                }
                throw Failures.missing(
                        GroupFiles.directoryOf(log.directory(), serial).resolve(GroupControl.FILE_NAME));
            }
            open.put(serial, group);
        }
        return pinUnlessDeleted(group);
    }

    /** Every group, unpinned: use one only after {@code tryRetain}. Allocates only when the store's names have changed. */
    public List<GroupFiles> all() {
        if (catalogue.version() != listedVersion) {
            list();
        }
        return listed;
    }

    private synchronized void list() {
        long version = catalogue.version();
        List<GroupFiles> groups = new ArrayList<>();
        for (long serial : catalogue.list(Scope.groupsOf(log.serial())).values()) {
            try (GroupFiles group = pin(serial)) {
                if (group != null) {
                    groups.add(group);
                }
            }
        }
        listed = List.copyOf(groups);
        listedVersion = version;
    }

    /** One that fails does not keep {@code action} from the others. */
    public void forEach(Consumer<GroupFiles> action) {
        Independent.forEach(all(), listedGroup -> {
            try (GroupFiles group = pinUnlessDeleted(listedGroup)) {
                if (group != null) {
                    applyUnlessDeleted(group, action);
                }
            }
        });
    }

    private static void applyUnlessDeleted(GroupFiles group, Consumer<GroupFiles> action) {
        try {
            action.accept(group);
        } catch (MillraceException e) {
            if (!group.isDeleted()) {
                throw e;
            }
        }
    }

    /** What the groups still hold, as of now for their cursors. */
    public GroupReferences references() {
        StreamId[] lowestCursor = {StreamId.MAX};
        forEach(group -> {
            // A cluster's log knows where its groups stand, and spares what they need.
            StreamId delivered = group.control().filter() != null || group.isShared()
                    ? StreamId.MAX
                    : CursorMover.positionOf(group).lastDelivered();
            lowestCursor[0] = delivered.compareTo(lowestCursor[0]) < 0 ? delivered : lowestCursor[0];
        });
        return new GroupReferences() {
            @Override
            public boolean isReferenced(StreamId id) {
                return lowestCursor[0].compareTo(id) < 0
                        || countRecords(
                                        id,
                                        (steps, ordinal) -> (!log.store().isClustered() && steps.isUnreadMatch(ordinal))
                                                || SlotState.isRecord(
                                                        steps.slots().locate(ordinal)))
                                > 0;
            }

            @Override
            public void drop(StreamId id) {
                dropRecords(id);
            }
        };
    }

    /** Removes this ID's record from every pending list. */
    public void dropRecords(StreamId id) {
        countRecords(id, (steps, ordinal) -> steps.acknowledge(ordinal, SlotState.ANYONE));
    }

    private int countRecords(StreamId id, BiFunction<GroupSteps, Long, Boolean> test) {
        int[] count = {0};
        forEach(group -> {
            try (GroupSteps steps = group.borrowSteps()) {
                long ordinal = steps.ordinalOf(id);
                count[0] += ordinal != SlotCursor.NONE && test.apply(steps, ordinal) ? 1 : 0;
            }
        });
        return count[0];
    }

    /** Unmaps deleted groups and replaced chunks and, with {@code idleToo}, the chunks that have gone unused. */
    public synchronized void unmap(boolean idleToo) {
        open.values().removeIf(group -> {
            if (group.isDeleted()) {
                group.close();
                return true;
            }
            group.unmapChunks(idleToo);
            return false;
        });
    }

    @Override
    public synchronized void close() {
        open.values().forEach(GroupFiles::close);
        open.clear();
    }
}
