package dev.millrace.internal.schedule;

import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.DueQueue;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.RefCounted;
import java.nio.file.Path;
import java.util.Map;

/**
 * One scheduler's private log, in the directory {@code t<serial>}, and a pending list over it, which has each entry's fate.
 *
 * <pre>
 *        file                 the stream's writer takes it        the stream is synced
 * FREE --------&gt; RELEASED ---------------------------------&gt; DEAD ----------------------&gt; DONE
 *                until due &lt;---------------------------------  |                           ^
 *                    |      put back: it was not appended      `- has the stream's ordinal |
 *                    `---------------------------- cancel ---------------------------------'
 * </pre>
 */
public final class Shelf extends RefCounted {
    public static final String PREFIX = "t";

    private static final int MOST_SEGMENT_BYTES = 4 << 20;
    private static final int STAMP = CursorWord.stamp(CursorWord.of(0, 0));

    private final StreamLog log;
    private final GroupFiles group;
    private final GroupControl control;
    private final ShelfWords words;
    private final int index;

    private Shelf(StreamLog log, GroupFiles group, int index) {
        this.log = log;
        this.group = group;
        this.control = group.control();
        this.words = new ShelfWords(control);
        this.index = index;
    }

    public static Path directoryOf(Path stream, long serial) {
        return stream.resolve(PREFIX + serial);
    }

    public static void create(StreamLog stream, long serial) {
        Path directory = directoryOf(stream.directory(), serial);
        int segmentBytes = Math.min(stream.settings().maxSegmentBytes(), MOST_SEGMENT_BYTES);
        StreamLog.create(
                stream.store(), directory, serial, StreamSettings.defaults().withMaxSegmentBytes(segmentBytes));
        try (StreamLog log = openLog(stream, serial)) {
            GroupFiles.create(log, serial, StreamId.MIN);
        }
    }

    static Shelf open(StreamLog stream, Catalogue catalogue, long serial, int index) {
        try (StreamLog log = openLog(stream, serial)) {
            if (stream.store().isReadOnly() && !stream.isRecovered()) {
                log.showOnlySoundPrefix();
            }
            GroupFiles group = GroupFiles.open(log, catalogue, serial);
            if (group == null) {
                stream.requireNotDeleted();
                throw Failures.missing(
                        GroupFiles.directoryOf(log.directory(), serial).resolve(GroupControl.FILE_NAME));
            }
            return new Shelf(log, group, index);
        }
    }

    private static StreamLog openLog(StreamLog stream, long serial) {
        Path directory = directoryOf(stream.directory(), serial);
        StreamLog log = StreamLog.open(
                stream.store(), directory, serial, () -> "a shelf of " + stream.description(), stream.upkeep());
        if (log == null) {
            stream.requireNotDeleted();
            throw Failures.missing(directory.resolve(LogControl.FILE_NAME));
        }
        return log;
    }

    public StreamLog log() {
        return log;
    }

    public GroupFiles group() {
        return group;
    }

    public ShelfWords words() {
        return words;
    }

    public int index() {
        return index;
    }

    /** Nothing here is due before this. {@code Long.MAX_VALUE} if nothing waits. */
    public long notBeforeMillis() {
        long word = control.dueWord();
        return GroupControl.isAnythingReleased(word) ? GroupControl.dueMillis(word) : Long.MAX_VALUE;
    }

    static long waitingUntil(long dueMillis) {
        return SlotState.of(SlotState.RELEASED, STAMP, SlotState.DELAYED, dueMillis) | SlotState.KEPT;
    }

    static long appendedAs(long state, long ordinal) {
        return SlotState.changed(state, SlotState.DEAD, 0, ordinal);
    }

    static boolean waits(long state) {
        return SlotState.kind(state) == SlotState.RELEASED;
    }

    /** Gives the entry at the cursor its slot. The cursor moves last, so whoever finds it unmoved can do all this again. */
    void file(SlotCursor slots, long ordinal, long ticket, long dueMillis) {
        long cursor = CursorWord.of(0, ordinal);
        for (long state = slots.locate(ordinal); control.cursor() == cursor; state = slots.locate(ordinal)) {
            if (state == SlotState.ABSENT) {
                group.chunks().create(PendingChunk.rankOf(ordinal));
            } else if (state == SlotState.FREE) {
                slots.setId(0, ticket);
                if (slots.change(waitingUntil(dueMillis))) {
                    passFiled(cursor, dueMillis);
                }
            } else {
                slots.addToIndex();
                passFiled(cursor, dueMillis);
            }
        }
    }

    private void passFiled(long cursor, long dueMillis) {
        control.announceDue(dueMillis);
        control.compareAndSetCursor(cursor, cursor + 1);
    }

    /** Files what a scheduler that died, or a power loss, left unfiled. */
    public void fileAll() {
        long last = log.lastOrdinal();
        try (GroupSteps steps = group.borrowSteps()) {
            for (long next = nextToFile(); next <= last; next = nextToFile()) {
                if (steps.entry().loadLive(next)) {
                    NodeCursor entry = steps.entry().node();
                    file(steps.slots(), next, entry.sequence(), dueOf(entry));
                } else if (nextToFile() == next) {
                    throw GroupControl.cursorDamage(control.region().path(), "the cursor is at an entry that is gone");
                }
            }
        }
    }

    long nextToFile() {
        return CursorWord.ordinal(control.cursor());
    }

    public static long dueOf(NodeCursor entry) {
        return EntryTags.varints(entry, EntryTags.DUE)[0];
    }

    /** Loads the entry of the record found last; false if that has been settled meanwhile. */
    static boolean load(GroupSteps steps) {
        SlotCursor slots = steps.slots();
        if (steps.loadEntry()) {
            return true;
        }
        if (SlotState.isRecord(slots.locate(slots.ordinal()))) {
            throw slots.damage("the entry that was scheduled here is gone");
        }
        return false;
    }

    public boolean cancel(long ticket) {
        try (GroupSteps steps = group.borrowSteps()) {
            boolean inTime = steps.acknowledge(steps.ordinalOf(new StreamId(0, ticket)), SlotState.ANYONE);
            if (inTime) {
                words.countEdit();
            }
            return inTime;
        }
    }

    /** Has the record at this ordinal wait again, if it was taken for an ordinal beyond {@code last}. */
    void putBack(GroupSteps steps, long ordinal, long last) {
        SlotCursor slots = steps.slots();
        for (long state = slots.locate(ordinal);
                SlotState.kind(state) == SlotState.DEAD && SlotState.millis(state) > last;
                state = slots.locate(ordinal)) {
            if (load(steps)) {
                slots.change(waitingUntil(dueOf(steps.node())));
            }
        }
        // Also after a writer that died just here.
        if (waits(slots.state())) {
            slots.addToIndex();
            control.announceDue(SlotState.millis(slots.state()));
        }
        control.countRevival();
        words.countEdit();
        words.setIntent(0);
    }

    /** Lets go of the entries that were appended up to this ordinal of the stream, which no power loss can take. */
    public void settle(long durable) {
        try (GroupSteps steps = group.borrowSteps()) {
            boolean any = false;
            for (long at = steps.search().next(DueQueue.DEAD, 0, 0);
                    at != SlotCursor.NONE;
                    at = steps.search().next(DueQueue.DEAD, at + 1, 0)) {
                any |= SlotState.millis(steps.slots().state()) <= durable && steps.tryFinish();
            }
            if (any) {
                // It raises the bounds, so the next search is short.
                steps.search().earliest(DueQueue.DEAD);
                words.countEdit();
            }
        }
    }

    /**
     * After a power loss: makes the slots agree with the stream, which is trusted up to the ordinal {@code durable}.
     * {@code appended} has a ticket and its ordinal for at least each scheduled entry that the stream has beyond that.
     */
    public void reconcile(long durable, Map<Long, Long> appended) {
        fileAll();
        try (GroupSteps steps = group.borrowSteps()) {
            SlotCursor slots = steps.slots();
            for (long at = slots.next(0); at != SlotCursor.NONE; at = slots.next(at + 1)) {
                Long ordinal = appended.get(slots.idSequence());
                if (ordinal != null) {
                    slots.change(appendedAs(slots.state(), ordinal));
                } else if (!waits(slots.state())) {
                    putBack(steps, at, durable);
                }
            }
        }
        words.countEdit();
        words.setIntent(0);
    }

    @Override
    protected void free() {
        group.close();
    }
}
