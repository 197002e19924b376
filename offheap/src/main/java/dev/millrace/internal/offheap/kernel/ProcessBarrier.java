package dev.millrace.internal.offheap.kernel;

import com.sun.jna.Native;
import com.sun.jna.Platform;

/**
 * Linux's {@code membarrier}: one thread makes every other thread of the process pass a full fence. So where two threads
 * need a fence each, the one that seldom gets there can pay for both.
 */
public final class ProcessBarrier {
    private static final long SYS_MEMBARRIER = Platform.isIntel() ? 324 : 283;
    private static final int QUERY = 0;
    private static final int PRIVATE_EXPEDITED = 8;
    private static final int REGISTER_PRIVATE_EXPEDITED = 16;

    private ProcessBarrier() {}

    /** False before Linux 4.14, and where a seccomp filter forbids it. */
    public static boolean isAvailable() {
        long commands = Platform.isLinux() ? membarrier(QUERY) : -1;
        return commands > 0 && (commands & PRIVATE_EXPEDITED) != 0;
    }

    /** The first call can take some milliseconds, to register. Most processes never make one. */
    public static void fenceAllThreads() {
        if (membarrier(REGISTER_PRIVATE_EXPEDITED) < 0 || membarrier(PRIVATE_EXPEDITED) < 0) {
            int errno = Native.getLastError();
            throw new IllegalStateException(
                    "The system call membarrier has stopped working: %s. Allow it in the seccomp filter, or close each handle on its own thread."
                            .formatted(Libc.CALLS.strerror(errno)));
        }
    }

    private static long membarrier(int command) {
        return Libc.CALLS.syscall(SYS_MEMBARRIER, command, 0, 0);
    }
}
