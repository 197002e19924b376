package dev.millrace.internal.group.delivery;

import dev.millrace.StreamId;
import dev.millrace.internal.group.control.Filter;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.DueSearch;
import dev.millrace.internal.group.pending.GroupNotes;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.record.NodeCursor;
import java.util.concurrent.atomic.AtomicReference;
import org.agrona.concurrent.status.AtomicCounter;
import org.jspecify.annotations.Nullable;

/** One thread's way into a group: the steps on single records, each one CAS. This is {@code edit} in the model. */
public final class GroupSteps implements AutoCloseable {

    private static final int MOST_DOUBLINGS = 62;

    private final Chunks chunks;
    private final StreamLog log;
    private final GroupControl control;
    private final @Nullable AtomicReference<@Nullable GroupSteps> home;
    private final SlotCursor slots;
    private final DeliveryClock clock;
    private final Chains chains;
    private final Deliverer deliverer;
    private final DueSearch search;
    private final DueWalk due;

    // Apart from the deliverer's, which should stay at the live end.
    private final LogCursor entry;
    private final NodeCursor keptNode = new NodeCursor();
    private final EntryWindow keptView;
    private @Nullable Segment kept;
    private long foundLast;

    /** Borrowed steps go {@code home} when they are closed. Those that have none follow the log. */
    public GroupSteps(Chunks chunks, @Nullable AtomicReference<@Nullable GroupSteps> home) {
        this.keptView = new EntryWindow(keptNode, chunks.log().upkeep());
        this.chunks = chunks;
        this.log = chunks.log();
        this.control = chunks.control();
        this.home = home;
        this.slots = new SlotCursor(chunks);
        this.clock = new DeliveryClock(log.store());
        this.chains = new Chains(chunks, slots, clock);
        this.deliverer = new Deliverer(chunks, slots, chains, clock, home == null);
        this.search = new DueSearch(chunks, slots);
        this.due = new DueWalk(control, search);
        this.entry = log.newCursor(false);
    }

    Chunks chunks() {
        return chunks;
    }

    GroupControl control() {
        return control;
    }

    StreamLog log() {
        return log;
    }

    public DueWalk due() {
        return due;
    }

    public DueSearch search() {
        return search;
    }

    public SlotCursor slots() {
        return slots;
    }

    public DeliveryClock clock() {
        return clock;
    }

    public Chains chains() {
        return chains;
    }

    public Deliverer deliverer() {
        return deliverer;
    }

    /** The entry that {@link #loadById} found. */
    public LogCursor entry() {
        return entry;
    }

    /** Loads the entry of the record found last; false if it has been deleted, or trimmed and not kept. */
    public boolean loadEntry() {
        unpinKept();
        if (!entry.loadLive(slots.ordinal())) {
            return SlotState.isKept(slots.state()) && slots.ordinal() < log.trimmedBelow() && loadKept();
        }
        if (entry.compareTo(slots.idMillis(), slots.idSequence()) != 0) {
            throw slots.damage("a pending record does not have its entry's ID");
        }
        return true;
    }

    private boolean loadKept() {
        Segment segment = chunks.kept().load(keptNode, slots.ordinal(), slots.id());
        kept = segment;
        return segment != null && !segment.tombstones().contains(slots.ordinal() - segment.firstOrdinal());
    }

    /** The entry that {@link #loadEntry} found. */
    public EntryWindow view() {
        return kept != null ? keptView : entry.view();
    }

    public void unpinEntry() {
        entry.unpin();
        unpinKept();
    }

    private void unpinKept() {
        if (kept != null) {
            keptView.invalidate();
            keptNode.forget();
            kept.close();
            kept = null;
        }
    }

    /**
     * Of the records that wait in a line, and whose entries are gone, leaves only the last, so that its key's handler
     * hears of a loss. All from {@code from} to {@code end} must be trimmed, and behind the cursor. Needs the group's lock.
     *
     * @return false if a line must be gone through from its start
     */
    public boolean shortenLines(long from, long end) {
        boolean whole = !control.isClosed();
        for (long at = slots.nextBelow(from, end); at != SlotCursor.NONE && whole; at = slots.nextBelow(at + 1, end)) {
            long passed = chains.overtake();
            whole = passed != SlotCursor.NONE;
            // If it cannot be finished, its turn has just come.
            if (passed > 0 && SlotState.isWaiting(slots.locate(passed)) && tryFinishGone()) {
                control.countUntold();
            }
        }
        return whole;
    }

    /** Removes the record found last, whose entry is gone. A trimmed one is counted first, so a death can only count it twice. */
    boolean tryFinishGone() {
        if (slots.ordinal() >= log.trimmedBelow()) {
            return tryFinish();
        }
        boolean unread = SlotState.isLagging(slots.state());
        AtomicCounter count =
                control.counter(unread ? GroupControl.Counter.TRIMMED_UNREAD : GroupControl.Counter.TRIMMED_PENDING);
        if (!unread) {
            new GroupNotes(chunks).noteTrimmed(slots.id());
        }
        count.increment();
        boolean finished = tryFinish();
        if (!finished) {
            count.decrement();
        }
        return finished;
    }

    /** Whether the group has a filter, and has yet to come to this entry, which matches it. */
    public boolean isUnreadMatch(long ordinal) {
        Filter filter = control.filter();
        return filter != null
                && ordinal >= CursorWord.ordinal(control.cursor())
                && entry.loadLive(ordinal)
                && filter.matches(entry.view());
    }

    /** Loads the live entry with this ID; false if there is none. */
    public boolean loadById(StreamId id) {
        return entry.loadStored(id) && entry.isLive();
    }

    /** The ordinal of the record, or the stored entry, with this ID; {@link SlotCursor#NONE} if there is neither. */
    public long ordinalOf(StreamId id) {
        // IDs mostly come in the order of delivery, and a slot is far cheaper to reach than an entry.
        long found = slots.findNear(foundLast + 1, id);
        found = found == SlotCursor.NONE ? search(id) : found;
        foundLast = found == SlotCursor.NONE ? foundLast : found;
        return found;
    }

    private long search(StreamId id) {
        if (entry.loadStored(id)) {
            return entry.ordinal();
        }
        if (!entry.mayFollowUnlinked(id.millis(), id.sequence())) {
            return SlotCursor.NONE;
        }
        long found = slots.next(searchRecords(id, entry.ordinal()));
        return found != SlotCursor.NONE && slots.id().equals(id) ? found : SlotCursor.NONE;
    }

    /** Finds the first record at or above this ID, and returns its ordinal or {@link SlotCursor#NONE}. */
    public long firstRecordFrom(StreamId id) {
        long from = 0;
        if (!id.equals(StreamId.MIN)) {
            entry.seekId(id.millis(), id.sequence());
            from = entry.mayFollowUnlinked(id.millis(), id.sequence())
                    ? searchRecords(id, entry.ordinal())
                    : entry.ordinal();
        }
        long found = slots.nextOpen(from);
        // An entry that was appended after the seek can be below the ID.
        while (found != SlotCursor.NONE && slots.id().compareTo(id) < 0) {
            found = slots.nextOpen(found + 1);
        }
        return found;
    }

    /** Bisects the records below {@code end}, whose segments are gone, by the IDs in their slots. */
    private long searchRecords(StreamId id, long end) {
        long lowest = 0;
        long highest = end;
        while (lowest < highest) {
            long middle = (lowest + highest) >>> 1;
            long found = slots.next(middle);
            if (found == SlotCursor.NONE
                    || StreamId.compare(slots.idMillis(), slots.idSequence(), id.millis(), id.sequence()) >= 0) {
                highest = middle;
            } else {
                lowest = found + 1;
            }
        }
        return lowest;
    }

    /** Removes a record that {@code consumer}, or {@link SlotState#ANYONE}, holds; false if there is no such record. */
    public boolean acknowledge(long ordinal, int consumer) {
        while (ordinal > 0 && SlotState.isHeld(slots.locate(ordinal), consumer)) {
            if (tryFinish()) {
                return true;
            }
        }
        return false;
    }

    /** In a cluster: the token of a record that {@code consumer} holds, or 0. */
    public long fencingToken(long ordinal, int consumer) {
        if (ordinal <= 0 || !SlotState.isHeldBy(slots.locate(ordinal), consumer)) {
            return 0;
        }
        long token = chunks.territory()
                .token(Gates.shareOf(slots.gate(), ordinal, control.settings().shares()));
        // Again, since a share's records are withdrawn before it gets another token.
        return SlotState.isHeldBy(slots.locate(ordinal), consumer) ? token : 0;
    }

    /** Removes the record found last, unless it has changed since. */
    public boolean tryFinish() {
        int gate = slots.gate();
        return gate == Gates.NONE
                ? slots.change(SlotState.changed(slots.state(), SlotState.DONE, 0, 0))
                : chains.trySettle(gate);
    }

    /** Releases all that a consumer holds, or with {@code drop} acknowledges it. Returns how many. */
    public long clearConsumer(int consumer, boolean drop) {
        long count = 0;
        for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ) {
            boolean held = SlotState.isHeldBy(slots.state(), consumer);
            boolean cleared = held && (drop ? tryFinish() : tryRelease(clock.now(), 0));
            count += cleared ? 1 : 0;
            ordinal = slots.next(held && !cleared ? ordinal : ordinal + 1);
        }
        return count;
    }

    /** Makes the record found last ownerless, unless it has changed since. */
    public boolean tryRelease(long now, long delayMillis) {
        return tryRelease(now, delayMillis, 0);
    }

    /** {@code mark} is 0 or {@link SlotState#FOR_CLAIMS}. */
    public boolean tryRelease(long now, long delayMillis, int mark) {
        long due = now + Math.min(delayMillis, SlotState.LATEST_MILLIS);
        if (!slots.change(SlotState.changed(
                slots.state(), SlotState.RELEASED, delayMillis > 0 ? SlotState.DELAYED : mark, due))) {
            return false;
        }
        chunks.announceDue(delayMillis > 0 ? Math.min(due, SlotState.LATEST_MILLIS - 1) : 0);
        return true;
    }

    /** Sends the record found last on its way to the dead-letter stream, unless it has changed since. */
    public boolean tryBury(boolean hasReason) {
        if (!slots.change(SlotState.changed(slots.state(), SlotState.DEAD, hasReason ? SlotState.HAS_REASON : 0, 0))) {
            return false;
        }
        log.upkeep().requestTidying();
        return true;
    }

    /** Buries the record found last if this consumer still holds it, and its deliveries are used up. */
    boolean buryIfSpent(int seat) {
        return SlotState.isHeldBy(slots.locate(slots.ordinal()), seat) && isSpent() && tryBury(false);
    }

    /** How long the group's back-off keeps an entry that has failed at its delivery of this number. */
    public long backoffMillis(long deliveries) {
        long first = control.settings().firstBackoff().toMillis();
        long longest = control.settings().longestBackoff().toMillis();
        int doublings = (int) Math.max(0, Math.min(deliveries - 1, MOST_DOUBLINGS));
        return first > longest >> doublings ? longest : first << doublings;
    }

    /** Whether the record found last has used up its deliveries, and must not be handed out again. */
    public boolean isSpent() {
        int most = control.settings().maxDeliveries();
        return most > 0 && slots.deliveries() >= most;
    }

    /** Unpins, and hands borrowed steps back. */
    @Override
    public void close() {
        slots.unpin();
        chains.unpin();
        unpinEntry();
        deliverer.unpin();
        clock.forget();
        if (home != null) {
            // Release: pairs with the getAndSet in GroupFiles.borrowSteps.
            home.setRelease(this);
        }
    }
}
