package dev.millrace.simulator.machine;

import java.util.SplittableRandom;

/** Turns of random length, from one point to thousands, with pauses, deaths and perhaps a power loss among them. */
public final class Shuffle implements Schedule {
    private static final int TURNS_PER_PAUSE = 6;

    private final SplittableRandom random;
    private final int longestTurnBits;
    private final int stepsPerDeath;
    private int stepsToPowerLoss;
    private int pointsLeft;

    public Shuffle(SplittableRandom random, boolean losesPower) {
        this.random = random;
        longestTurnBits = random.nextInt(6, 12);
        stepsPerDeath = 100 << random.nextInt(6);
        stepsToPowerLoss = losesPower ? random.nextInt(100 << random.nextInt(6)) : Integer.MAX_VALUE;
        pointsLeft = newTurn();
    }

    @Override
    public Event at(Actor actor, boolean isStep) {
        if (isStep && stepsToPowerLoss-- == 0) {
            return Event.POWER_LOSS;
        }
        if (isStep && random.nextInt(stepsPerDeath) == 0) {
            return Event.DEATH;
        }
        if (pointsLeft-- > 0) {
            return Event.NONE;
        }
        pointsLeft = newTurn();
        return random.nextInt(TURNS_PER_PAUSE) == 0 ? Event.PAUSE : Event.SWITCH;
    }

    @Override
    public int choose(int actors) {
        return random.nextInt(actors);
    }

    private int newTurn() {
        return random.nextInt(2 << random.nextInt(longestTurnBits));
    }
}
