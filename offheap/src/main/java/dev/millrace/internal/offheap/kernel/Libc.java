package dev.millrace.internal.offheap.kernel;

import com.sun.jna.Library;
import com.sun.jna.Native;

/**
 * The system calls that Java 17 lacks. Each returns -1 if it fails, and {@link Native#getLastError} then says why. If JNA
 * cannot load, every use throws a {@link LinkageError}.
 */
interface Libc extends Library {
    Libc CALLS = Native.load(Libc.class);

    /** The path ends with a zero. */
    int open(byte[] path, int flags);

    int close(int descriptor);

    int fcntl(int descriptor, int command, Object... argument);

    long syscall(long number, Object... arguments);

    String strerror(int errno);
}
