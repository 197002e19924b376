package dev.millrace.testing;

import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.support.Await;
import dev.millrace.support.Child;
import java.nio.file.Path;
import java.util.function.IntSupplier;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** A store as a {@link ChildJvm} uses it. */
public final class ChildStore {
    private ChildStore() {}

    /** From now on, a housekeeper's failure or the parent's death ends this process. */
    public static StreamStore open(String directory) {
        Child.followParent();
        return StreamStore.open(
                Path.of(directory),
                StoreOptions.defaults().withLockTimeout(Await.DEADLINE).withErrorHandler(Child::fail));
    }

    /** Runs a duty cycle until the process is killed. */
    public static void repeat(IntSupplier work) {
        IdleStrategy idle = new BackoffIdleStrategy(10, 2, 50_000, 1_000_000);
        while (true) {
            idle.idle(work.getAsInt());
        }
    }
}
