package dev.millrace.internal.bells;

import dev.millrace.MillraceException;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.kernel.LockFile;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.agrona.CloseHelper;
import org.agrona.ErrorHandler;
import org.jspecify.annotations.Nullable;

/**
 * A store's bells, {@code bells/0} to {@code bells/63}, as one opening lends and rings them. Thread-safe. A bell belongs
 * to whoever locks its byte of the lock file, so that of a dead sleeper is free at once.
 */
public final class Bells {
    private static final int COUNT = Long.SIZE;
    private static final int LOCKS_INDEX = 0xFFFF;
    private static final int MOST_SPARE = 4;
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(1);

    private final Path directory;
    private final Disk disk;
    private final LockFile lockFile;
    private final ErrorHandler errors;
    private final AtomicReferenceArray<@Nullable Line> lines = new AtomicReferenceArray<>(COUNT);
    private final Set<Bell> owned = new HashSet<>();
    private final Deque<Bell> spare = new ArrayDeque<>();
    private long retryAtNs = System.nanoTime();
    private boolean reported;
    private long unreached;
    private volatile boolean closed;
    private volatile @Nullable Bell housekeepers;

    public Bells(Path store, Disk disk, LockFile lockFile, ErrorHandler errors) {
        this.directory = store.resolve("bells");
        this.disk = disk;
        this.lockFile = lockFile;
        this.errors = errors;
    }

    /** A bell for one thread, until it is handed back; null if none can be had. */
    public @Nullable Bell borrow() {
        return borrow(true);
    }

    /** The housekeeper's, which it takes when it first drains lanes, and keeps. Without one it polls, and says nothing. */
    public @Nullable Bell forHousekeeper() {
        if (housekeepers == null) {
            housekeepers = borrow(false);
        }
        return housekeepers;
    }

    /** Null until {@link #forHousekeeper} has found one. */
    public @Nullable Bell housekeepers() {
        return housekeepers;
    }

    private synchronized @Nullable Bell borrow(boolean reports) {
        if (!spare.isEmpty() || closed || System.nanoTime() - retryAtNs < 0) {
            return spare.poll();
        }
        for (int number = 0; number < COUNT; number++) {
            LockFile.Lock lock = lockFile.tryLock(lockOf(number), 1);
            if (lock != null) {
                try {
                    return hang(number, lock);
                } catch (IOException | MillraceException e) {
                    lock.close();
                    if (reports) {
                        report(e);
                    }
                    break;
                }
            }
        }
        retryAtNs = System.nanoTime() + RETRY_NS;
        return null;
    }

    private Bell hang(int number, LockFile.Lock lock) throws IOException {
        disk.createDirectory(directory);
        disk.delete(fileOf(number));
        ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            withAddress(number, listener::bind);
            disk.adopt(fileOf(number));
            Bell bell = new Bell(number, lock, listener);
            owned.add(bell);
            return bell;
        } catch (IOException | RuntimeException e) {
            listener.close();
            throw e;
        }
    }

    /** Tells the error handler, the first time, why sleepers are polling. */
    public synchronized void report(Exception cause) {
        if (!reported) {
            reported = true;
            errors.onError(new IllegalStateException(
                    "Cannot use the Unix sockets in %s, so blocking reads poll. Put that right, or turn wakeSleepers off."
                            .formatted(directory),
                    cause));
        }
    }

    public synchronized void handBack(Bell bell) {
        if (!closed && spare.size() < MOST_SPARE) {
            spare.push(bell);
        } else if (owned.remove(bell)) {
            takeDown(bell);
        }
    }

    private void takeDown(Bell bell) {
        bell.close();
        // A socket that stays is replaced by its next owner.
        boolean unused = fileOf(bell.number()).toFile().delete();
        bell.lock().close();
    }

    /** Rings each bell whose bit is set. It never waits or throws, whatever has become of their sleepers. */
    public void ring(long bells) {
        for (long left = bells; left != 0; left &= left - 1) {
            lineTo(Long.numberOfTrailingZeros(left)).ring();
        }
    }

    /** Connects to these bells now, so that a hot thread's first ring need not. For the syncer. */
    public void connect(long bells) {
        for (long left = bells; left != 0; left &= left - 1) {
            int number = Long.numberOfTrailingZeros(left);
            IOException failure = lineTo(number).connect();
            // Twice, since the bell may have been changing hands.
            boolean unreachable = failure != null && lockFile.isLocked(lockOf(number), 1);
            if (unreachable && (unreached & 1L << number) != 0) {
                report(Objects.requireNonNull(failure));
            }
            unreached = unreachable ? unreached | 1L << number : unreached & ~(1L << number);
        }
    }

    private Line lineTo(int number) {
        if (lines.get(number) == null) {
            lines.compareAndSet(number, null, new Line(number));
        }
        return Objects.requireNonNull(lines.get(number));
    }

    private Path fileOf(int number) {
        return directory.resolve(Integer.toString(number));
    }

    private static long lockOf(int number) {
        return Role.positionOf(number, LOCKS_INDEX);
    }

    private void withAddress(int number, Sockets.Use use) throws IOException {
        Sockets.withAddress(directory, Integer.toString(number), use);
    }

    public synchronized void close() {
        closed = true;
        owned.forEach(this::takeDown);
        owned.clear();
        spare.clear();
        for (int number = 0; number < COUNT; number++) {
            Line line = lines.get(number);
            if (line != null) {
                line.hangUp();
            }
        }
    }

    /** This opening's connection to one bell. */
    private final class Line {
        private final int number;
        private final ByteBuffer oneByte = ByteBuffer.allocateDirect(1);
        private @Nullable SocketChannel channel;

        Line(int number) {
            this.number = number;
        }

        synchronized void ring() {
            if (!tryWrite()) {
                // The bell may have a new owner.
                hangUp();
                connect();
                tryWrite();
            }
        }

        // A full socket takes nothing, and its sleeper has been rung enough.
        private boolean tryWrite() {
            try {
                return channel != null && channel.write(oneByte.clear()) >= 0;
            } catch (IOException hungUp) {
                return false;
            }
        }

        /** Returns why it could not, which is mostly that the sleeper has gone. */
        synchronized @Nullable IOException connect() {
            if (channel == null && !closed) {
                try {
                    SocketChannel opened = SocketChannel.open(StandardProtocolFamily.UNIX);
                    channel = opened;
                    opened.configureBlocking(false);
                    withAddress(number, opened::connect);
                    if (!opened.isConnected()) {
                        hangUp();
                    }
                } catch (IOException e) {
                    hangUp();
                    return e;
                }
            }
            return null;
        }

        synchronized void hangUp() {
            CloseHelper.quietClose(channel);
            channel = null;
        }
    }
}
