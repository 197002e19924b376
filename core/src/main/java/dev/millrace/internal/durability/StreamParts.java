package dev.millrace.internal.durability;

import dev.millrace.internal.append.lane.Lanes;
import dev.millrace.internal.append.request.KeyMemory;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.position.Positions;
import dev.millrace.internal.schedule.Shelves;
import java.util.function.Consumer;

/** All the files of one open stream. */
public record StreamParts(
        StreamLog log, Lanes lanes, Shelves shelves, Groups groups, Positions positions, KeyMemory keys) {
    void forEachPrivateLog(Consumer<StreamLog> action) {
        lanes.forEach(lane -> action.accept(lane.log()));
        shelves.forEach(shelf -> action.accept(shelf.log()));
    }

    void forEachPendingList(Consumer<GroupFiles> action) {
        groups.forEach(action);
        shelves.forEach(shelf -> action.accept(shelf.group()));
    }
}
