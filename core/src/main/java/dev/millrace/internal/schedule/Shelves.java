package dev.millrace.internal.schedule;

import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.StreamScheduler;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.threads.Independent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** The shelves of one stream. They stay for as long as it does, and mapped for as long as it is. Thread-safe. */
public final class Shelves implements AutoCloseable {
    private final StreamLog stream;
    private final Catalogue catalogue;
    private final AtomicReferenceArray<@Nullable Shelf> open = new AtomicReferenceArray<>(StreamScheduler.MOST_OPEN);
    private volatile int[] indexes = {};
    private volatile long listedVersion = -1;

    public Shelves(StreamLog stream, Catalogue catalogue) {
        this.stream = stream;
        this.catalogue = catalogue;
    }

    StreamLog stream() {
        return stream;
    }

    public static Name nameOf(int index) {
        return Name.of(Integer.toString(index));
    }

    /** Allocates only when the store's names have changed. The caller must not change the array. */
    public int[] indexes() {
        if (catalogue.version() != listedVersion) {
            list();
        }
        return indexes;
    }

    private synchronized void list() {
        long version = catalogue.version();
        indexes = catalogue.list(Scope.shelvesOf(stream.serial())).keySet().stream()
                .mapToInt(name -> Integer.parseInt(name.toString()))
                .sorted()
                .toArray();
        listedVersion = version;
    }

    public boolean isEmpty() {
        return indexes().length == 0;
    }

    public @Nullable Shelf find(int index) {
        Shelf shelf = open.get(index);
        return shelf != null ? shelf : map(index);
    }

    /** For one of {@link #indexes}. */
    public Shelf get(int index) {
        Shelf shelf = find(index);
        if (shelf == null) {
            throw Failures.deleted(stream.description());
        }
        return shelf;
    }

    private synchronized @Nullable Shelf map(int index) {
        Long serial = catalogue.serialOf(Scope.shelvesOf(stream.serial()), nameOf(index));
        if (serial != null && open.get(index) == null) {
            open.set(index, Shelf.open(stream, catalogue, serial, index));
        }
        return open.get(index);
    }

    /** One that fails does not keep {@code action} from the others. */
    public void forEach(Consumer<Shelf> action) {
        if (!isEmpty()) {
            Independent.forEach(Arrays.stream(indexes()).boxed().toList(), index -> action.accept(get(index)));
        }
    }

    public long count() {
        long[] count = {0};
        forEach(shelf -> {
            try (GroupSteps steps = shelf.group().borrowSteps()) {
                count[0] += steps.slots().count(Shelf::waits);
            }
        });
        return count[0];
    }

    /** The first {@code count} that wait. */
    public List<ScheduledEntry> list(int count) {
        record Waiting(long dueMillis, long ticket, long ordinal) {}
        NavigableSet<Waiting> first =
                new TreeSet<>(Comparator.comparingLong(Waiting::dueMillis).thenComparingLong(Waiting::ticket));
        forEach(shelf -> {
            try (GroupSteps steps = shelf.group().borrowSteps()) {
                SlotCursor slots = steps.slots();
                for (long at = slots.nextOpen(0); at != SlotCursor.NONE && count > 0; at = slots.nextOpen(at + 1)) {
                    long due = SlotState.millis(slots.state());
                    if (first.size() < count || due <= first.last().dueMillis) {
                        first.add(new Waiting(due, slots.idSequence(), at));
                    }
                    if (first.size() > count) {
                        first.pollLast();
                    }
                }
            }
        });
        List<ScheduledEntry> entries = new ArrayList<>();
        for (Waiting waiting : first) {
            try (GroupSteps steps = get(Tickets.shelfOf(waiting.ticket)).group().borrowSteps()) {
                if (Shelf.waits(steps.slots().locate(waiting.ordinal)) && steps.loadEntry()) {
                    entries.add(new ScheduledEntry(
                            waiting.ticket,
                            Instant.ofEpochMilli(waiting.dueMillis),
                            steps.view().toFields()));
                }
            }
        }
        return entries;
    }

    /** Unmaps what is gone and, with {@code idleToo}, what has gone unused. */
    public void unmap(boolean idleToo) {
        for (int index : indexes) {
            Shelf shelf = open.get(index);
            if (shelf != null) {
                shelf.group().unmapChunks(idleToo);
                shelf.log().segments().unmap(idleToo);
            }
        }
    }

    @Override
    public synchronized void close() {
        for (int index = 0; index < open.length(); index++) {
            CloseHelper.close(open.getAndSet(index, null));
        }
    }
}
