package dev.millrace.cli.internal.why;

import dev.millrace.ConsumerInfo;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.RoleHolder;
import dev.millrace.ShareInfo;
import dev.millrace.cli.internal.snapshot.GroupSnapshot;
import dev.millrace.cli.internal.why.Finding.Kind;
import dev.millrace.internal.text.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Is a group held up by its consumers: dead, stuck, absent or slow? */
final class ConsumerChecks {
    private static final long LONGEST_PAUSE_MILLIS = 2000;

    private final GroupCase at;
    private final GroupSnapshot group;
    private final List<ConsumerInfo> working = new ArrayList<>();
    private boolean explained;

    ConsumerChecks(GroupCase at) {
        this.at = at;
        this.group = at.group();
    }

    void run() {
        for (ConsumerInfo consumer : group.consumers()) {
            if (at.isPresent(consumer)
                    && !isSilent(consumer)
                    && !hasStoppedAsking(consumer)
                    && overdue(consumer).isEmpty()) {
                working.add(consumer);
            }
        }
        for (ConsumerInfo consumer : group.consumers()) {
            RoleHolder holder = consumer.holder();
            if (holder != null && !holder.alive()) {
                reportDead(consumer);
            } else if (!working.contains(consumer)) {
                checkStuck(consumer);
            }
        }
        if (at.isBehind() && isSlowestElsewhere()) {
            reportElsewhere();
        } else if (at.isBehind() && !working.stream().allMatch(at::isHeldByLimit)) {
            reportSlow();
        } else if ((at.isBehind() || hasAbandonedEntries()) && working.isEmpty() && !explained) {
            reportAbsent();
        }
    }

    private void reportDead(ConsumerInfo consumer) {
        boolean harmful =
                consumer.pending() > 0 || (working.isEmpty() && group.info().lag() > 0);
        String message = "%s died with %s pending.".formatted(at.title(consumer), Units.entries(consumer.pending()));
        if (consumer.pending() > 0) {
            reportHolding(
                    Kind.DEAD_CONSUMER, consumer, message, "Restart it under the same name, and it gets them first.");
        } else {
            report(
                    harmful ? Severity.CRITICAL : Severity.WARNING,
                    Kind.DEAD_CONSUMER,
                    consumer,
                    message,
                    "Restart it. If it is not coming back, remove it:",
                    at.inquiry().command("XGROUP", "DELCONSUMER", at.stream(), group.name(), consumer.name()));
        }
    }

    private void checkStuck(ConsumerInfo consumer) {
        String advice = consumer.holder() == null
                ? "Check the client that uses this name."
                : "Its process is alive, so take a thread dump, or restart it.";
        Optional<PendingEntry> overdue = overdue(consumer);
        if (overdue.isPresent()) {
            String message = "%s is stuck: it has held entry %s for %s, and has %s pending."
                    .formatted(
                            at.title(consumer),
                            overdue.get().id(),
                            Units.time(overdue.get().idleMillis()),
                            Units.entries(consumer.pending()));
            reportHolding(Kind.STUCK_CONSUMER, consumer, message, advice);
        } else if (consumer.pending() > 0 && hasStoppedAsking(consumer)) {
            reportHolding(
                    Kind.DEAD_CONSUMER,
                    consumer,
                    "%s has died or hung: it last asked for entries %s ago, and has %s pending."
                            .formatted(
                                    at.title(consumer),
                                    Units.time(at.silentMillis(consumer)),
                                    Units.entries(consumer.pending())),
                    advice);
        } else if (isSilent(consumer)) {
            String message = "%s is stuck: it has not polled for %s."
                    .formatted(at.title(consumer), Units.time(at.silentMillis(consumer)));
            report(Severity.CRITICAL, Kind.STUCK_CONSUMER, consumer, message, advice, null);
        }
    }

    private void reportHolding(Kind kind, ConsumerInfo consumer, String message, String advice) {
        Remedy remedy = Remedy.forEntriesHeld(at, consumer, kind);
        report(Severity.CRITICAL, kind, consumer, message, advice + " " + remedy.advice(), remedy.command());
    }

    private void reportSlow() {
        long reads = at.change().perSecond(each -> each.info().entriesRead());
        long appends = at.streamChange().perSecond(each -> each.stats().appends());
        String outlook = reads > appends
                ? "it will catch up in about " + Units.time(group.info().lag() * 1000 / (reads - appends))
                : "it is not catching up";
        String names = working.stream().map(each -> "'" + each.name() + "'").collect(Collectors.joining(", "));
        String message =
                "The consumers of %s (%s) are slow. The group is %s. It reads %s a second while %s arrive, so %s."
                        .formatted(
                                at.title(),
                                names,
                                GroupCase.position(group),
                                Units.entries(reads),
                                Units.count(appends),
                                outlook);
        at.add(
                Severity.WARNING,
                Kind.SLOW_CONSUMER,
                working.size() == 1 ? working.get(0).name() : null,
                message,
                "Add consumers, or speed up their handler. To watch the lag:",
                at.inquiry().command("top"));
    }

    private void reportAbsent() {
        at.add(
                Severity.WARNING,
                Kind.NO_CONSUMER,
                null,
                "Nobody reads %s, which is %s, with %s pending."
                        .formatted(
                                at.title(),
                                GroupCase.position(group),
                                Units.count(group.info().pending())),
                "Start a consumer. Deleting the group cannot be undone: its %s pending and %s unread are never delivered, its position, settings and consumers are lost, and retention stops waiting for it. If that is what you want:"
                        .formatted(
                                Units.count(group.info().pending()),
                                Units.count(group.info().lag())),
                at.inquiry().command("XGROUP", "DESTROY", at.stream(), group.name()));
    }

    private void report(
            Severity severity,
            Kind kind,
            ConsumerInfo consumer,
            String message,
            String advice,
            @Nullable String command) {
        explained = true;
        String whole = message + " The group is " + GroupCase.position(group) + ".";
        at.add(severity, kind, consumer.name(), whole, advice, command);
    }

    /** Released entries wait for a consumer just as unread ones do. */
    private boolean hasAbandonedEntries() {
        PendingEntry oldest = group.oldestPending();
        return oldest != null
                && oldest.owner() == null
                && group.oldestPendingMillis() >= at.thresholds().maxLag.toMillis();
    }

    /** A Redis client has no process to look at. One that works asks again before long, if entries are waiting. */
    private boolean hasStoppedAsking(ConsumerInfo consumer) {
        return consumer.holder() == null
                && at.isBehind()
                && at.silentMillis(consumer) >= Math.max(at.thresholds().maxLag.toMillis(), LONGEST_PAUSE_MILLIS);
    }

    private Optional<ShareInfo> slowest() {
        return group.shares().stream().min(Comparator.comparing(ShareInfo::lastDeliveredId));
    }

    private boolean isSlowestElsewhere() {
        return slowest()
                .filter(share -> share.home()
                        != at.inquiry().store.cluster().orElseThrow().member())
                .isPresent();
    }

    private void reportElsewhere() {
        ShareInfo share = slowest().orElseThrow();
        at.add(
                Severity.WARNING,
                Kind.SHARE_BEHIND,
                null,
                "The %s is %s. Its shares' homes are %s, and share %d is furthest behind."
                        .formatted(at.title(), GroupCase.position(group), group.homes(), share.share()),
                share.home() < 0
                        ? "It has no home, since every member is drained or away. Start one, or undo a drain."
                        : "Only a home knows its consumers. Run 'millrace why' on member %d.".formatted(share.home()),
                null);
    }

    /** Attached, yet not asking for the entries that wait. */
    private boolean isSilent(ConsumerInfo consumer) {
        return consumer.holder() != null
                && at.isBehind()
                && at.silentMillis(consumer) >= at.thresholds().stuckAfter.toMillis();
    }

    private Optional<PendingEntry> overdue(ConsumerInfo consumer) {
        PendingQuery query = PendingQuery.all()
                .withConsumer(consumer.name())
                .withMinIdle(at.thresholds().stuckAfter)
                .withCount(1);
        return consumer.pending() == 0
                ? Optional.empty()
                : at.ask(each -> each.pending(query)).stream().findFirst();
    }
}
