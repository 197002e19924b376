package dev.millrace.simulator.model;

import java.util.Map;
import java.util.TreeMap;

/** A small value that the actors count up by one at a time. */
public final class CounterModel {
    private final Timeline timeline;
    private final Map<Long, Fact> reached = new TreeMap<>();
    private long begun;

    CounterModel(Timeline timeline) {
        this.timeline = timeline;
    }

    public void begin() {
        begun++;
    }

    public void complete(long count) {
        Fact fact = reached.computeIfAbsent(count, absent -> timeline.newFact());
        Violation.require(!fact.isCertain(), "two callers have counted %d", count);
        fact.complete();
    }

    public void check(long count) {
        Violation.require(count <= begun, "the count is %d after %d calls", count, begun);
        reached.forEach((earlier, fact) -> Violation.require(
                earlier <= count || !fact.isCertain(), "the count was %d, and is %d", earlier, count));
    }
}
