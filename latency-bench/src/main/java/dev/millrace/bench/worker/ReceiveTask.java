package dev.millrace.bench.worker;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.Transport;
import java.io.IOException;
import java.util.Map;
import org.agrona.CloseHelper;
import org.agrona.concurrent.IdleStrategy;

/** Receives a round's messages, live or from a backlog. */
final class ReceiveTask implements Task {
    // Short calls get compiled whole. One long loop would run as an on-stack replacement.
    private static final int POLLS_PER_CALL = 1000;

    private final Load load;
    private final Transport transport;
    private final Arrivals arrivals;
    private final Transport.Receiver receiver;
    private final IdleStrategy idle;
    private final CoreProbe probe;
    private final long[] tripsNs;
    private int slices;
    private long sliceEnd;

    ReceiveTask(Job job) throws IOException {
        load = job.load();
        tripsNs = new long[load.slice() == 0 ? 0 : (int) (load.total() / load.slice())];
        sliceEnd = load.slice() == 0 ? Long.MAX_VALUE : load.slice();
        transport = Transport.open(job);
        probe = new CoreProbe(job);
        arrivals = new Arrivals(load);
        receiver = transport.receiver(arrivals);
        idle = receiver.waiting(load.idle().create());
    }

    @Override
    public Outcome run() throws InterruptedException {
        CpuMeter meter = new CpuMeter(load);
        for (int step = 1; step <= Load.WARM_UP_STEPS; step++) {
            receiveUpTo(load.warmUp() * step / Load.WARM_UP_STEPS);
        }
        long cpuBeforeNs = CpuMeter.ofThisThreadNs();
        long allocatedBefore = Allocation.ofThisThread();
        long startNs = System.nanoTime();
        receiveUpTo(load.total());
        long endNs = System.nanoTime();
        long allocated = Allocation.ofThisThread() - allocatedBefore;
        double cpuNs = (double) (CpuMeter.ofThisThreadNs() - cpuBeforeNs);
        meter.await();
        return meter.addTo(arrivals.toOutcome(startNs, endNs, allocated)
                .withSlices(arrivals.slices(tripsNs))
                .with(Map.of(Outcome.THREAD_CPU_NANOS, cpuNs)));
    }

    private void receiveUpTo(long count) {
        boolean more = true;
        while (more) {
            more = pollSome(count);
        }
    }

    private boolean pollSome(long count) {
        for (int i = 0; i < POLLS_PER_CALL; i++) {
            if (arrivals.count() >= count) {
                return false;
            }
            int received = receiver.poll();
            if (received == 0 && load.compete() && receiver.isDrained()) {
                return false;
            }
            if (arrivals.count() == sliceEnd) {
                tripsNs[slices++] = probe.tripNs();
                sliceEnd += load.slice();
            }
            idle.idle(received);
        }
        return true;
    }

    @Override
    public void close() {
        CloseHelper.closeAll(transport, probe);
    }
}
