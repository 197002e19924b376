package dev.millrace.simulator.model;

/** The effect of a call: impossible until it begins, possible while it runs or if its caller dies, certain once it returns. */
public final class Fact {
    private static final long NEVER = Long.MAX_VALUE;

    private final Timeline timeline;
    private boolean possible;
    private long certainAt = NEVER;

    Fact(Timeline timeline) {
        this.timeline = timeline;
    }

    public void begin() {
        possible = true;
    }

    public void complete() {
        possible = true;
        certainAt = Math.min(certainAt, timeline.now());
    }

    /** Completes it so that no power loss may undo it. */
    public void completeDurably() {
        possible = true;
        certainAt = 0;
    }

    void doubt() {
        certainAt = NEVER;
    }

    public boolean isPossible() {
        return possible;
    }

    public boolean isCertain() {
        return certainAt != NEVER;
    }

    public boolean wasCertainBefore(long moment) {
        return certainAt < moment;
    }
}
