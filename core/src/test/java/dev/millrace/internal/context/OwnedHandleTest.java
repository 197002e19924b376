package dev.millrace.internal.context;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StoreOptions;
import dev.millrace.internal.offheap.kernel.ProcessBarrier;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Effort;
import dev.millrace.support.Jvm;
import dev.millrace.support.Needs;
import dev.millrace.support.OnEachJdk;
import dev.millrace.testing.StoreFixture;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Races a loan and a close against calls, in code from the optimising compiler: the other tiers fence where it does not. */
@OnEachJdk
class OwnedHandleTest extends StoreFixture {
    private static final int SECONDS = Effort.of(1, 5, 60);

    @Test
    void nothingIsFreedUnderACall() {
        Needs.that("the system call membarrier", ProcessBarrier.isAvailable());

        assertThat(raceUnder(List.of())).isEqualTo("true");
    }

    @Test
    void nothingIsFreedUnderACallWhereMembarrierIsForbidden() {
        String forbidding = "strace -f --seccomp-bpf -o /dev/null -e trace=membarrier -e inject=membarrier:error=EPERM";
        Needs.command("strace", List.of((forbidding + " true").split(" ")));

        assertThat(raceUnder(List.of(forbidding.split(" ")))).isEqualTo("false");
    }

    /** Returns whether the race had the barrier. */
    private String raceUnder(List<String> launcher) {
        List<String> race = Jvm.command(
                List.of("-XX:-TieredCompilation", "-XX:TieredStopAtLevel=4", "-Xbatch"),
                Race.class,
                directory,
                SECONDS);
        ChildJvm child = closeLater(
                new ChildJvm(Stream.concat(launcher.stream(), race.stream()).toList()));
        assertThat(child.awaitExit()).as(child::output).isZero();
        return child.await("barrier");
    }

    static final class Race {
        private static final long[] UNCACHED = new long[8 << 20];
        private static volatile Handle current;
        private static int place;

        public static void main(String[] arguments) {
            Child.followParent();
            StoreContext store = StoreContext.open(Path.of(arguments[0]), StoreOptions.defaults(), false);
            current = new Handle(store);
            for (int warmUp = 0; warmUp < 50_000; warmUp++) {
                call(current);
            }
            Thread owner = new Thread(Race::callForEver);
            owner.setDaemon(true);
            owner.start();
            long endNs = System.nanoTime() + TimeUnit.SECONDS.toNanos(Long.parseLong(arguments[1]));
            do {
                current = new Handle(store);
                while (!current.used) {
                    Thread.onSpinWait();
                }
                Handle lent = current;
                lent.tryBorrow(() -> {
                    for (int look = 0; look < 100; look++) {
                        lent.borrowed = true;
                    }
                    lent.borrowed = false;
                });
                current.close();
            } while (System.nanoTime() - endNs < 0);
            Child.say("barrier " + ProcessBarrier.isAvailable());
        }

        private static void callForEver() {
            while (true) {
                Handle handle = current;
                try {
                    if (!handle.isClosed()) {
                        call(handle);
                    }
                } catch (IllegalStateException closed) {
                    // On to the next.
                }
            }
        }

        private static void call(Handle handle) {
            // Stores that miss the cache keep the mark waiting behind them.
            for (int store = 0; store < 16; store++) {
                place = place * 1_664_525 + 1_013_904_223;
                UNCACHED[place >>> 9] = store;
            }
            handle.enter();
            for (int look = 0; look < 1000; look++) {
                if (handle.freed || handle.borrowed) {
                    Child.fail(new AssertionError("A handle was freed or borrowed under a call."));
                }
            }
            handle.used = true;
            handle.leave();
        }
    }

    private static final class Handle extends OwnedHandle {
        volatile boolean used;
        volatile boolean freed;
        volatile boolean borrowed;

        Handle(StoreContext store) {
            super(store, "handle");
            onAlert(() -> {});
        }

        @Override
        protected void free() {
            freed = true;
        }
    }
}
