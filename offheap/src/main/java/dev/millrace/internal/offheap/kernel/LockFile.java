package dev.millrace.internal.offheap.kernel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLDecoder;
import java.nio.channels.ClosedChannelException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Locks on a file's bytes, which last until they are closed, this is closed, or the process dies. Thread-safe. No call
 * waits for a lock or heeds an interrupt.
 *
 * <p>They are open-file-description locks. So they belong to this object's descriptor, and whatever else the
 * process does with the file leaves them alone. The kernel tells one {@code LockFile} from another, in one JVM too. It
 * cannot tell the threads that use one apart, so each keeps a table of what it holds.
 */
public final class LockFile implements AutoCloseable {
    private static final boolean MAC = Platform.isMac();
    private static final int O_RDONLY = 0;
    private static final int O_RDWR = 2;
    private static final int O_CLOEXEC = MAC ? 0x100_0000 : 0x8_0000;
    private static final int F_OFD_GETLK = MAC ? 92 : 36;
    private static final int F_OFD_SETLK = MAC ? 90 : 37;
    private static final int ENOENT = 2;
    private static final int EAGAIN = MAC ? 35 : 11;
    private static final int EACCES = 13;

    /** How bytes are locked. The codes are F_RDLCK, F_WRLCK and F_UNLCK. */
    public enum Mode {
        SHARED(MAC ? 1 : 0),
        EXCLUSIVE(MAC ? 3 : 1),
        FREE(2);

        private final int code;

        Mode(int code) {
            this.code = code;
        }
    }

    private final Path file;
    private final int descriptor;
    private final TreeMap<Long, Range> held = new TreeMap<>();
    private boolean closed;

    private LockFile(Path file, int descriptor) {
        this.file = file;
        this.descriptor = descriptor;
    }

    /** Opens an existing file. Only an exclusive lock needs more than {@code readOnly}. No child process inherits it. */
    public static LockFile open(Path file, boolean readOnly) throws IOException {
        int descriptor = Libc.CALLS.open(nameOf(file), (readOnly ? O_RDONLY : O_RDWR) | O_CLOEXEC);
        if (descriptor < 0) {
            throw failure(file, Native.getLastError());
        }
        return new LockFile(file, descriptor);
    }

    // Only a path's URI has its exact bytes, whatever the locale.
    private static byte[] nameOf(Path file) {
        String escaped = file.toUri().getRawPath().replace("+", "%2B");
        return URLDecoder.decode(escaped + "%00", ISO_8859_1).getBytes(ISO_8859_1);
    }

    /** Locks bytes exclusively; null if anyone, this process included, has any of them locked. */
    public synchronized @Nullable Lock tryLock(long position, long length) {
        if (ownRangeIn(position, length) != null || !trySet(Mode.EXCLUSIVE, position, length)) {
            return null;
        }
        Range range = new Range(position, length, Mode.EXCLUSIVE);
        held.put(position, range);
        return new Lock(range);
    }

    /** Locks a byte together with any others who share it; null if someone has it exclusively. */
    public synchronized @Nullable Lock tryShare(long position) {
        Range range = ownRangeIn(position, 1);
        if (range == null && trySet(Mode.SHARED, position, 1)) {
            range = new Range(position, 1, Mode.SHARED);
            held.put(position, range);
        }
        return range != null && range.mode == Mode.SHARED ? new Lock(range) : null;
    }

    /** Whether anyone, this process included, has any of these bytes locked. Asking takes no lock. */
    public boolean isLocked(long position, long length) {
        return modeOf(position, length) != Mode.FREE;
    }

    public synchronized Mode modeOf(long position, long length) {
        Range own = ownRangeIn(position, length);
        if (own != null) {
            return own.mode;
        }
        long[] flock = flock(Mode.EXCLUSIVE, position, length);
        if (control(F_OFD_GETLK, flock) < 0) {
            throw new UncheckedIOException(failure(file, Native.getLastError()));
        }
        short type = (short) (MAC ? flock[2] >> Integer.SIZE : flock[0]);
        return type == Mode.FREE.code ? Mode.FREE : type == Mode.SHARED.code ? Mode.SHARED : Mode.EXCLUSIVE;
    }

    private @Nullable Range ownRangeIn(long position, long length) {
        Map.Entry<Long, Range> last = held.floorEntry(position + length - 1);
        return last != null && position - last.getKey() < last.getValue().length ? last.getValue() : null;
    }

    private boolean trySet(Mode mode, long position, long length) {
        if (control(F_OFD_SETLK, flock(mode, position, length)) == 0) {
            return true;
        }
        int errno = Native.getLastError();
        if (errno != EAGAIN && errno != EACCES) {
            throw new UncheckedIOException(failure(file, errno));
        }
        return false;
    }

    private int control(int command, long[] flock) {
        // The descriptor's number may be another file's by now.
        if (closed) {
            throw new UncheckedIOException(new ClosedChannelException());
        }
        return Libc.CALLS.fcntl(descriptor, command, flock);
    }

    /** A little-endian {@code struct flock}, whose PID and whence are 0. Its type is 16 bits at byte 0, or at byte 20 on macOS. */
    private static long[] flock(Mode mode, long position, long length) {
        return MAC
                ? new long[] {position, length, (long) mode.code << Integer.SIZE}
                : new long[] {mode.code, position, length, 0};
    }

    private static IOException failure(Path file, int errno) {
        return switch (errno) {
            case ENOENT -> new NoSuchFileException(file.toString());
            case EACCES -> new AccessDeniedException(file.toString());
            default -> new FileSystemException(file.toString(), null, Libc.CALLS.strerror(errno));
        };
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            // A child that is being started shares the descriptor until it runs its program. A length of 0 means all.
            control(F_OFD_SETLK, flock(Mode.FREE, 0, 0));
            closed = true;
            held.clear();
            Libc.CALLS.close(descriptor);
        }
    }

    /** What the kernel holds for one or more {@link Lock}s. */
    private static final class Range {
        final long position;
        final long length;
        Mode mode;
        int locks;

        Range(long position, long length, Mode mode) {
            this.position = position;
            this.length = length;
            this.mode = mode;
        }
    }

    /** Any thread may close it, any number of times. */
    public final class Lock implements AutoCloseable {
        private final Range range;
        private boolean released;

        private Lock(Range range) {
            this.range = range;
            range.locks++;
        }

        /** Makes an exclusive lock a shared one, with no moment at which it is free. */
        public void downgrade() {
            synchronized (LockFile.this) {
                trySet(Mode.SHARED, range.position, range.length);
                range.mode = Mode.SHARED;
            }
        }

        @Override
        public void close() {
            synchronized (LockFile.this) {
                if (!released && !closed && --range.locks == 0) {
                    held.remove(range.position);
                    trySet(Mode.FREE, range.position, range.length);
                }
                released = true;
            }
        }
    }
}
