package dev.millrace.simulator.scenario;

import java.util.List;
import java.util.stream.Stream;

/** Scripts that set a store up, one after the other, and then scripts that race. Scripts of one name share a process. */
record Scenario(List<Script> setUp, List<Script> racers) {
    record Script(String actor, List<Op> ops) {}

    static Scenario onEmptyDirectory() {
        return new Scenario(List.of(), List.of());
    }

    /** Starts with the stream and its group, which {@code actor} has created. */
    static Scenario given(String actor, Op... ops) {
        return onEmptyDirectory().and(actor, StoreOps.createMain()).and(actor, ops);
    }

    Scenario and(String actor, Op... ops) {
        return new Scenario(with(setUp, actor, ops), racers);
    }

    Scenario race(String actor, Op... ops) {
        return new Scenario(setUp, with(racers, actor, ops));
    }

    private static List<Script> with(List<Script> scripts, String actor, Op... ops) {
        return Stream.concat(scripts.stream(), Stream.of(new Script(actor, List.of(ops))))
                .toList();
    }
}
