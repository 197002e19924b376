package dev.millrace.simulator;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lists the trials of one scenario: a fault at each step of each actor in turn, or a number of shuffles. */
public final class Campaign {
    private final Simulator simulator;
    private final long seed;
    private final int shuffles;
    private final int mostSteps;

    /** Of an actor that takes more than {@code mostSteps}, the seed picks that many, from as many places as it can. */
    public Campaign(Simulator simulator, long seed, int shuffles, int mostSteps) {
        this.simulator = simulator;
        this.seed = seed;
        this.shuffles = shuffles;
        this.mostSteps = mostSteps;
    }

    /** Runs the trials as the stream is consumed. */
    public Stream<Outcome> run(String scenario, Fault fault) {
        return trials(scenario, fault).stream().map(simulator::run);
    }

    private List<Trial> trials(String scenario, Fault fault) {
        List<Trial> trials = new ArrayList<>();
        if (fault.isShuffle()) {
            IntStream.range(0, shuffles).forEach(round -> trials.add(new Trial(scenario, fault, 0, round, seed)));
            return trials;
        }
        for (int actor = 0, actors = 1; actor < actors; actor++) {
            Outcome unharmed = simulator.run(new Trial(scenario, fault, actor, Trial.NO_STEP, seed));
            if (unharmed.failure() != null) {
                trials.add(unharmed.trial());
            }
            actors = unharmed.actors();
            for (int step : pick(unharmed.places(), fault)) {
                trials.add(new Trial(scenario, fault, actor, step, seed));
            }
        }
        return trials;
    }

    private List<Integer> pick(List<Integer> places, Fault fault) {
        List<Integer> all = IntStream.range(0, places.size()).boxed().collect(Collectors.toCollection(ArrayList::new));
        Collections.shuffle(all, new Random(seed + fault.name().hashCode()));
        Map<Integer, Integer> visits = new HashMap<>();
        int[] repeat = new int[places.size()];
        all.forEach(step -> repeat[step] = visits.merge(places.get(step), 1, Integer::sum));
        return all.stream()
                .sorted(Comparator.comparingInt(step -> repeat[step]))
                .limit(mostSteps)
                .toList();
    }
}
