package dev.millrace.internal.clock;

import dev.millrace.ClockStep;
import dev.millrace.internal.offheap.RefCounted;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.Optional;
import org.agrona.concurrent.EpochClock;
import org.agrona.concurrent.SystemEpochClock;

/** A wall clock whose large steps are believed only once they have lasted. Thread-safe. */
public final class GuardedClock implements EpochClock {
    // A reading this soon after one that was checked needs no check, so a hot path reads one clock and not two.
    private static final long TRUSTED_MS = 500;
    private static final long TRUSTED_NS = TRUSTED_MS * IdTime.NANOS_PER_MILLI;
    private static final long NOTHING_TRUSTED = Long.MIN_VALUE / 2;
    // A thread that was descheduled between two clocks would see a step.
    private static final long LONGEST_READING_MS = 20;
    private static final int MOST_TRIES = 5;

    private final EpochClock source;
    private final ClockBaseline baseline;
    private final NanoOffset nanoOffset;
    private final boolean doubts;
    private final RefCounted owner;
    private volatile long checkedAtNs;
    private volatile long trustedFrom = NOTHING_TRUSTED;

    /** {@code owner} keeps the baseline mapped. Unless it {@code doubts}, it believes every step at once. */
    GuardedClock(EpochClock source, ClockBaseline baseline, boolean doubts, RefCounted owner) {
        this.source = source;
        this.baseline = baseline;
        this.nanoOffset = baseline.nanoOffset();
        this.doubts = doubts;
        this.owner = owner;
        if (isSystems()) {
            // If the wall clock is in doubt, this changes nothing.
            nanoOffset.measure(baseline.offset() * IdTime.NANOS_PER_MILLI);
            check();
        }
    }

    /** Only the system's clock is tied to the monotonic one, and so has {@link #nanos}. */
    boolean isSystems() {
        return source instanceof SystemEpochClock;
    }

    /** The same in every process of one {@link #timeline}. */
    public static long monotonicMillis() {
        return Math.floorDiv(System.nanoTime(), 1_000_000);
    }

    /** A time namespace, as after restoring a checkpointed container, shifts the monotonic clock. */
    public static long timeline() {
        try (RandomAccessFile offsets = new RandomAccessFile("/proc/self/timens_offsets", "r")) {
            String monotonic = String.valueOf(offsets.readLine());
            return monotonic.matches("\\D*0\\s+0") ? 0 : monotonic.hashCode();
        } catch (IOException noNamespaces) {
            return 0;
        }
    }

    @Override
    public long time() {
        long wall = source.time();
        return Long.compareUnsigned(wall - trustedFrom, TRUSTED_MS) < 0 ? wall : check();
    }

    /** The offset is read each time: with a copy, one process would lag behind another's correction, and misplace its entries. */
    long nanos() {
        long monotonic = System.nanoTime();
        if (monotonic - checkedAtNs > TRUSTED_NS) {
            check();
        }
        return monotonic + nanoOffset.get();
    }

    /** The time, checked. The housekeeper calls it too, so that hot threads seldom have to. */
    public long check() {
        if (!owner.tryRetain()) {
            return source.time();
        }
        try (owner) {
            // A source that is always slow must not keep it here.
            for (int tries = 1; ; tries++) {
                long offset = baseline.offset();
                long doubted = baseline.doubted();
                long monotonic = monotonicMillis();
                long beforeNs = System.nanoTime();
                long wall = source.time();
                long afterNs = System.nanoTime();
                if (monotonicMillis() - monotonic <= LONGEST_READING_MS || tries == MOST_TRIES) {
                    boolean believed = !doubts || baseline.believes(wall, monotonic, offset, doubted);
                    if (believed && isSystems()) {
                        nanoOffset.follow(beforeNs, wall, afterNs);
                    }
                    checkedAtNs = afterNs;
                    // From a little earlier, for a thread that has read the clock and is about to read this.
                    trustedFrom = believed ? wall - LONGEST_READING_MS : NOTHING_TRUSTED;
                    return believed ? wall : monotonic + offset;
                }
            }
        }
    }

    Optional<ClockStep> lastStep() {
        return baseline.lastStep();
    }
}
