package dev.millrace.simulator.model;

import dev.millrace.simulator.machine.Actor;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What is known of a stage with two inputs, two outputs, state and timers. Input 4n + 1 sets a timer, whose number is {@link #TIMER} more.
 * Input 4n + 3 cancels the timer that was set last.
 */
public final class JoinModel {
    public static final long TIMER = 1000;

    private final List<Actor> working = new ArrayList<>();
    private long inputs;
    private long operations;
    private long synced;
    private boolean mayStop;
    private boolean isSolo;

    /** Whether the stage has just one input, and so no runs. */
    public boolean isSolo() {
        return isSolo;
    }

    public void setSolo() {
        isSolo = true;
    }

    /** Whether the handler always fails at this input. */
    public static boolean isBad(long number) {
        return number < TIMER && number % 7 == 6;
    }

    public boolean isUsed() {
        return inputs > 0;
    }

    public long newInput() {
        return ++inputs;
    }

    /** Runs what may append an input or take a step. */
    public void change(Actor actor, Runnable operation) {
        operations++;
        working.add(actor);
        try {
            operation.run();
        } finally {
            working.remove(actor);
        }
    }

    /** Runs a sync of every stream. It covers all that the dead have done, but not what the living are doing. */
    public void sync(Runnable everything) {
        long covered = working.stream().allMatch(Actor::isDead) ? operations : synced;
        everything.run();
        synced = Math.max(synced, covered);
    }

    void losePower() {
        mayStop |= synced < operations;
        working.clear();
    }

    public void checkStop(String message) {
        Violation.require(mayStop && message.contains("has lost"), "the join stopped without cause: %s", message);
    }

    /** {@code steps} are what the handler was given, and {@code stored} what each input has. */
    public static void checkSteps(List<Long> steps, List<List<Long>> stored, List<Long> letters) {
        List<Long> bad = stored.stream()
                .flatMap(List::stream)
                .filter(JoinModel::isBad)
                .sorted()
                .toList();
        Violation.require(
                letters.stream().sorted().toList().equals(bad), "the dead letters are %s, and not %s", letters, bad);
        for (List<Long> input : stored) {
            List<Long> plain = input.stream()
                    .filter(number -> number < TIMER && !isBad(number))
                    .toList();
            Violation.require(
                    steps.stream().filter(plain::contains).toList().equals(plain)
                            && Set.copyOf(input).size() == input.size(),
                    "the steps %s do not fit the input %s",
                    steps,
                    input);
        }
        Set<Long> set = new HashSet<>();
        long latest = 0;
        for (long step : steps) {
            Violation.require(
                    stored.stream().anyMatch(input -> input.contains(step)) && (step < TIMER || set.remove(step)),
                    "%d is no input, or a timer that was not set, in %s",
                    step,
                    steps);
            if (step < TIMER && step % 4 == 1) {
                latest = step + TIMER;
                set.add(latest);
            } else if (step < TIMER && step % 4 == 3) {
                set.remove(latest);
            }
        }
        Violation.require(set.isEmpty(), "the timers %s never came in %s", set, steps);
    }
}
