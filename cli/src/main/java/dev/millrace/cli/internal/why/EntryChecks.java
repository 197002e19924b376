package dev.millrace.cli.internal.why;

import dev.millrace.ConsumerGroup;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.cli.internal.snapshot.GroupSnapshot;
import dev.millrace.cli.internal.why.Finding.Kind;
import dev.millrace.internal.text.Units;
import java.util.Comparator;
import java.util.List;

/** Is a group troubled by its entries: one that always fails, or some that it never saw? */
final class EntryChecks {
    /** Poison stays while other entries move on, so it is among the oldest records. */
    private static final int RECORDS_EXAMINED = 100_000;

    private static final int IDS_SHOWN = 5;

    private final GroupCase at;

    EntryChecks(GroupCase at) {
        this.at = at;
    }

    void run() {
        checkPoison();
        checkTrimmedUnread();
        checkTrimmedPending();
    }

    private void checkPoison() {
        List<PendingEntry> poison =
                at.ask(group -> group.pending(PendingQuery.all().withCount(RECORDS_EXAMINED))).stream()
                        .filter(entry -> entry.deliveries() >= at.thresholds().poisonAfter)
                        .sorted(Comparator.comparingLong(PendingEntry::deliveries)
                                .reversed())
                        .toList();
        if (poison.isEmpty()) {
            return;
        }
        PendingEntry worst = poison.get(0);
        String message = "Entry %s looks like poison to %s: it %s, and is still pending%s.%s"
                .formatted(
                        worst.id(),
                        at.title(),
                        worst.deliveries() == Long.MAX_VALUE
                                ? "was marked as fatal"
                                : "has been delivered " + Units.count(worst.deliveries()) + " times",
                        worst.owner() == null ? "" : " with '" + worst.owner() + "'",
                        poison.size() == 1 ? "" : " There are " + Units.entries(poison.size()) + " like this.");
        at.add(
                Severity.WARNING,
                Kind.POISON_ENTRY,
                worst.owner(),
                message,
                "XACK drops it, and the group's max-deliveries setting moves such entries to a dead-letter stream. To look at it:",
                at.inquiry().command("XRANGE", at.stream(), worst.id(), worst.id()));
    }

    // The count never falls, so a loss that the group has moved past is only a note.
    private void checkTrimmedUnread() {
        GroupSnapshot group = at.group();
        if (group.trimmedUnread() == 0) {
            return;
        }
        addLoss(
                group.overtaken() > 0 || at.change().growth(GroupSnapshot::trimmedUnread) > 0
                        ? Severity.CRITICAL
                        : Severity.NOTE,
                Kind.TRIMMED_UNREAD,
                "Trimming removed %s before %s could read them. The group is %s."
                        .formatted(Units.entries(group.trimmedUnread()), at.title(), GroupCase.position(group)));
    }

    private void checkTrimmedPending() {
        if (at.group().trimmedPending() > 0) {
            List<StreamId> ids = at.ask(ConsumerGroup::trimmedPendingIds);
            addLoss(
                    at.change().growth(GroupSnapshot::trimmedPending) > 0 ? Severity.CRITICAL : Severity.NOTE,
                    Kind.TRIMMED_PENDING,
                    "Trimming removed %s that %s had pending. The latest IDs: %s."
                            .formatted(
                                    Units.entries(at.group().trimmedPending()),
                                    at.title(),
                                    ids.subList(Math.max(0, ids.size() - IDS_SHOWN), ids.size())));
        }
    }

    private void addLoss(Severity severity, Kind kind, String message) {
        StreamSettings settings = at.streamChange().now().settings();
        boolean byRetention = !settings.keepUnacknowledged()
                && (settings.retainEntries() > 0
                        || settings.retainBytes() > 0
                        || !settings.retainAge().isZero());
        at.add(
                severity,
                kind,
                null,
                message,
                byRetention
                        ? "To have retention spare what a group still needs:"
                        : "Add ACKED to the XTRIM or XADD that trims, which spares what a group still needs. To see what is left:",
                byRetention
                        ? at.inquiry().command("config", at.stream(), "keep-unacknowledged=on")
                        : at.inquiry().command("XINFO", "STREAM", at.stream()));
    }
}
