package dev.millrace.internal.clock;

import dev.millrace.ClockStep;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.agrona.BufferUtil;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * What the clock guard keeps in the store's header, so that a process which starts during a step is not fooled.
 *
 * <pre>
 * 0   incarnation   that the next three words belong to
 * 8   timeline      tells apart processes whose monotonic clocks differ
 * 16  offset        the believed wall clock less the monotonic one, ms
 * 24  doubted step  0, or: the offset that it would give, s (36 bits) | since when, monotonic s (27 bits) | 1
 * 32, 40, 48        the latest step: its size, ms; when, ms; 1 once it is believed
 * 56  the offset again, in ns, for IDs: see {@link NanoOffset}
 * </pre>
 *
 * <p>Owner: the holder of the opening lock starts it. Then anyone changes the offset and the doubted step, by CAS from a
 * value read before the clocks, so that a process which was paused changes nothing.
 */
public final class ClockBaseline {
    public static final int BYTES = 64;

    private static final int TIMELINE = 8;
    private static final int OFFSET = 16;
    private static final int DOUBTED = 24;
    private static final int STEP_SIZE = 32;
    private static final int STEP_AT = 40;
    private static final int STEP_BELIEVED = 48;
    private static final int NANO_OFFSET = 56;
    private static final int OFFSET_SHIFT = 28;
    private static final long SINCE_MASK = (1L << (OFFSET_SHIFT - 1)) - 1;
    private static final long LARGE_STEP_MS = 1000;
    private static final long DRIFT_MS = 50;
    private static final long BELIEVED_AFTER_S = 60;

    private final AtomicBuffer words;

    public ClockBaseline(AtomicBuffer words) {
        this.words = words;
    }

    /** A copy for a process that cannot, or must not, change this one. */
    ClockBaseline privateCopy() {
        UnsafeBuffer copy = new UnsafeBuffer(BufferUtil.allocateDirectAligned(BYTES, Long.BYTES));
        for (int offset = 0; offset < BYTES; offset += Long.BYTES) {
            copy.putLong(offset, words.getLongVolatile(offset));
        }
        return new ClockBaseline(copy);
    }

    /** Sets the offset in nanoseconds roughly. An opening refines it before it makes an ID. */
    public void deriveNanoOffset() {
        words.putLongVolatile(NANO_OFFSET, offset() * IdTime.NANOS_PER_MILLI);
    }

    boolean belongsTo(long incarnation) {
        return words.getLongVolatile(0) == incarnation;
    }

    long timeline() {
        return words.getLongVolatile(TIMELINE);
    }

    void start(long incarnation, long timeline, long offsetMillis) {
        words.putLongVolatile(TIMELINE, timeline);
        words.putLongVolatile(OFFSET, offsetMillis);
        deriveNanoOffset();
        words.putLongVolatile(DOUBTED, 0);
        words.putLongVolatile(0, incarnation);
    }

    long offset() {
        return words.getLongVolatile(OFFSET);
    }

    NanoOffset nanoOffset() {
        return new NanoOffset(new UnsafeBuffer(words, NANO_OFFSET, Long.BYTES));
    }

    long doubted() {
        return words.getLongVolatile(DOUBTED);
    }

    /** Whether to believe {@code wall}, given the {@link #offset} and {@link #doubted} that were read before it. */
    boolean believes(long wall, long monotonic, long offset, long doubted) {
        long step = wall - monotonic - offset;
        if (Math.abs(step) <= LARGE_STEP_MS) {
            if (Math.abs(step) > DRIFT_MS) {
                words.compareAndSetLong(OFFSET, offset, offset + step);
            }
            if (doubted != 0) {
                words.compareAndSetLong(DOUBTED, doubted, 0);
            }
            return true;
        }
        long seen = (((wall - monotonic) / 1000) << OFFSET_SHIFT) | (((monotonic / 1000) & SINCE_MASK) << 1) | 1;
        if (doubted == 0 || Math.abs((seen >> OFFSET_SHIFT) - (doubted >> OFFSET_SHIFT)) > 1) {
            if (words.compareAndSetLong(DOUBTED, doubted, seen)) {
                note(step, monotonic + offset, false);
            }
            return false;
        }

        long lasted = ((seen >>> 1) - (doubted >>> 1)) & SINCE_MASK;
        if (lasted <= BELIEVED_AFTER_S) {
            return false;
        }
        if (words.compareAndSetLong(OFFSET, offset, offset + step)) {
            note(step, wall - 1000 * lasted, true);
            words.compareAndSetLong(DOUBTED, doubted, 0);
        }
        return true;
    }

    private void note(long stepMillis, long atMillis, boolean believed) {
        words.putLongVolatile(STEP_BELIEVED, believed ? 1 : 0);
        words.putLongVolatile(STEP_AT, atMillis);
        words.putLongVolatile(STEP_SIZE, stepMillis);
    }

    Optional<ClockStep> lastStep() {
        long size = words.getLongVolatile(STEP_SIZE);
        ClockStep.Status status = words.getLongVolatile(STEP_BELIEVED) != 0
                ? ClockStep.Status.BELIEVED
                : doubted() != 0 ? ClockStep.Status.DOUBTED : ClockStep.Status.UNDONE;
        return size == 0
                ? Optional.empty()
                : Optional.of(new ClockStep(
                        Instant.ofEpochMilli(words.getLongVolatile(STEP_AT)), Duration.ofMillis(size), status));
    }
}
