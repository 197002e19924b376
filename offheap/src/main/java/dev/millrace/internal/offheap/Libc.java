package dev.millrace.internal.offheap;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;

/**
 * The system calls that Java 17 lacks, through JNA. Each returns -1 if it fails, and {@link #errno} then says why. If JNA
 * cannot load, every use throws a {@link LinkageError}.
 *
 * <p>Three of them take variable arguments, which Linux on x86-64 and AArch64 passes as it does fixed ones.
 */
final class Libc {
    static {
        Native.register(Libc.class, NativeLibrary.getProcess());
    }

    static final long SYS_MEMBARRIER = Platform.isIntel() ? 324 : 283;

    private Libc() {}

    /** The path ends with a zero. */
    static native int open(byte[] path, int flags);

    static native int close(int descriptor);

    static native int fcntl(int descriptor, int command, long[] argument);

    static native long syscall(long number, long first, long second, long third);

    static native String strerror(int errno);

    /** Of this thread's latest call. */
    static int errno() {
        return Native.getLastError();
    }
}
