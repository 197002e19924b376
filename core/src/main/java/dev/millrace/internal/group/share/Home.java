package dev.millrace.internal.group.share;

import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.internal.group.Epochs;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.offheap.Disk;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This machine's part in one group: it has the files follow the plan, and finds what the log has yet to hear. It is the steward of
 * shares.pml. For one thread.
 *
 * <pre>
 * a share is    its records are                              after a death of the node
 * taking        in the pending list                          they stay, if the plan still has it here
 * leaving       on the heap, but for those that are in hand  they are withdrawn, and the log's are handed over
 * elsewhere     withdrawn
 * </pre>
 */
public final class Home {
    // Time for a dead letter to be sent from here, where its reason is.
    private static final long DEAD_WAIT_NS = TimeUnit.SECONDS.toNanos(1);
    private static final int MOST_LETTER_BYTES = 1 << 20;

    /** A record that waits for its letter to be sent. */
    public record Letter(long ordinal, Fields fields) {}

    /** What the log should hear. {@code letters} are by share. */
    public record Survey(boolean isActive, List<Progress> progress, Map<Integer, List<Letter>> letters) {}

    private final int self;
    private final Map<Integer, Ledger> carried = new HashMap<>();
    // By share: the redrives that have been carried out, until the log knows that.
    private final Map<Integer, Set<Long>> redriven = new HashMap<>();
    private final Set<Long> releasedTokens = new HashSet<>();
    private final BitSet holders = new BitSet();
    private long leavingSinceNs;
    private @Nullable Plan published;

    public Home(int self) {
        this.self = self;
    }

    /** For a store that is becoming a cluster's: its group's records, by share. */
    public static List<Share> sharesOf(GroupFiles group) {
        long next = CursorWord.ordinal(Epochs.afterTakenSlots(group));
        try (Records records = new Records(group, group.settings())) {
            return records.read(new BitSet()).stream()
                    .map(ledger -> Share.homeless(next, ledger))
                    .toList();
        }
    }

    /** For a copy that is no longer a cluster's: the group starts again from the first entry that any share had not settled. */
    public static void dissolve(GroupFiles group) {
        Disk disk = group.store().disk();
        try (Shares shares = new Shares(disk, group.directory(), group.serial());
                Records records = new Records(group, group.settings())) {
            long start = Math.min(
                    Math.max(
                            group.log().firstLive(),
                            shares.firstNeeded(group.settings().shares())),
                    group.log().lastOrdinal() + 1);
            records.withdraw((share, ordinal, state) -> true);
            group.lock()
                    .run(() -> Epochs.rearrange(
                            group,
                            start,
                            group.settings(),
                            group.control().startOf(group.control().cursor()).floor(),
                            undelivered -> start));
        }
        disk.delete(group.directory().resolve(Shares.FILE_NAME));
    }

    /** Once it has, it extends the lease. False if another process has the group's lock, so that it must be tried again. */
    public boolean follow(GroupFiles group, Plan plan, long leaseEndNs) {
        Shares shares = group.shares();
        boolean sound = shares.get(Shares.Word.ARRANGED_IN) == group.store().incarnation()
                && Plan.splitAlike(group.settings(), plan.settings());
        long present = maskOf(Shares.MOST, share -> shares.get(share, Shares.Column.TOKEN) != 0);
        long ours =
                maskOf(plan.shares().size(), share -> plan.shares().get(share).home() == self);
        long taking = ours
                & maskOf(
                        plan.shares().size(), share -> !plan.shares().get(share).leaving());
        long kept = ours
                & maskOf(
                        sound ? plan.shares().size() : 0,
                        share -> shares.get(share, Shares.Column.TOKEN)
                                        == plan.shares().get(share).token()
                                && (shares.isTaking(share) || carried.containsKey(share)));
        if ((!sound
                        || kept != present
                        || taking != shares.get(Shares.Word.TAKING)
                        || (taking & ~kept) != 0
                        || plan.rewinds() != shares.get(Shares.Word.REWINDS)
                        || !group.settings()
                                .filterField()
                                .equals(plan.settings().filterField())
                        || !group.settings()
                                .filterPatterns()
                                .equals(plan.settings().filterPatterns()))
                && !group.lock().tryRun(() -> rearrange(group, plan, present, kept, taking))) {
            return false;
        }
        if (!plan.equals(published) && !(adoptSettings(group, plan) && adoptVerdicts(group, plan, kept | taking))) {
            return false;
        }
        if (!plan.equals(published)) {
            Summary.publish(shares, plan, published, self, group.log().firstLive());
            published = plan;
        }
        if (taking != 0) {
            boolean hadLapsed = !group.chunks().mayDeliver();
            shares.lease(leaseEndNs, group.store().incarnation());
            if (hadLapsed) {
                group.log().wakeSleepers();
            }
        }
        return true;
    }

    private static long maskOf(int count, IntPredicate test) {
        return IntStream.range(0, count)
                .filter(test)
                .mapToLong(share -> 1L << share)
                .sum();
    }

    private void rearrange(GroupFiles group, Plan plan, long present, long kept, long taking) {
        Shares shares = group.shares();
        boolean loses = maskOf(
                        Shares.MOST,
                        share -> Arrangement.has(present & ~kept, share)
                                && !releasedTokens.remove(key(share, shares.get(share, Shares.Column.TOKEN))))
                != 0;
        // One that is in the future is from before a reboot.
        if (loses || shares.get(Shares.Word.LOST_AT_NS) - System.nanoTime() > 0) {
            shares.set(Shares.Word.LOST_AT_NS, loses ? System.nanoTime() : 0);
        }
        Stream.of(carried, redriven)
                .forEach(byShare -> byShare.keySet().removeIf(share -> !Arrangement.has(kept, share)));
        if (plan.rewinds() != shares.get(Shares.Word.REWINDS)
                && plan.settings().orderBy().isPresent()) {
            carried.replaceAll(
                    (share, ledger) -> ledger.below(plan.shares().get(share).next()));
        }
        new Arrangement(group, plan, kept, taking).run();
        for (int share = 0; share < plan.shares().size(); share++) {
            if (Arrangement.has(kept & ~taking, share) && carried.putIfAbsent(share, Ledger.EMPTY) == null) {
                leavingSinceNs = System.nanoTime();
            }
        }
    }

    private static long key(int share, long token) {
        return token * Shares.MOST + share;
    }

    /** The log has accepted this, from the plan that was followed last. */
    public void noteLogged(Progress progress) {
        Optional.ofNullable(redriven.get(progress.share()))
                .ifPresent(ordinals ->
                        ordinals.removeIf(ordinal -> progress.changes().has(ordinal)));
        if (progress.releases()) {
            releasedTokens.add(key(
                    progress.share(),
                    Objects.requireNonNull(published)
                            .shares()
                            .get(progress.share())
                            .token()));
        }
    }

    private static boolean adoptSettings(GroupFiles group, Plan plan) {
        return group.settings().equals(plan.settings())
                || group.lock().tryRun(() -> group.control().write(group.store(), plan.settings()));
    }

    private boolean adoptVerdicts(GroupFiles group, Plan plan, long here) {
        List<Integer> numbers = IntStream.range(0, plan.shares().size())
                .filter(share -> Arrangement.has(here, share))
                .boxed()
                .toList();
        try (Records records = new Records(group, plan.settings())) {
            numbers.forEach(
                    share -> records.settleLike(share, plan.shares().get(share).ledger()));
            for (int share : numbers) {
                Ledger fresh = carried.containsKey(share)
                        ? Ledger.EMPTY
                        : freshRedrives(share, plan.shares().get(share).ledger());
                if (fresh.size() > 0 && !group.lock().tryRun(() -> records.redrive(fresh))) {
                    return false;
                }
                IntStream.range(0, fresh.size())
                        .forEach(index -> redriven.computeIfAbsent(share, absent -> new HashSet<>())
                                .add(fresh.ordinal(index)));
            }
            return true;
        }
    }

    private Ledger freshRedrives(int share, Ledger logged) {
        Set<Long> done = redriven.getOrDefault(share, Set.of());
        return logged.only(
                index -> logged.stage(index) == Ledger.Stage.REDRIVEN && !done.contains(logged.ordinal(index)));
    }

    /** After {@link #follow}, with the same plan. */
    public Survey survey(GroupFiles group, Plan plan, Name stream) {
        Shares shares = group.shares();
        Activity activity = new Activity(group, group.now());
        List<Progress> progress = new ArrayList<>();
        Map<Integer, List<Letter>> letters = new TreeMap<>();
        try (Records records = new Records(group, plan.settings())) {
            carry(records, activity);
            // Before the slots, each of which is taken before the cursor passes it.
            long cursor = CursorWord.ordinal(group.control().cursor());
            holders.clear();
            List<Ledger> found = records.read(holders);
            for (int share = 0; share < found.size(); share++) {
                Share logged = plan.shares().get(share);
                Ledger own = found.get(share);
                if (shares.get(share, Shares.Column.TOKEN) == 0) {
                    withdrawStrays(records, share, own);
                    Optional.ofNullable(
                                    logged.home() == self
                                            ? Progress.of(share, logged, logged.next(), logged.ledger(), true)
                                            : null)
                            .ifPresent(progress::add);
                    continue;
                }
                long next = Math.max(shares.get(share, Shares.Column.FROM), shares.isTaking(share) ? cursor : 0);
                Ledger all = logged.leaving()
                        ? own.with(carried.getOrDefault(share, Ledger.EMPTY)).with(verdictsOf(share, logged.ledger()))
                        : own;
                Optional.ofNullable(Progress.of(share, logged, next, all, logged.leaving() && own.size() == 0))
                        .ifPresent(progress::add);
                // Only below the logged cursor, or a successor would deliver the entry and send it again.
                if (plan.settings().deadLetterStream().isPresent()) {
                    letters.put(share, lettersOf(group, plan, stream, own.below(next)));
                }
            }
        }
        letters.values().removeIf(List::isEmpty);
        return new Survey(activity.isAnyActive(holders), progress, letters);
    }

    /** A share that is leaving does not act on these, so its successor must. */
    private Ledger verdictsOf(int share, Ledger logged) {
        return logged.only(index -> logged.stage(index) == Ledger.Stage.HELD).with(freshRedrives(share, logged));
    }

    /** Takes the leaving shares' records out of the consumers' reach, and leaves those that someone is working on. */
    private void carry(Records records, Activity activity) {
        if (carried.isEmpty()) {
            return;
        }
        Map<Integer, Boolean> active = new HashMap<>();
        boolean waitsForLetters = System.nanoTime() - leavingSinceNs < DEAD_WAIT_NS;
        // An entry that keeps failing is always freshly in hand.
        boolean isOverdue = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - leavingSinceNs) >= Activity.BUSY_MILLIS;
        List<Ledger> taken = records.withdraw((share, ordinal, state) -> carried.containsKey(share)
                && switch (SlotState.kind(state)) {
                    case SlotState.PENDING ->
                        isOverdue
                                || Math.abs(activity.nowMillis() - SlotState.millis(state)) >= Activity.BUSY_MILLIS
                                || !active.computeIfAbsent(
                                        SlotState.consumer(state), seat -> activity.isActive(seat, true));
                    case SlotState.DEAD -> !waitsForLetters;
                    default -> true;
                });
        carried.replaceAll((share, earlier) -> earlier.with(taken.get(share)));
    }

    // A claim that was forced just as the share left.
    private static void withdrawStrays(Records records, int absent, Ledger strays) {
        if (strays.size() > 0) {
            records.withdraw((share, ordinal, state) -> share == absent);
        }
    }

    private static List<Letter> lettersOf(GroupFiles group, Plan plan, Name stream, Ledger own) {
        DeadLetters writer = new DeadLetters(group, stream, plan.name());
        List<Letter> letters = new ArrayList<>();
        try (GroupSteps steps = group.borrowSteps()) {
            for (int index = 0, bytes = 0; index < own.size() && bytes < MOST_LETTER_BYTES; index++) {
                if (own.stage(index) == Ledger.Stage.DEAD
                        && SlotState.kind(steps.slots().locate(own.ordinal(index))) == SlotState.DEAD) {
                    Fields letter = writer.letterOf(steps);
                    letters.add(new Letter(
                            own.ordinal(index),
                            RawFields.of(letter).bytes() > Command.MOST_BATCH_BYTES
                                    ? DeadLetters.withoutCopy(letter)
                                    : letter));
                    bytes +=
                            RawFields.of(letters.get(letters.size() - 1).fields).bytes();
                }
            }
        }
        return letters;
    }
}
