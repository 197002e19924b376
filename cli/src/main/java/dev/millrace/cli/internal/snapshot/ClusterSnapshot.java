package dev.millrace.cli.internal.snapshot;

import dev.millrace.ClusterStatus;
import java.time.Duration;
import java.util.stream.Collectors;

/** A cluster as one machine's node sees it. */
public record ClusterSnapshot(ClusterStatus status) {
    // Each reports four times a second.
    private static final Duration SILENT_AFTER = Duration.ofSeconds(2);

    public boolean isNodeAlive() {
        return status.node() != null && status.node().alive();
    }

    public boolean isSilent(ClusterStatus.Member member) {
        return member.silence() == null || member.silence().compareTo(SILENT_AFTER) > 0;
    }

    /** How much less of the log it has applied than the member that is furthest on. A report is up to a quarter of a second old. */
    public long lagBytes(ClusterStatus.Member member) {
        return furthestPosition() - member.position();
    }

    public long furthestPosition() {
        return status.members().stream()
                .mapToLong(ClusterStatus.Member::position)
                .max()
                .orElse(0);
    }

    /** "leader", "follower", "silent", or "unknown" while this machine is out of touch. */
    public String roleOf(ClusterStatus.Member member) {
        return !status.inTouch()
                ? "unknown"
                : member.id() == status.leader() ? "leader" : isSilent(member) ? "silent" : "follower";
    }

    /** One sentence. */
    public String summary() {
        String state = !isNodeAlive()
                ? "its node is not running"
                : !status.inTouch()
                        ? "it is not in touch with a majority"
                        : "member %d leads".formatted(status.leader())
                                + status.members().stream()
                                        .filter(this::isSilent)
                                        .map(member -> ", and member %d is silent".formatted(member.id()))
                                        .collect(Collectors.joining());
        return "This is member %d of %d: %s."
                .formatted(status.member(), status.members().size(), state);
    }
}
