package dev.millrace.simulator.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Entry;
import dev.millrace.StreamId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What has been promised about the scheduled entries of one stream. */
public final class ScheduleModel {
    public static final String NUMBER = "number";

    public final class Item {
        public final int number = items.size();
        public final Fact scheduled = timeline.newFact();
        public final Fact cancelled = timeline.newFact();
        public final long dueMillis;
        public long ticket;
        /** Whether it was scheduled before it was due. */
        public boolean inGoodTime;

        public int cancelsUnrefused;
        /** Whether it has an idempotency key, and so is sent again in the end. */
        public boolean keyed;

        private @Nullable StreamId durableId;

        private Item(long dueMillis) {
            this.dueMillis = dueMillis;
        }
    }

    private final Timeline timeline;
    private final List<Item> items = new ArrayList<>();

    ScheduleModel(Timeline timeline) {
        this.timeline = timeline;
    }

    public List<Item> items() {
        return items;
    }

    public Item add(long dueMillis) {
        Item item = new Item(dueMillis);
        items.add(item);
        return item;
    }

    /** These have been synced, and may be trimmed. */
    public void noteDurable(List<Entry> entries) {
        entries.forEach(entry -> itemOf(entry).durableId = entry.id());
    }

    /** {@code content} is the stream once everything has been due. */
    public void check(List<Entry> content) {
        Set<Item> seen = new HashSet<>();
        long latestDue = 0;
        for (Entry entry : content) {
            Item item = itemOf(entry);
            Violation.require(
                    seen.add(item) && (item.durableId == null || item.durableId.equals(entry.id())),
                    "entry %d was appended twice",
                    item.number);
            Violation.require(!item.cancelled.isCertain(), "entry %d was cancelled, and appended", item.number);
            Violation.require(entry.id().millis() >= item.dueMillis, "entry %d is early", item.number);
            Violation.require(
                    item.dueMillis >= latestDue || !item.inGoodTime || !isOwed(item),
                    "entry %d comes after one that was due later",
                    item.number);
            latestDue = Math.max(latestDue, item.dueMillis);
        }
        items.forEach(item -> Violation.require(
                seen.contains(item) || item.durableId != null || !isOwed(item),
                "entry %d was scheduled, and never appended",
                item.number));
    }

    private static boolean isOwed(Item item) {
        return item.scheduled.isCertain() && item.cancelsUnrefused == 0;
    }

    private Item itemOf(Entry entry) {
        return items.get(Integer.parseInt(new String(entry.fields().value(0), UTF_8)));
    }
}
