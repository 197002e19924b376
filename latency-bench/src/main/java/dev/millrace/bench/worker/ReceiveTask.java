package dev.millrace.bench.worker;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.Transport;
import java.io.IOException;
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

    ReceiveTask(Job job) throws IOException {
        load = job.load();
        transport = Transport.open(job);
        arrivals = new Arrivals(load);
        receiver = transport.receiver(arrivals);
        idle = receiver.waiting(load.idle().create());
    }

    @Override
    public Outcome run() throws InterruptedException {
        CpuMeter meter = new CpuMeter(load);
        for (int step = 1; step <= Load.WARM_UP_STEPS; step++) {
            arrivals.forgetUntimed();
            receiveUpTo(load.warmUp() * step / Load.WARM_UP_STEPS);
        }
        long allocatedBefore = Allocation.ofThisThread();
        long startNs = System.nanoTime();
        receiveUpTo(load.total());
        long endNs = System.nanoTime();
        long allocated = Allocation.ofThisThread() - allocatedBefore;
        meter.await();
        return meter.addTo(arrivals.toOutcome(startNs, endNs, allocated));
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
            idle.idle(received);
        }
        return true;
    }

    @Override
    public void close() {
        transport.close();
    }
}
