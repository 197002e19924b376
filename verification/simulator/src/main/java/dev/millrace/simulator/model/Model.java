package dev.millrace.simulator.model;

import dev.millrace.Name;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** All that the actors of one trial have been promised, about the main stream and its group, an ordered stream, a scheduled one, a stage, a small value, and the store's names. */
public final class Model {
    /** A stream or group, which is created at most once and deleted at most once. */
    public record Lifetime(Fact created, Fact deleted) {
        public void check(String name, boolean exists) {
            Violation.require(
                    exists || !created.isCertain() || deleted.isPossible(), "'%s' was created, and is gone", name);
            Violation.require(!exists || (created.isPossible() && !deleted.isCertain()), "'%s' should not exist", name);
        }
    }

    private final Timeline timeline = new Timeline();
    private final LogModel log = new LogModel(timeline);
    private final GroupModel group = new GroupModel(timeline, log);
    private final KeyModel keys = new KeyModel(timeline);
    private final ScheduleModel schedule = new ScheduleModel(timeline);
    private final StageModel stage = new StageModel(timeline);
    private final LatestModel latest = new LatestModel(timeline);
    private final JoinModel join = new JoinModel();
    private final CounterModel counter = new CounterModel(timeline);
    private final Map<String, List<Message>> lanes = new TreeMap<>();
    private final Map<String, Message> keyed = new TreeMap<>();
    private final Map<String, Lifetime> lifetimes = new HashMap<>();
    private final Set<Name> attached = new HashSet<>();

    public Timeline timeline() {
        return timeline;
    }

    public LogModel log() {
        return log;
    }

    public GroupModel group() {
        return group;
    }

    public KeyModel keys() {
        return keys;
    }

    public ScheduleModel schedule() {
        return schedule;
    }

    public StageModel stage() {
        return stage;
    }

    public LatestModel latest() {
        return latest;
    }

    public JoinModel join() {
        return join;
    }

    public CounterModel counter() {
        return counter;
    }

    /** Each producer's messages, in the order of its numbers from 1. */
    public Map<String, List<Message>> lanes() {
        return lanes;
    }

    /** The message that goes with each idempotency key. */
    public Map<String, Message> keyed() {
        return keyed;
    }

    public Lifetime lifetime(String name) {
        return lifetimes.computeIfAbsent(name, absent -> new Lifetime(timeline.newFact(), timeline.newFact()));
    }

    /** The consumers that are known to have attached and not to have left. */
    public Set<Name> attached() {
        return attached;
    }

    public void losePower() {
        timeline.losePower();
        group.losePower();
        keys.losePower();
        join.losePower();
        attached.clear();
    }
}
