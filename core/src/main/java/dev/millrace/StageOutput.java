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

    /** Whether this input was handled before, so that its outputs are dropped. Leave out other side effects too. */
    boolean isReplaying();
}
