package dev.millrace.gateway.internal.command.session;

import dev.millrace.ClusterStatus;
import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Refusal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** TIME, ROLE, WAIT and WAITAOF. */
public final class ServerCommands {
    private static final Duration FOR_EVER = Duration.ofDays(365);
    private static final Duration SLICE = Duration.ofSeconds(1);
    private static final long POLL_NS = TimeUnit.MILLISECONDS.toNanos(10);

    private ServerCommands() {}

    public static void time(Call call) {
        Instant now = Instant.now();
        call.out.array(2).bulk(Long.toString(now.getEpochSecond())).bulk(Long.toString(now.getNano() / 1000));
    }

    public static void role(Call call) {
        if (call.shared.isCutOff()) {
            // As a replica that cannot reach its master, and has no address to give for one.
            call.out.array(5).bulk("slave").bulk("?").integer(0).bulk("connect").integer(-1);
        } else {
            call.out.array(3).bulk("master").integer(0).array(0);
        }
    }

    public static void waitForReplicas(Call call) {
        long wanted = call.args.integer(1);
        Duration timeout = timeoutAt(call, 2);
        if (!call.shared.clustered || !call.movesToWorker(false)) {
            call.out.integer(replicas(call, wanted, timeout));
        }
    }

    public static void waitForDisks(Call call) {
        long local = call.args.integer(1);
        if (local < 0 || local > 1) {
            throw Refusal.err("value is out of range, value must between 0 and 1");
        }
        long wanted = call.args.integer(2, 0, "value is out of range, must be positive");
        Duration timeout = timeoutAt(call, 3);
        if (call.movesToWorker(false)) {
            return;
        }
        try {
            if (local == 1) {
                call.store.sync();
            }
        } catch (IllegalStateException neverSyncs) {
            throw Refusal.explained("ERR", neverSyncs);
        }
        long replicas = replicas(call, wanted, timeout);
        call.out.array(2).integer(call.store.isInMemory() ? 0 : local).integer(replicas);
    }

    private static Duration timeoutAt(Call call, int index) {
        long millis = call.args.integer(index, "timeout is not an integer or out of range");
        if (millis < 0) {
            throw Refusal.err("timeout is negative");
        }
        // As in Redis, a transaction does not block. It gets one commit's time.
        return call.client.running != null
                ? SLICE
                : millis == 0 || millis > FOR_EVER.toMillis() ? FOR_EVER : Duration.ofMillis(millis);
    }

    /** How many other members have this client's writes on disk. Its appends were on a majority when they were answered, but not its acknowledgements. */
    private static long replicas(Call call, long wanted, Duration timeout) {
        if (!call.shared.clustered) {
            return 0;
        }
        long endNs = System.nanoTime() + timeout.toNanos();
        BooleanSupplier mayGoOn = () -> System.nanoTime() - endNs < 0 && !call.client.closing;
        while (!call.client.unreplicated.isEmpty()
                && !call.store.cluster().orElseThrow().inTouch()
                && mayGoOn.getAsBoolean()) {
            LockSupport.parkNanos(POLL_NS);
        }
        List<ConsumerGroup> groups = List.copyOf(call.client.unreplicated);
        if (!groups.stream()
                .allMatch(group -> isReplicated(group, Duration.ofNanos(Math.max(0, endNs - System.nanoTime()))))) {
            return 0;
        }
        call.client.unreplicated.clear();
        ClusterStatus before = call.store.cluster().orElseThrow();
        long position = before.members().get(before.member()).position();
        long count = before.members().size() / 2;
        for (;
                count < Math.min(wanted, before.members().size() - 1) && mayGoOn.getAsBoolean();
                LockSupport.parkNanos(POLL_NS)) {
            count = Math.max(
                    count,
                    call.store.cluster().orElseThrow().members().stream()
                            .filter(member -> member.id() != before.member() && member.position() >= position)
                            .count());
        }
        return count;
    }

    private static boolean isReplicated(ConsumerGroup group, Duration timeout) {
        try {
            return group.awaitReplicated(timeout);
        } catch (MillraceException failure) {
            if (failure.reason() != MillraceException.Reason.DELETED) {
                throw failure;
            }
            return true;
        }
    }
}
