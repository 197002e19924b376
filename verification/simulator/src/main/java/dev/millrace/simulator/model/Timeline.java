package dev.millrace.simulator.model;

import java.util.ArrayList;
import java.util.List;

/** Orders the calls of all actors, and knows which of their effects a power loss may undo. */
public final class Timeline {
    private final List<Fact> facts = new ArrayList<>();
    private long now;
    private long syncedBefore = 1;

    /** A moment after all earlier ones. */
    public long now() {
        return ++now;
    }

    /** A sync that began at this moment has returned. */
    public void synced(long beganAt) {
        syncedBefore = Math.max(syncedBefore, beganAt);
    }

    Fact newFact() {
        Fact fact = new Fact(this);
        facts.add(fact);
        return fact;
    }

    void losePower() {
        facts.stream().filter(fact -> !fact.wasCertainBefore(syncedBefore)).forEach(Fact::doubt);
    }
}
