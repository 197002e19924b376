package dev.millrace.simulator.machine;

import java.util.Objects;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** What rewritten engine code calls just before it touches anything that other processes can see. */
public final class Hooks {
    private static @Nullable Machine machine;

    private Hooks() {}

    static void attach(Machine running) {
        machine = running;
    }

    static Machine machine() {
        return Objects.requireNonNull(machine);
    }

    /** Before a change: a place to die, pause or lose power. */
    public static void step() {
        machine().scheduler().reach(true);
    }

    /** Before an ordered load or a look at a file: a place for another actor to get in between. */
    public static void look() {
        machine().scheduler().reach(false);
    }

    public static void store(DirectBuffer target) {
        if (target.byteArray() == null) {
            step();
        }
    }

    public static void opened(AutoCloseable lockFile) {
        machine().scheduler().current().holdLockFile(lockFile);
    }

    public static void closing(AutoCloseable lockFile) {
        step();
        machine().scheduler().current().dropLockFile(lockFile);
    }

    @SuppressWarnings("DoNotCallSuggester") // Being called is how it reports.
    public static void unknown(String operation) {
        throw new AssertionError("The engine calls " + operation + ", which is not simulated. Add it to FileHooks.");
    }
}
