package dev.millrace.internal.group.share;

import dev.millrace.GroupInfo;
import dev.millrace.PendingSummary;
import dev.millrace.ShareInfo;
import dev.millrace.StreamId;
import dev.millrace.internal.group.CursorMover;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Filter;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.IdMarks;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A whole group's figures: this machine's shares as they are, and the others as their homes last logged them. */
public final class Summary {
    private final GroupFiles group;
    private final Shares shares;
    private final StreamLog log;
    private final StreamId floor;
    private final long[] next;

    public Summary(GroupFiles group) {
        this.group = group;
        this.shares = group.shares();
        this.log = group.log();
        long cursor = group.control().cursor();
        this.floor = group.control().startOf(cursor).floor();
        long afterFloor = floor.equals(StreamId.MIN) ? 1 : log.ordinalAfter(floor);
        this.next = IntStream.range(0, group.settings().shares())
                .mapToLong(share -> shares.isTaking(share)
                        ? Math.max(shares.get(share, Shares.Column.FROM), CursorWord.ordinal(cursor))
                        : shares.get(share, Shares.Column.NEXT))
                .map(ordinal -> Math.max(ordinal, afterFloor))
                .toArray();
    }

    static void publish(Shares shares, Plan plan, @Nullable Plan before, int self, long firstLive) {
        for (int index = 0; index < plan.shares().size(); index++) {
            Share share = plan.shares().get(index);
            shares.set(index, Shares.Column.HOME, share.home());
            shares.set(index, Shares.Column.LEAVING, share.leaving() ? 1 : 0);
            shares.set(index, Shares.Column.LOGGED_TOKEN, share.token());
            shares.set(index, Shares.Column.NEXT, share.next());
            shares.set(index, Shares.Column.FIRST_NEEDED, share.firstNeeded(firstLive));
            if (before == null
                    || index >= before.shares().size()
                    || !share.ledger().equals(before.shares().get(index).ledger())) {
                count(shares, index, share.ledger());
            }
        }
        shares.set(Shares.Word.IS_ACTIVE, plan.isActive(self) ? 1 : 0);
        shares.set(Shares.Word.IS_SPLITTING, plan.isSplitting() ? 1 : 0);
        shares.set(Shares.Word.EDITS, plan.edits());
    }

    private static void count(Shares shares, int share, Ledger ledger) {
        LongSummaryStatistics pending = new LongSummaryStatistics();
        long lagging = 0;
        long waiting = 0;
        BitSet gates = new BitSet();
        for (int index = 0; index < ledger.size(); index++) {
            if (ledger.stage(index) == Ledger.Stage.WAITING) {
                lagging++;
                waiting += gates.get(ledger.gate(index)) ? 1 : 0;
            } else if (ledger.stage(index).isOpen() || ledger.stage(index) == Ledger.Stage.DEAD) {
                pending.accept(ledger.ordinal(index));
            }
            gates.set(ledger.gate(index));
        }
        shares.set(share, Shares.Column.PENDING, pending.getCount());
        shares.set(share, Shares.Column.LOWEST_PENDING, pending.getMin());
        shares.set(share, Shares.Column.HIGHEST_PENDING, pending.getMax());
        shares.set(share, Shares.Column.LAGGING, lagging);
        shares.set(share, Shares.Column.WAITING, waiting);
    }

    private IntStream sharesElsewhere() {
        return IntStream.range(0, next.length).filter(share -> !shares.isTaking(share));
    }

    private long sumElsewhere(Shares.Column column) {
        return sharesElsewhere().mapToLong(share -> shares.get(share, column)).sum();
    }

    /** By share, and only of those that are delivered here. */
    private long[] countHere(LongPredicate test) {
        long[] counts = new long[next.length];
        boolean ordered = group.control().isOrdered();
        try (GroupSteps steps = group.borrowSteps()) {
            SlotCursor slots = steps.slots();
            for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ordinal = slots.next(ordinal + 1)) {
                int share = Gates.shareOf(ordered ? slots.gate() : Gates.NONE, ordinal, counts.length);
                counts[share] += shares.isTaking(share) && test.test(slots.state()) ? 1 : 0;
            }
        }
        return counts;
    }

    private long total(Shares.Column column, LongPredicate test) {
        return sumElsewhere(column) + Arrays.stream(countHere(test)).sum();
    }

    private static boolean isPending(long state) {
        return SlotState.kind(state) != SlotState.ORDERED;
    }

    private long pending() {
        return total(Shares.Column.PENDING, Summary::isPending);
    }

    public long waiting() {
        return total(Shares.Column.WAITING, SlotState::isWaiting);
    }

    /** Between the slowest share and the fastest, it must look at each entry. */
    private long lag(long lastOrdinal) {
        long fastest = Arrays.stream(next).max().orElseThrow();
        long lag = group.countUnread(fastest, lastOrdinal, false) + total(Shares.Column.LAGGING, SlotState::isLagging);
        Filter unread =
                new Filter(group.control().filter(), group.settings().orderBy().orElse(null), next);
        try (LogCursor entry = log.borrowCursor()) {
            for (entry.seekOrdinal(Math.max(slowest(), log.firstLive()));
                    entry.ordinal() < fastest && entry.load();
                    entry.advance()) {
                lag += !entry.isDeleted() && unread.matches(entry.view()) ? 1 : 0;
            }
        }
        return lag;
    }

    private long slowest() {
        return Arrays.stream(next).min().orElseThrow();
    }

    public long backlog(long lastOrdinal) {
        return lag(lastOrdinal) + pending();
    }

    private StreamId lastDeliveredBefore(long ordinal) {
        return IdMarks.max(floor, log.idBefore(ordinal));
    }

    /** Its position is that of the slowest share. Its consumers and counters are this machine's. */
    public StreamId lastDelivered() {
        return next.length == 1 && shares.isTaking(0)
                ? CursorMover.positionOf(group).lastDelivered()
                : lastDeliveredBefore(slowest());
    }

    public GroupInfo info(GroupInfo own) {
        if (next.length == 1 && shares.isTaking(0)) {
            return own;
        }
        return new GroupInfo(
                own.name(),
                own.consumers(),
                pending(),
                lastDeliveredBefore(slowest()),
                Math.max(0, slowest() - 1 + log.control().idMarks().addedOffset()),
                lag(log.lastOrdinal()),
                own.redeliveries(),
                own.trimmedUnread(),
                own.deadLetters());
    }

    /** Only a home knows who holds an entry. */
    public PendingSummary summary(PendingSummary own) {
        List<StreamId> ends = Stream.concat(
                        Stream.of(own.lowest(), own.highest()).filter(Objects::nonNull),
                        sharesElsewhere()
                                .filter(share -> shares.get(share, Shares.Column.PENDING) > 0)
                                .boxed()
                                .flatMap(share -> Stream.of(
                                        shares.get(share, Shares.Column.LOWEST_PENDING),
                                        shares.get(share, Shares.Column.HIGHEST_PENDING)))
                                .map(ordinal -> log.idBefore(Math.min(ordinal, log.lastOrdinal()) + 1)))
                .sorted()
                .toList();
        return ends.isEmpty()
                ? own
                : new PendingSummary(
                        total(Shares.Column.PENDING, SlotState::isOpen),
                        own.released(),
                        ends.get(0),
                        ends.get(ends.size() - 1),
                        own.byConsumer());
    }

    public List<ShareInfo> shares() {
        long[] here = countHere(Summary::isPending);
        return IntStream.range(0, next.length)
                .mapToObj(share -> new ShareInfo(
                        share,
                        (int) shares.get(share, Shares.Column.HOME),
                        shares.get(share, Shares.Column.LEAVING) != 0,
                        shares.get(share, Shares.Column.LOGGED_TOKEN),
                        shares.isTaking(share) ? here[share] : shares.get(share, Shares.Column.PENDING),
                        lastDeliveredBefore(next[share])))
                .toList();
    }
}
