package dev.millrace.simulator;

import java.util.Locale;

/** What goes wrong in a trial. The first six strike at one chosen step of one actor. */
public enum Fault {
    /** The actor dies, and the others go on. */
    DEATH,
    /** The actor stands still until the others have finished, and then goes on. */
    PAUSE,
    /** The power fails. */
    POWER,
    /** The actor dies, the others go on, and then the power fails. */
    DEATH_THEN_POWER,
    /** The power fails, and recovery is cut short too, by a death or a second power loss. */
    POWER_IN_RECOVERY,
    /** The actor's next flush fails, and the kernel takes those pages for clean. It syncs again, and then the power fails. */
    FAILED_FLUSH,
    /** The actors are interleaved, paused and killed at random. */
    SHUFFLE,
    /** As {@link #SHUFFLE}, and the power fails at a random step. */
    SHUFFLE_THEN_POWER,
    /** As {@link #PAUSE}, and then the power fails. */
    PAUSE_THEN_POWER;

    public boolean isShuffle() {
        return this == SHUFFLE || this == SHUFFLE_THEN_POWER;
    }

    public boolean losesPower() {
        return this != DEATH && this != PAUSE && this != SHUFFLE;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
