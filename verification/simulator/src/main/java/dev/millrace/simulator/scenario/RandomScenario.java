package dev.millrace.simulator.scenario;

import static dev.millrace.simulator.scenario.AppendOps.LARGE;
import static dev.millrace.simulator.scenario.AppendOps.SMALL;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Three actors doing whatever the seed says, for the combinations that no fixed scenario thought of. */
final class RandomScenario {
    private static final int ACTORS = 3;
    private static final int OPS = 6;

    private final SplittableRandom random;
    // The model does not follow an entry that is both rewound over and made a dead letter.
    private final boolean deadLetters;

    private RandomScenario(SplittableRandom random) {
        this.random = random;
        this.deadLetters = random.nextInt(3) == 0;
    }

    static Scenario from(SplittableRandom random) {
        return new RandomScenario(random).build();
    }

    private Scenario build() {
        Scenario scenario =
                Scenario.given("founder").and("founder", AppendOps.append(4, size()), AppendOps.closeWriter());
        if (deadLetters) {
            scenario = scenario.and("founder", GroupOps.deadLettersAfter(2 * random.nextInt(2)));
        }
        if (random.nextBoolean()) {
            scenario = scenario.and("founder", GroupOps.takeOverOnDeath());
        }
        scenario = scenario.and("founder", script()).and("founder", StoreOps.close());
        for (int actor = 0; actor < ACTORS; actor++) {
            scenario = scenario.race("actor" + actor, script());
        }
        return scenario;
    }

    private Op[] script() {
        return Stream.generate(this::next).limit(OPS).flatMap(List::stream).toArray(Op[]::new);
    }

    private List<Op> next() {
        int count = random.nextInt(1, 5);
        int percent = 25 * random.nextInt(5);
        String lane = "lane" + random.nextInt(2);
        return switch (random.nextInt(26)) {
            case 0, 1 -> List.of(AppendOps.append(count, size()), AppendOps.closeWriter());
            case 2 ->
                List.of(AppendOps.abortBatch(count, size()), AppendOps.batch(count, size()), AppendOps.closeWriter());
            case 3 -> List.of(AppendOps.add(size()));
            case 4 -> List.of(AppendOps.addOnce("key" + count, size()));
            case 5 -> List.of(AppendOps.produce(lane, count, size()), AppendOps.receipts(lane));
            case 6 -> List.of(AppendOps.drain(count), AppendOps.closeWriter());
            case 7 -> List.of(LogOps.follow(), LogOps.read());
            case 8 -> List.of(LogOps.trim(percent));
            case 9 -> List.of(LogOps.delete(percent));
            case 10, 11, 12 -> List.of(GroupOps.poll(count, handling()));
            case 13 -> List.of(GroupOps.claim(count, handling()));
            case 14 -> List.of(random.nextBoolean() ? GroupOps.readAndAck(count) : GroupOps.autoClaimAndAck(count));
            case 15 -> List.of(deadLetters ? StoreOps.chores() : GroupOps.setId(percent));
            case 16, 17 -> List.of(StoreOps.sync());
            case 18, 19 -> List.of(StoreOps.housekeep(random.nextInt(4) == 0 ? 21 : 1));

            case 20 -> List.of(GroupOps.readWithoutAck(count));
            case 21 ->
                deadLetters
                        ? List.of(StoreOps.chores(), GroupOps.redriveAll())
                        : List.of(GroupOps.forceAndAck(percent));
            case 22 -> List.of(AppendOps.closeProducer(lane), AppendOps.failBatch(), AppendOps.closeWriter());
            case 23 ->
                List.of(PolicyOps.duringClockStep(
                        random.nextBoolean() ? 365 : -365, StoreOps.housekeep(1), GroupOps.poll(count, handling())));
            case 24 -> List.of(StoreOps.reserve(count * 15_000));
            default -> List.of(StoreOps.close());
        };
    }

    private int size() {
        return random.nextBoolean() ? SMALL : random.nextInt(1, 2 * LARGE);
    }

    private GroupOps.Handling handling() {
        GroupOps.Handling[] all = GroupOps.Handling.values();
        GroupOps.Handling chosen = all[random.nextInt(all.length)];
        return chosen == GroupOps.Handling.REJECT && !deadLetters ? GroupOps.Handling.ACK : chosen;
    }
}
