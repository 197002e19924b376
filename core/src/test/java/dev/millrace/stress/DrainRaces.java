package dev.millrace.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.StoreOptions;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.log.file.Hints;
import java.nio.file.Path;
import org.agrona.concurrent.UnsafeBuffer;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** Whoever drains a stream is woken for each entry, and never runs beside the writer whose handle it has borrowed. */
public final class DrainRaces {
    private DrainRaces() {}

    @JCStressTest
    @Outcome(
            id = {"1, 0", "0, 1", "1, 1"},
            expect = ACCEPTABLE,
            desc = "The drainer sees the entry, or is rung")
    @Outcome(expect = FORBIDDEN, desc = "It sleeps through an entry")
    @State
    public static class Waking {
        private static final int ENTRY = 0;
        private static final int DRAINERS = 128;

        private final UnsafeBuffer words = new UnsafeBuffer(new byte[2 * DRAINERS]);
        private final Hints hints = new Hints(words, Long.BYTES, DRAINERS);

        @Actor
        public void producer(II_Result result) {
            words.putIntRelease(ENTRY, 1);
            result.r1 = (int) hints.takeDrainers();
        }

        @Actor
        public void drainer(II_Result result) {
            hints.addDrainer(0);
            result.r2 = words.getIntAcquire(ENTRY);
        }
    }

    @JCStressTest
    @Outcome(
            id = {"0, 3", "1, 4"},
            expect = ACCEPTABLE,
            desc = "The loan was refused, or lay between two calls")
    @Outcome(expect = FORBIDDEN, desc = "An update was lost")
    @State
    public static class Borrowing {
        private final Counter handle = new Counter();

        @Actor
        public void owner() {
            for (int call = 0; call < 3; call++) {
                handle.call();
            }
        }

        @Actor
        public void borrower(II_Result result) {
            result.r1 = handle.tryBorrow(() -> handle.count++) ? 1 : 0;
        }

        @Arbiter
        public void total(II_Result result) {
            result.r2 = handle.count;
        }
    }

    private static final class Counter extends OwnedHandle {
        private static final StoreContext STORE = StoreContext.open(
                Path.of(
                        System.getProperty("java.io.tmpdir"),
                        "races-" + ProcessHandle.current().pid()),
                StoreOptions.defaults(),
                false);

        int count;

        Counter() {
            super(STORE, "counter");
            onAlert(() -> {});
        }

        void call() {
            enter();
            count++;
            leave();
        }

        @Override
        protected void free() {}
    }
}
