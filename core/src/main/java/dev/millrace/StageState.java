package dev.millrace;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/**
 * What a stage's handler remembers between inputs. It must follow from the inputs alone. The stage makes these calls on its own thread,
 * between inputs.
 */
public interface StageState {
    /** Writes all of it, to memory. The stage waits meanwhile. */
    void save(DataOutput out) throws IOException;

    /** Reads all that {@link #save} wrote, just after a {@link #reset}. If it throws, the stage tries an earlier snapshot. */
    void load(DataInput in) throws IOException;

    /** Goes back to how it was before the first input. */
    void reset();
}
