package dev.millrace.internal.clock;

import dev.millrace.ClockStep;
import dev.millrace.DerivedClock;
import dev.millrace.StoreOptions;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.RefCounted;
import java.util.Objects;
import java.util.Optional;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.EpochClock;
import org.agrona.concurrent.SystemEpochClock;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** The time, as one opening of a store has it. */
public final class StoreClock {
    private final ClockBaseline stored;
    private final boolean isGuarded;
    private final @Nullable GuardedClock guard;
    private final @Nullable ClusterClock cluster;
    private final EpochClock clock;
    private final IdClock ids;

    /** A read-only opening has no {@code openingLock}. {@code owner} keeps the header mapped. */
    public StoreClock(
            StoreOptions options,
            AtomicBuffer header,
            long incarnation,
            boolean isClustered,
            @Nullable Role openingLock,
            RefCounted owner) {
        stored = new ClockBaseline(new UnsafeBuffer(header, StoreHeader.CLOCK_OFFSET, ClockBaseline.BYTES));
        isGuarded = options.clockGuard();
        EpochClock given = options.clock();
        EpochClock source = given instanceof DerivedClock derived ? derived.source() : given;
        boolean isSystems = source instanceof SystemEpochClock;
        guard = isGuarded || isSystems
                ? new GuardedClock(source, baselineFor(source, incarnation, openingLock), isGuarded, owner)
                : null;
        EpochClock own = isGuarded && guard != null ? guard : source;
        cluster = isClustered
                ? new ClusterClock(
                        own,
                        new UnsafeBuffer(header, StoreHeader.CLUSTER_CLOCK_OFFSET, ClusterClock.BYTES),
                        incarnation,
                        owner)
                : null;
        EpochClock believed = cluster != null ? cluster : own;
        clock = !isGuarded && !isClustered
                ? given
                : given instanceof DerivedClock derived ? derived.withSource(believed) : believed;
        ids = new IdClock(clock, isSystems ? guard : null);
    }

    private ClockBaseline baselineFor(EpochClock source, long incarnation, @Nullable Role openingLock) {
        long timeline = GuardedClock.timeline();
        if (isGuarded && openingLock != null && !stored.belongsTo(incarnation)) {
            openingLock.run(() -> {
                if (!stored.belongsTo(incarnation)) {
                    stored.start(incarnation, timeline, offsetOf(source));
                }
            });
        }
        boolean applies = isGuarded && stored.belongsTo(incarnation) && stored.timeline() == timeline;
        ClockBaseline baseline = applies && openingLock != null ? stored : stored.privateCopy();
        if (!applies) {
            baseline.start(incarnation, timeline, offsetOf(source));
        }
        return baseline;
    }

    private static long offsetOf(EpochClock source) {
        return source.time() - GuardedClock.monotonicMillis();
    }

    public EpochClock clock() {
        return clock;
    }

    /** Only a cluster's store has one. */
    public ClusterClock cluster() {
        return Objects.requireNonNull(cluster);
    }

    public IdClock ids() {
        return ids;
    }

    public boolean isGuarded() {
        return isGuarded;
    }

    /** Has the guard look at the clocks now. */
    public void check() {
        if (guard != null) {
            guard.check();
        }
    }

    /** The later of what the store records, and what this process has seen if it cannot record anything. */
    public Optional<ClockStep> lastStep() {
        check();
        Optional<ClockStep> recorded = stored.lastStep();
        Optional<ClockStep> own = isGuarded && guard != null ? guard.lastStep() : Optional.empty();
        return own.filter(step -> recorded.isEmpty()
                        || !step.at().plusSeconds(1).isBefore(recorded.get().at()))
                .or(() -> recorded);
    }
}
