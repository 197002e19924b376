package dev.millrace.internal.schedule;

import dev.millrace.internal.log.file.Origin;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.LongStream;
import org.agrona.collections.LongHashSet;

/**
 * How far one stage has come, by its records. A power loss leaves a prefix of the timers that it added, but any of its cancels,
 * and any of its entries in the stream.
 */
final class Reach {
    // Every timer up to this number has been added.
    private long added;
    private final LongHashSet restored = new LongHashSet();
    private long lastCancelStep;
    private long lastCancelled;

    /** By owner, from the records at these positions. */
    static Map<Long, Reach> of(Pages pages, LongStream positions) {
        Map<Long, Reach> stages = new HashMap<>();
        positions.forEach(at -> {
            Label label = pages.label(at);
            if (label.owner() != 0) {
                stages.computeIfAbsent(label.owner(), owner -> new Reach()).see(label, pages.fate(at));
            }
        });
        return stages;
    }

    void see(Label label, long fate) {
        if (label.isRestored()) {
            restored.add(label.number());
        } else {
            noteAdded(label.number());
        }
        if (Fate.kind(fate) == Fate.CANCELLED && Fate.value(fate) > lastCancelStep) {
            lastCancelStep = Fate.value(fate);
            lastCancelled = label.number();
        }
    }

    void noteAdded(long number) {
        added = Math.max(added, number);
    }

    boolean hasHad(long number) {
        return number <= added || restored.contains(number);
    }

    long lastAddedStep() {
        return added >>> Origin.OUTPUT_BITS;
    }

    long lastStep() {
        long highest = restored.stream().reduce(added, Math::max);
        return Math.max(lastCancelStep, highest >>> Origin.OUTPUT_BITS);
    }

    /** Whether it would be known less well without this record. */
    boolean isShownBy(Label label) {
        return label.number() >= added || label.number() == lastCancelled;
    }
}
