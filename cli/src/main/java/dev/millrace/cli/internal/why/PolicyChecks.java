package dev.millrace.cli.internal.why;

import dev.millrace.ConsumerInfo;
import dev.millrace.StreamId;
import dev.millrace.cli.internal.snapshot.Change;
import dev.millrace.cli.internal.snapshot.GroupSnapshot;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.cli.internal.why.Finding.Kind;
import dev.millrace.internal.text.Units;

/** Has a group reached one of its limits, or have its consumers reported failures? */
final class PolicyChecks {
    private final GroupCase at;
    private final GroupSnapshot group;

    PolicyChecks(GroupCase at) {
        this.at = at;
        this.group = at.group();
    }

    void run() {
        checkBacklog();
        at.change().parts(GroupSnapshot::consumers, ConsumerInfo::name).forEach(consumer -> {
            checkInFlight(consumer.now());
            checkError(consumer);
        });
        checkDeadLetters();
    }

    private void checkBacklog() {
        long limit = at.streamChange().now().settings().maxBacklog();
        if (limit > 0 && group.info().lag() + group.info().pending() >= limit) {
            String message =
                    "Appends to '%s' are refused, because group '%s' has reached the backlog limit of %s: it is %s, with %s pending."
                            .formatted(
                                    at.stream(),
                                    group.name(),
                                    Units.count(limit),
                                    GroupCase.position(group),
                                    Units.count(group.info().pending()));
            String command = at.inquiry().command("config", at.stream(), "max-backlog=" + 2 * limit);
            at.add(
                    Severity.CRITICAL,
                    Kind.BACKLOG_LIMIT,
                    null,
                    message,
                    "Get the group moving, or raise the limit:",
                    command);
        }
    }

    private void checkInFlight(ConsumerInfo consumer) {
        if (at.isHeldByLimit(consumer)) {
            int limit = group.settings().maxInFlight();
            String message =
                    "%s is at the in-flight limit of %s, and gets nothing until it acknowledges. The group is %s."
                            .formatted(at.title(consumer), Units.count(limit), GroupCase.position(group));
            String command = at.configure("max-in-flight=" + Math.min(2 * limit, 1_000_000));
            at.add(
                    Severity.WARNING,
                    Kind.IN_FLIGHT_LIMIT,
                    consumer.name(),
                    message,
                    "Have it acknowledge sooner, or raise the limit:",
                    command);
        }
    }

    // An error stays on record for ever, so only a new one is cause for alarm.
    private void checkError(Change<ConsumerInfo> consumer) {
        String error = consumer.now().lastError();
        if (error != null) {
            at.add(
                    error.equals(consumer.before().lastError()) ? Severity.NOTE : Severity.WARNING,
                    Kind.CONSUMER_ERROR,
                    consumer.now().name(),
                    "%s last failed with: %s".formatted(at.title(consumer.now()), SafeText.line(error)),
                    "Its own log may say more.",
                    null);
        }
    }

    private void checkDeadLetters() {
        if (group.settings().deadLetterStream().isPresent()
                && at.ask(each -> each.deadLetters(StreamId.MIN, 1)).size() == 1) {
            at.add(
                    at.change().growth(each -> each.info().deadLetters()) > 0 ? Severity.WARNING : Severity.NOTE,
                    Kind.DEAD_LETTERS,
                    null,
                    "Dead letters are waiting: %s has given up on %s in all."
                            .formatted(at.title(), Units.entries(group.info().deadLetters())),
                    "Redrive them once their cause is fixed. To list them:",
                    at.inquiry().command("dead-letters", at.stream(), group.name()));
        }
    }
}
