package dev.millrace.internal.durability;

import dev.millrace.internal.append.lane.Lanes;
import dev.millrace.internal.append.request.KeyMemory;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.index.StreamIndex;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.position.Positions;
import dev.millrace.internal.schedule.TimerQueue;

/** All the files of one open stream. */
public record StreamParts(
        StreamLog log,
        Lanes lanes,
        TimerQueue timers,
        Groups groups,
        Positions positions,
        KeyMemory keys,
        StreamIndex index) {}
