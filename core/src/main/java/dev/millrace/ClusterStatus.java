package dev.millrace;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a machine's node knows of its cluster.
 *
 * @param member this machine's number
 * @param node the process that runs the node, alive or dead; null if none does
 * @param inTouch whether the node is alive, and {@code behind} is under two seconds
 * @param behind the store has all that was committed this long ago. In good health that is under half a second. It is null until the node has caught up after a reboot.
 * @param leader its number; -1 unless the node is in touch
 * @param problem why the node has left the cluster or not yet joined it, or else which other member holds a stream up; null if nothing is known
 */
public record ClusterStatus(
        int member,
        @Nullable RoleHolder node,
        boolean inTouch,
        @Nullable Duration behind,
        int leader,
        List<Member> members,
        @Nullable String problem) {
    /**
     * One member.
     *
     * @param position the bytes of the cluster's log that it had applied when it last reported
     * @param silence the time since then; null if it never has
     */
    public record Member(
            int id, String address, long position, @Nullable Duration silence) {}
}
