package dev.millrace.simulator;

import java.util.Optional;
import java.util.stream.Stream;

/**
 * All that decides one run. Its text, such as {@code roll/death/0/17/1}, replays it.
 *
 * @param actor the place among the scenario's actors of the one that goes first and is struck
 * @param step how many steps that actor completes; a shuffle uses it as more seed
 */
public record Trial(String scenario, Fault fault, int actor, int step, long seed) {
    /** A step that no actor reaches. */
    public static final int NO_STEP = Integer.MAX_VALUE;

    public static Trial parse(String text) {
        String[] parts = text.split("/", -1);
        Optional<Fault> fault = Stream.of(Fault.values())
                .filter(each -> parts.length == 5 && each.toString().equals(parts[1]))
                .findFirst();
        if (fault.isEmpty()) {
            throw new IllegalArgumentException(
                    "A trial is scenario/fault/actor/step/seed. Copy one from a failure, such as roll/death/0/17/1.");
        }
        return new Trial(
                parts[0],
                fault.get(),
                Integer.parseInt(parts[2]),
                Integer.parseInt(parts[3]),
                Long.parseLong(parts[4]));
    }

    /** Whether the engine is told that it is on tmpfs, where it flushes nothing and takes shorter paths. */
    public boolean isInMemory() {
        return !fault.losesPower() && (seed + (fault.isShuffle() ? step : 0)) % 2 == 0;
    }

    @Override
    public String toString() {
        return "%s/%s/%s/%s/%s".formatted(scenario, fault, actor, step, seed);
    }
}
