package dev.millrace.bench.worker;

import dev.millrace.bench.job.Job;
import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import org.agrona.IoUtil;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Finds how far apart a sender's and a receiver's cores are, by passing one word to and fro. The sender turns even values odd, and the
 * receiver odd values even.
 */
final class CoreProbe implements AutoCloseable {
    private static final int BATCHES = 5;
    private static final int ROUND_TRIPS = 50;
    private static final int SPINS_BEFORE_YIELDING = 1 << 13;

    private final MappedByteBuffer mapping;
    private final UnsafeBuffer word;
    private long awaited;

    /** Call it after opening the transport, since a new store needs an empty directory. */
    CoreProbe(Job job) throws IOException {
        try (FileChannel file = FileChannel.open(
                job.memoryPath().resolve("probe"),
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE)) {
            mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, Long.BYTES);
        }
        word = new UnsafeBuffer(mapping);
        awaited = job.kind() == Job.Kind.RECEIVE ? 1 : 0;
    }

    /** Both sides call it. It gives the quickest batch's figure, since the first includes the wait for the other side. */
    long tripNs() {
        long quickestNs = Long.MAX_VALUE;
        for (int batch = 0; batch < BATCHES; batch++) {
            long startNs = System.nanoTime();
            for (int i = 0; i < ROUND_TRIPS; i++) {
                answer();
            }
            quickestNs = Math.min(quickestNs, System.nanoTime() - startNs);
        }
        return quickestNs / (2 * ROUND_TRIPS);
    }

    private void answer() {
        for (int spins = 1; word.getLongAcquire(0) != awaited; spins++) {
            if (spins % SPINS_BEFORE_YIELDING == 0) {
                letTheOtherSideRun();
            }
        }
        // Release: pairs with the acquire above, on the other side.
        word.putLongRelease(0, awaited + 1);
        awaited += 2;
    }

    @SuppressWarnings("ThreadPriorityCheck") // On one core, each trip would otherwise take a time slice.
    private static void letTheOtherSideRun() {
        Thread.yield();
    }

    @Override
    public void close() {
        IoUtil.unmap(mapping);
    }
}
