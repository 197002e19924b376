package dev.millrace.simulator.scenario;

import java.util.function.Consumer;

/** One thing that an actor does through the public API, keeping the model informed. */
record Op(String description, Consumer<Client> action) {
    /** Both, unless this one is kept waiting and gives up. */
    Op then(Op next) {
        return new Op(description + ", then " + next.description, action.andThen(next.action));
    }
}
