package dev.millrace.internal.offheap;

import dev.millrace.internal.offheap.kernel.LockFile;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.VarHandle;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.agrona.concurrent.AtomicBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A role that one thread on the machine holds at a time, and a mapped record of who that is.
 *
 * <pre>
 * 0       8     16         24       32          64
 * +-------+-----+----------+--------+-----------+
 * | epoch | pid | since ms | yields | host name |      pid 0: given up, or never taken
 * +-------+-----+----------+--------+-----------+
 * </pre>
 *
 * <p>The role is one byte of the lock file. A taker locks it exclusively, writes the record, and then makes its lock a
 * shared one, which still keeps other takers out. So a probe of the byte says what the record means:
 *
 * <pre>
 * free        its holder has given up, or died
 * exclusive   nothing yet: it may still name a dead holder
 * shared      its holder is alive
 * </pre>
 */
public final class RoleLock {
    public static final int RECORD_BYTES = 64;

    private static final int PID_OFFSET = 8;
    private static final int SINCE_OFFSET = 16;
    private static final int YIELDS_OFFSET = 24;
    private static final int HOST_OFFSET = 32;
    private static final byte[] HOST = Arrays.copyOf(hostName(), RECORD_BYTES - HOST_OFFSET);
    private static final long PID = ProcessHandle.current().pid();

    /** Who took the role and has not given it up. {@code yields} says that it hands the role over when asked. */
    public record Holder(long pid, String host, long sinceMillis, boolean yields, boolean alive) {}

    private final LockFile file;
    private final long position;
    private final AtomicBuffer buffer;
    private final int offset;

    public RoleLock(LockFile file, long position, AtomicBuffer buffer, int offset) {
        this.file = file;
        this.position = position;
        this.buffer = buffer;
        this.offset = offset;
    }

    /** Takes the role if it is free. The record must stay mapped until the result is closed. */
    public @Nullable Held tryAcquire(boolean yields) {
        LockFile.Lock lock = file.tryLock(position, 1);
        if (lock == null) {
            return null;
        }
        boolean followsDeath = isClaimed();
        long epoch = epoch() + 1;
        // Release: pairs with the acquire in epochOf. It comes first, so that holder() notices the stores below.
        buffer.putLongRelease(offset, epoch);
        VarHandle.storeStoreFence();
        buffer.putLong(offset + SINCE_OFFSET, System.currentTimeMillis());
        buffer.putLong(offset + YIELDS_OFFSET, yields ? 1 : 0);
        buffer.putBytes(offset + HOST_OFFSET, HOST);
        buffer.putLongVolatile(offset + PID_OFFSET, PID);
        lock.downgrade();
        return new Held(lock, epoch, followsDeath);
    }

    /** Rises each time the role is taken. */
    public long epoch() {
        return epochOf(buffer, offset);
    }

    public static long epochOf(AtomicBuffer buffer, int offset) {
        // Acquire: pairs with the release in tryAcquire.
        return buffer.getLongAcquire(offset);
    }

    /** Whether someone took the role and has not given it up. A load, where {@link #holder} is a system call. */
    public boolean isClaimed() {
        return buffer.getLongVolatile(offset + PID_OFFSET) != 0;
    }

    /** Whether its holder has died without giving it up. Far cheaper than {@link #holder} while that lives. */
    public boolean isAbandoned() {
        Holder holder = isClaimed() && !file.isLocked(position, 1) ? holder() : null;
        return holder != null && !holder.alive();
    }

    /** Null if it has been given up, or is just being taken. */
    public @Nullable Holder holder() {
        while (true) {
            long epoch = epoch();
            LockFile.Mode mode = file.modeOf(position, 1);
            long pid = buffer.getLongVolatile(offset + PID_OFFSET);
            byte[] host = new byte[HOST.length];
            buffer.getBytes(offset + HOST_OFFSET, host);
            Holder holder = new Holder(
                    pid,
                    new String(host, StandardCharsets.ISO_8859_1).replaceAll("[^\\w.-]", ""),
                    buffer.getLong(offset + SINCE_OFFSET),
                    buffer.getLong(offset + YIELDS_OFFSET) != 0,
                    mode == LockFile.Mode.SHARED);
            VarHandle.loadLoadFence();
            if (epoch() == epoch) {
                return pid == 0 || mode == LockFile.Mode.EXCLUSIVE ? null : holder;
            }
        }
    }

    // Not InetAddress.getLocalHost, which may ask a name server.
    private static byte[] hostName() {
        try (RandomAccessFile source = new RandomAccessFile("/proc/sys/kernel/hostname", "r")) {
            return String.valueOf(source.readLine()).getBytes(StandardCharsets.ISO_8859_1);
        } catch (IOException notLinux) {
            return "localhost".getBytes(StandardCharsets.ISO_8859_1);
        }
    }

    /** The role, held. Any thread may close it, any number of times. */
    public final class Held implements AutoCloseable {
        private final LockFile.Lock lock;
        private final long epoch;
        private final boolean followsDeath;
        private final WatchedWord currentEpoch = new WatchedWord(buffer, offset);
        private boolean closed;

        private Held(LockFile.Lock lock, long epoch, boolean followsDeath) {
            this.lock = lock;
            this.epoch = epoch;
            this.followsDeath = followsDeath;
        }

        /** Whether the holder before this one died without giving the role up. */
        public boolean followsDeath() {
            return followsDeath;
        }

        /** False only if the lock file was replaced while in use, and another has taken the role in the new one. */
        public boolean isCurrent() {
            return currentEpoch.peek() == epoch;
        }

        @Override
        public synchronized void close() {
            if (closed) {
                return;
            }
            closed = true;
            if (isCurrent()) {
                buffer.putLongVolatile(offset + PID_OFFSET, 0);
            }
            lock.close();
        }
    }
}
