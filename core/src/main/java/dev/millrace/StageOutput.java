package dev.millrace;

/** Where a {@link StageHandler} puts its outputs. It is valid until the handler returns. */
public interface StageOutput {
    /** Begins an output whose ID comes from the clock. */
    EntryBuilder begin();

    /**
     * Begins an output with this ID, such as its input's. That needs the output's writer role.
     *
     * @throws RoleHeldException if an application has the role
     * @throws MillraceException with {@code ID_TOO_SMALL}
     */
    EntryBuilder begin(long idMillis, long idSequence);

    /** Adds {@code record} as an output, and returns what its commit does. */
    default long append(Record record) {
        return begin().putAll(record).commit();
    }

    /** The way to one of the stage's outputs. The one that a handler is given leads to the first. */
    StageOutput to(MappedStream output);

    /** The stream that the entry in hand is from, to compare with {@code ==}. */
    MappedStream input();

    /** The entry in hand, for a handler of {@link Messages#forStage} that needs its time or ID. */
    EntryView inputEntry();

    /**
     * Begins an entry that goes to one of the stage's inputs at this time, in milliseconds since 1970, exactly once. Its commit returns a
     * ticket, which is the same in every replay. Work the time out from the entry in hand, and not from the clock.
     *
     * @throws IllegalStateException unless the stage is from {@link StreamStore#stage}
     */
    EntryBuilder schedule(MappedStream input, long dueMillis);

    /** Withdraws an entry of {@link #schedule}. If it has reached its stream already, the handler is not given it. */
    void cancel(long ticket);

    /** Whether this input was handled before, so that what was published for it is dropped. Leave out other side effects too. */
    boolean isReplaying();
}
