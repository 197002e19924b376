package dev.millrace.cli.internal.why;

import dev.millrace.ClusterStatus;
import dev.millrace.cli.internal.snapshot.ClusterSnapshot;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.internal.text.Units;
import java.util.stream.Stream;

/** Is this machine's node in its cluster, and do the others keep up? */
final class ClusterChecks {
    // Less than this is what the time between two reports explains.
    private static final long LEAST_LAG_BYTES = 1 << 20;

    private final Inquiry inquiry;
    private final ClusterSnapshot before;
    private final ClusterSnapshot now;

    ClusterChecks(Inquiry inquiry, ClusterSnapshot before, ClusterSnapshot now) {
        this.inquiry = inquiry;
        this.before = before;
        this.now = now;
    }

    void run() {
        ClusterStatus status = now.status();
        String problem = status.problem() == null ? "" : " It said: " + SafeText.line(status.problem());
        if (!now.isNodeAlive()) {
            Members members = Members.of(status);
            Stream<Object> command = Stream.of("node", "--id", status.member(), "--members", members);
            inquiry.add(new Finding(
                    Severity.CRITICAL,
                    Finding.Kind.DEAD_NODE,
                    Finding.Subject.STORE,
                    (status.node() == null
                                    ? "This machine's node is not running."
                                    : "This machine's node (%s) died.".formatted(Inquiry.process(status.node())))
                            + " Nothing is appended here or arrives from the others, and producers fill their lanes."
                            + problem,
                    "Start it:",
                    inquiry.command(Stream.concat(
                                    command,
                                    Stream.of("--trusted-network", "--secret-file", "FILE")
                                            .filter(flag -> !members.areAllLoopback()))
                            .toArray())));
        } else if (!status.inTouch()) {
            inquiry.add(new Finding(
                    Severity.CRITICAL,
                    Finding.Kind.NO_MAJORITY,
                    Finding.Subject.STORE,
                    "This machine's node is not in touch with a majority of its cluster%s. Appends fail, and what is read may be old.%s"
                            .formatted(
                                    status.behind() == null
                                            ? ""
                                            : ", and last was %s ago"
                                                    .formatted(Units.time(
                                                            status.behind().toMillis())),
                                    problem),
                    "Check that the other members run, and that UDP gets through. On each:",
                    inquiry.command("cluster", "status")));
        } else {
            if (status.problem() != null) {
                inquiry.add(new Finding(
                        Severity.CRITICAL,
                        Finding.Kind.BACKLOG_LIMIT,
                        Finding.Subject.STORE,
                        SafeText.line(status.problem()),
                        "Run 'millrace why' on that member, which names it. If the member is gone for good, use 'millrace cluster forget'.",
                        null));
            }
            status.members().forEach(this::checkMember);
        }
    }

    private void checkMember(ClusterStatus.Member member) {
        String name = "Member %d (%s)".formatted(member.id(), SafeText.line(member.address()));
        if (now.isSilent(member)) {
            inquiry.add(new Finding(
                    Severity.WARNING,
                    Finding.Kind.MEMBER_SILENT,
                    Finding.Subject.STORE,
                    "%s %s, and is %s of log behind. Another loss may stop the cluster."
                            .formatted(
                                    name,
                                    member.silence() == null
                                            ? "has never reported"
                                            : "has not reported for "
                                                    + Units.time(
                                                            member.silence().toMillis()),
                                    Units.size(now.lagBytes(member))),
                    "It is down, cut off, or catching up. Run 'millrace why' on its machine. If it is gone for good, 'millrace cluster forget' drops its readers' holds.",
                    null));
        } else if (before.furthestPosition() - member.position() > LEAST_LAG_BYTES) {
            inquiry.add(new Finding(
                    Severity.WARNING,
                    Finding.Kind.MEMBER_LAGS,
                    Finding.Subject.STORE,
                    "%s is %s of log behind, so its readers see entries late."
                            .formatted(name, Units.size(now.lagBytes(member))),
                    "Check its disk, its network and its load.",
                    null));
        }
    }
}
