package dev.millrace.simulator.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** What the consumers of an ordered group may be given. One actor appends, so each key's steps are stored without gaps. */
public final class KeyModel {
    private final class Step {
        final Fact acknowledged = timeline.newFact();
        boolean acknowledgedSinceDelivery;
        boolean mayBeDeleted;
    }

    private final Timeline timeline;
    private final Map<String, List<Step>> keys = new TreeMap<>();
    // Since the last power loss.
    private final Map<String, Integer> lastDelivered = new TreeMap<>();

    KeyModel(Timeline timeline) {
        this.timeline = timeline;
    }

    public boolean isUsed() {
        return !keys.isEmpty();
    }

    /** Returns the step of the key's next entry, from 0. */
    public int append(String key) {
        List<Step> steps = keys.computeIfAbsent(key, absent -> new ArrayList<>());
        steps.add(new Step());
        return steps.size() - 1;
    }

    public void allowDeletion(String key, int step) {
        stepsOf(key).get(step).mayBeDeleted = true;
    }

    public void deliver(String key, int step) {
        List<Step> steps = stepsOf(key);
        Violation.require(
                !steps.get(step).acknowledged.isCertain()
                        || !lastDelivered.containsKey(key)
                        || step != lastDelivered.get(key)
                        || !steps.get(step).acknowledgedSinceDelivery,
                "step %d of %s is delivered after its acknowledgement",
                step,
                key);
        Violation.require(
                step >= lastDelivered.getOrDefault(key, 0), "step %d of %s comes after a later one", step, key);
        requireDoneBelow(key, step);
        steps.get(step).acknowledgedSinceDelivery = false;
        lastDelivered.put(key, step);
    }

    /** Once a key has been delivered since a power loss, all its later steps must be handled again. */
    public void requireDoneBelow(String key, int end) {
        int again = lastDelivered.getOrDefault(key, end);
        for (int step = 0; step < end; step++) {
            Step earlier = stepsOf(key).get(step);
            Violation.require(
                    earlier.mayBeDeleted
                            || (step >= again ? earlier.acknowledgedSinceDelivery : earlier.acknowledged.isPossible()),
                    "step %d of %s is unsettled, and the key has gone on",
                    step,
                    key);
        }
    }

    /** Notes that an acknowledgement is about to be made, and returns the fact to complete after it. */
    public Fact acknowledge(String key, int step) {
        Step acknowledged = stepsOf(key).get(step);
        acknowledged.acknowledgedSinceDelivery = true;
        acknowledged.acknowledged.begin();
        return acknowledged.acknowledged;
    }

    void losePower() {
        lastDelivered.clear();
        keys.values().forEach(steps -> steps.forEach(step -> step.acknowledgedSinceDelivery = false));
    }

    private List<Step> stepsOf(String key) {
        return Objects.requireNonNull(keys.get(key));
    }
}
