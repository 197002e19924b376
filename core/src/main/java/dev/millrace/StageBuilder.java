package dev.millrace;

/**
 * Describes a {@link Stage} of a store, which keeps the streams {@code stage:NAME:journal} and {@code stage:NAME:snapshots} for it. Between
 * openings a stage may gain inputs, gain or lose outputs, and list either in any order.
 */
public interface StageBuilder {
    /** The most inputs that a stage may have, and the most outputs. */
    int MOST_STREAMS = 60;

    /** Adds inputs. The stage takes the waiting entry with the lowest ID. A new input is read from its oldest entry. */
    StageBuilder from(MappedStream... inputs);

    /** Adds outputs, which must be streams of the stage's store. {@link StageOutput#begin()} writes to the first. */
    StageBuilder to(MappedStream... outputs);

    /**
     * Has the stage keep snapshots of {@code state}, and rebuild it after a start or an exception. A replay that does not give the
     * outputs that were published stops the stage with {@code OUT_OF_STEP}.
     */
    StageBuilder state(StageState state);

    /** Takes a snapshot after so many inputs. By default that is 250,000, or more for a state of over 2 MB, and once a minute. */
    StageBuilder snapshotEvery(long inputs);

    /** Lets a replay differ from what was published: for outputs that hold the time of day, or a deliberate change of logic. */
    StageBuilder uncheckedReplay();

    /**
     * Passes over an input at which the handler has thrown this many times in a row, and copies it to {@code stream}. Polls then no
     * longer throw the handler's exceptions. They still throw an {@link Error}, and the store's own failures, which are no attempts.
     */
    StageBuilder deadLetters(MappedStream stream, int attempts);

    /**
     * Opens the stage, creating it if need be, and loads its latest snapshot.
     *
     * @throws RoleHeldException if it is open elsewhere on this machine
     * @throws MillraceException with {@code OUT_OF_STEP} if its streams no longer fit it
     */
    Stage open();

    /** As {@link #open}, but while the stage is open elsewhere, its polls keep the state up and wait to take over. */
    Stage standby();
}
