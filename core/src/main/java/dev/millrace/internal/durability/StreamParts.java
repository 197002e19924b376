package dev.millrace.internal.durability;

import dev.millrace.internal.append.lane.Lanes;
import dev.millrace.internal.append.request.KeyMemory;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.log.StreamLog;

/** All the files of one open stream. */
public record StreamParts(StreamLog log, Lanes lanes, Groups groups, KeyMemory keys) {}
