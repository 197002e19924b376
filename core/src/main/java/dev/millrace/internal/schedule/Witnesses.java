package dev.millrace.internal.schedule;

import java.util.Map;
import java.util.stream.LongStream;

/**
 * The records in a run of pages that must outlive their entries, since their labels tell a repeat: those whose idempotency keys
 * are remembered, and those that show how far each stage has come.
 */
final class Witnesses {
    private final Pages pages;
    private final TimerKeys keys;
    private final Map<Long, Reach> stages;

    /** Of the pages from index {@code from} up to {@code to}. */
    Witnesses(Pages pages, int from, int to, TimerKeys keys) {
        this.pages = pages;
        this.keys = keys;
        this.stages = Reach.of(
                pages,
                LongStream.iterate(
                        pages.next(Pages.positionOf(from, 0) - 1),
                        at -> at != Pages.NONE && at < Pages.positionOf(to, 0),
                        pages::next));
    }

    boolean include(long position) {
        Label label = pages.label(position);
        Reach reach = stages.get(label.owner());
        return reach != null ? reach.isShownBy(label) : keys.find(pages, label) == pages.ticket(position);
    }
}
