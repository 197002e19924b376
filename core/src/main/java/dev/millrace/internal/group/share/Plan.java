package dev.millrace.internal.group.share;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamId;
import java.util.List;

/**
 * One group, as the cluster's log has it.
 *
 * @param number tells it from every other group, of any name
 * @param floor entries up to this ID are not delivered
 * @param rewinds how many SETIDs there have been
 * @param edits how many redrives and discards
 * @param active a bit for each member that has active consumers
 * @param isSplitting whether its shares are being gathered, to be split another way
 */
public record Plan(
        long number,
        Name name,
        GroupSettings settings,
        StreamId floor,
        long rewinds,
        long edits,
        long active,
        boolean isSplitting,
        List<Share> shares) {
    public boolean isActive(int member) {
        return (active >>> member & 1) != 0;
    }

    public boolean isAtRest() {
        return !isSplitting && shares.stream().noneMatch(Share::leaving);
    }

    /** Whether entries have the same shares under both. */
    public static boolean splitAlike(GroupSettings one, GroupSettings other) {
        return one.shares() == other.shares() && one.orderBy().equals(other.orderBy());
    }
}
