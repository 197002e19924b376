package dev.millrace.internal.intent;

import dev.millrace.internal.files.Flusher;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.threads.Words;
import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The file {@code intents}: the transactions whose steps may not all be on the device, as {@link Intents}. Steps are numbered
 * through the whole store, and what a step stores bears its number.
 *
 * <pre>
 * in the store's header
 * 1024 holder of the lock on transactions, who stores all but the last two words
 * 1088 open        not 0 from taking the lock until the transaction is whole; it differs each time
 * 1096 applied     the last step that has been made
 * 1104 end         of the records before the open transaction's; 0 while the file is being replaced
 * 1112 recovered   the incarnation that these words belong to
 * 1120 writes      a count of records; at 1128 how many are flushed, and at 1136 not 0 during a flush
 * </pre>
 *
 * <p>Crash: the kernel can write a step back before its intent. So recovery notes the last number that it knows, and the numbers just
 * above that are lost for good: whatever bears one is cut. A sync flushes this file first, so it never covers such a step.
 */
public final class Journal {
    public static final String FILE_NAME = "intents";
    public static final int LOCK_INDEX = 3;
    public static final int LOCK_OFFSET = 1024;

    private static final int OPEN = 1088;
    private static final int APPLIED = 1096;
    private static final int END = 1104;
    private static final int RECOVERED = 1112;
    private static final int WRITES = 1120;
    private static final int FLUSHED = 1128;
    private static final int FLUSHING = 1136;
    // Far more steps than the file ever has.
    private static final long LOST_STEPS = 1L << 32;
    private static final int NUMBERS_IN_MILLISECOND_SHIFT = 20;
    private static final byte[] NO_TICKET = {0};

    private final Path directory;
    private final Path file;
    private final Disk disk;
    private final Flusher flusher;
    private final UnsafeBuffer words;
    private final long incarnation;
    private volatile @Nullable List<Long> lost;
    private volatile @Nullable Thread applier;

    // The lock holder's own.
    private long step;
    private long tail;

    public Journal(Path directory, Disk disk, Flusher flusher, UnsafeBuffer header, long incarnation) {
        this.directory = directory;
        this.file = directory.resolve(FILE_NAME);
        this.disk = disk;
        this.flusher = flusher;
        this.words = header;
        this.incarnation = incarnation;
    }

    private boolean isCurrent() {
        return words.getLongVolatile(RECOVERED) == incarnation;
    }

    public boolean awaitsRecovery() {
        return !isCurrent() && Files.exists(file);
    }

    /** What tells the open transaction from others; 0 if there is none. Its process may be dead. */
    public long open() {
        return isCurrent() ? words.getLongVolatile(OPEN) : 0;
    }

    public long applied() {
        return words.getLongVolatile(APPLIED);
    }

    /** The step that this thread is making, or 0. */
    @SuppressWarnings("ReferenceEquality")
    public long stepOfThread() {
        return applier == Thread.currentThread() ? step : 0;
    }

    /** The number for a change that is made now. Whatever bears it has had all the steps up to it. */
    public long stamp() {
        return isCurrent() ? Math.max(stepOfThread(), applied()) : 0;
    }

    /** Whether a power loss took the intent of this step. */
    public boolean isLost(long number) {
        return number != 0 && lost().stream().anyMatch(last -> number > last && number < last + LOST_STEPS);
    }

    private List<Long> lost() {
        List<Long> known = lost;
        if (known == null) {
            Intents all = readAll();
            if (!isCurrent() && all.last != 0) {
                all.lost.add(lastOf(all));
            }
            known = List.copyOf(all.lost);
            lost = known;
        }
        return known;
    }

    private static long lastOf(Intents all) {
        return all.lost.stream().map(last -> last + LOST_STEPS).reduce(all.last, Math::max);
    }

    public Intents readAll() {
        return read(0);
    }

    /** The open transaction's records, or all of them after a power loss. */
    public Intents readOpen() {
        return read(length());
    }

    private Intents read(long offset) {
        return new Intents(Objects.requireNonNullElse(disk.read(file, offset, Integer.MAX_VALUE), new byte[0]), offset);
    }

    public long length() {
        return words.getLongVolatile(END);
    }

    /** A count of the records that have ever been written. */
    public long writes() {
        return words.getLongVolatile(WRITES);
    }

    /** Puts the records so far on the device. Anyone may. */
    public void flush() {
        long writes = words.getLongVolatile(WRITES);
        if (writes != words.getLongVolatile(FLUSHED) && isCurrent() && flusher.isActive()) {
            if (words.getAndSetLong(FLUSHING, 1) != 0) {
                try (MappedRegion region = disk.map(file)) {
                    Optional.ofNullable(region).ifPresent(flusher::rewrite);
                }
            }
            flusher.flush(file);
            words.putLongVolatile(FLUSHING, 0);
            Words.raise(words, FLUSHED, writes);
        }
    }

    // The rest is for the holder of the lock.

    /** After a power loss, makes all the intents one open transaction. Creates the file if there is none. */
    public void recover() {
        if (isCurrent()) {
            return;
        }
        lost = null;
        Intents all = readAll();
        words.putLongVolatile(END, 0);
        words.putLongVolatile(FLUSHED, words.getLongVolatile(WRITES));
        if (all.last == 0) {
            // A copy of a store can have numbers without this file.
            words.putLongVolatile(OPEN, 0);
            setApplied(Math.max(applied() + LOST_STEPS, System.currentTimeMillis() << NUMBERS_IN_MILLISECOND_SHIFT));
        } else {
            disk.writeZeros(file, all.end, disk.size(file));
            disk.write(file, all.end, Intents.record(Intents.Kind.LOST, lastOf(all), new byte[0]));
            flusher.flush(file);
            flusher.flush(directory);
            setApplied(all.settled);
            markOpen();
        }
        words.putLongVolatile(RECOVERED, incarnation);
    }

    private void markOpen() {
        words.putLongVolatile(OPEN, ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE));
    }

    /** Opens a transaction. No other may be open. */
    public void begin() {
        if (length() == 0) {
            clear();
        }
        tail = length();
        markOpen();
    }

    /** Takes over the open transaction. */
    public Intents resume() {
        Intents open = readOpen();
        tail = open.end;
        // Its last record may not have been counted.
        words.getAndAddLong(WRITES, 1);
        return open;
    }

    public void write(Intents.Kind kind, long number, byte[] body) {
        byte[] record = Intents.record(kind, number, body);
        disk.write(file, tail, record);
        tail += record.length;
        words.getAndAddLong(WRITES, 1);
    }

    /** Has what this thread stores from now on bear the number; 0 ends that. */
    public void setStepOfThread(long number) {
        step = number;
        applier = number == 0 ? null : Thread.currentThread();
    }

    public void setApplied(long number) {
        words.putLongVolatile(APPLIED, number);
    }

    /** Ends the open transaction, whose steps up to {@code last} have been made. */
    public void end(long last) {
        setApplied(lost().stream().map(known -> known + LOST_STEPS).reduce(Math.max(last, applied()), Math::max));
        words.putLongVolatile(END, tail);
        words.putLongVolatile(OPEN, 0);
    }

    /** Forgets the steps, which must all be on the device. */
    public void clear() {
        ByteArrayOutputStream head = new ByteArrayOutputStream();
        lost().forEach(last -> head.writeBytes(Intents.record(Intents.Kind.LOST, last, new byte[0])));
        head.writeBytes(Intents.record(Intents.Kind.SETTLED, applied(), NO_TICKET));
        words.putLongVolatile(END, 0);
        disk.replace(file, head.toByteArray(), flusher.isActive());
        flusher.flush(directory);
        words.putLongVolatile(END, head.size());
    }
}
