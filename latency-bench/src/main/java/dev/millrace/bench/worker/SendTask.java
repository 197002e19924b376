package dev.millrace.bench.worker;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.peer.Transport;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;
import org.agrona.CloseHelper;
import org.agrona.concurrent.IdleStrategy;

/**
 * Sends a round's messages. A paced message bears the time at which it was due, not the time at which it left, so a
 * stall counts against every message that it delays.
 */
final class SendTask implements Task {
    // Short calls get compiled whole. One long loop would run as an on-stack replacement.
    private static final int CHUNK = 1000;
    private static final long LEAD_NS = 2_000_000;
    private static final long PAUSE_AFTER_PROBE_NS = 200_000;

    private final Load load;
    private final Transport transport;
    private final Transport.Sender sender;
    private final IdleStrategy idle;
    private final Histogram callTimes = Outcome.newHistogram();
    private final double intervalNs;
    private final long firstNumber;
    private final CoreProbe probe;
    private long originNs;
    private long sent;
    private long numberSum;

    SendTask(Job job) throws IOException {
        load = job.load();
        transport = Transport.open(job);
        probe = new CoreProbe(job);
        sender = transport.sender();
        idle = load.idle().create();
        intervalNs = load.ratePerSecond() == 0 ? 0 : 1e9 / load.ratePerSecond();
        firstNumber = Arrivals.firstNumberOf(job.index());
    }

    @Override
    public Outcome run() throws InterruptedException {
        CpuMeter meter = new CpuMeter(load);
        if (load.retain()) {
            // Reach the retention limit at full speed, then let background work settle.
            sendUpTo(load.warmUp(), false);
            LockSupport.parkNanos(100 * LEAD_NS);
        }
        originNs = System.nanoTime() + LEAD_NS - (long) (sent * intervalNs);
        for (int step = 1; step <= Load.WARM_UP_STEPS; step++) {
            sendUpTo(load.warmUp() * step / Load.WARM_UP_STEPS, intervalNs > 0);
            callTimes.reset();
        }

        long cpuBeforeNs = CpuMeter.ofThisThreadNs();
        long allocatedBefore = Allocation.ofThisThread();
        long startNs = System.nanoTime();
        sendUpTo(load.perSender(), intervalNs > 0);
        while (!sender.isFlushed()) {
            idle.idle();
        }
        long endNs = System.nanoTime();
        long allocated = Allocation.ofThisThread() - allocatedBefore;
        double cpuNs = (double) (CpuMeter.ofThisThreadNs() - cpuBeforeNs);
        // A receiver may still be busy, and the encoding must not take its core.
        LockSupport.parkNanos(LEAD_NS);
        meter.await();
        return meter.addTo(
                new Outcome(startNs, endNs, sent, numberSum, allocated, sender.extras(), Outcome.encode(callTimes))
                        .with(Map.of(Outcome.THREAD_CPU_NANOS, cpuNs)));
    }

    private void sendUpTo(long count, boolean paced) {
        while (sent < count) {
            long end = Math.min(count, sent + CHUNK);
            if (paced) {
                sendPaced(end);
            } else {
                sendFlatOut(end);
            }
        }
    }

    private void sendFlatOut(long end) {
        while (sent < end) {
            send(originNs);
        }
    }

    private void sendPaced(long end) {
        while (sent < end) {
            long dueNs = originNs + (long) (sent * intervalNs);
            long nowNs = System.nanoTime();
            while (nowNs - dueNs < 0) {
                nowNs = System.nanoTime();
            }
            send(dueNs);
            callTimes.recordValue(System.nanoTime() - nowNs);
            sender.rest();
            if (load.slice() > 0 && sent % load.slice() == 0) {
                probe.tripNs();
                originNs += System.nanoTime() + PAUSE_AFTER_PROBE_NS - dueNs;
            }
        }
    }

    private void send(long stampNs) {
        long number = firstNumber + sent;
        if (!sender.trySend(stampNs, number)) {
            idle.reset();
            do {
                idle.idle();
            } while (!sender.trySend(stampNs, number));
        }
        numberSum += number;
        sent++;
    }

    @Override
    public void close() {
        CloseHelper.closeAll(transport, probe);
    }
}
