package dev.millrace.cli.growth;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.IntConsumer;

/**
 * Some costs, which {@link Growth} takes at a size and at ten times it.
 *
 * @param name selects it on the command line
 * @param size the smaller of the two
 * @param warmsUp whether it is first taken once more, for the compiler's sake
 */
record Measure(String name, int size, Work work, boolean warmsUp) {
    Measure(String name, int size, Work work) {
        this(name, size, work, true);
    }

    /** One that mostly waits for background work. */
    static Measure waiting(String name, int size, Work work) {
        return new Measure(name, size, work, false);
    }

    interface Work {
        /** {@code directory} does not exist yet, and is removed afterwards. */
        void at(int size, Path directory, Figures figures) throws Exception;
    }

    static double medianUs(int samples, IntConsumer work) {
        long[] ns = new long[samples];
        for (int sample = 0; sample < samples; sample++) {
            long startNs = System.nanoTime();
            work.accept(sample);
            ns[sample] = System.nanoTime() - startNs;
        }
        Arrays.sort(ns);
        return ns[samples / 2] / 1e3;
    }

    static double allocatedKb(Runnable work) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        work.run();
        return (threads.getCurrentThreadAllocatedBytes() - before) / 1e3;
    }

    static void require(boolean condition) {
        if (!condition) {
            throw new AssertionError("The measured work was not done.");
        }
    }
}
