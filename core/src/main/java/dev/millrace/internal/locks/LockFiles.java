package dev.millrace.internal.locks;

import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.offheap.kernel.LockFile;
import java.io.IOException;
import java.nio.file.Path;

/** Opens a file for locking. That is the engine's first native call, so this says what is wrong if it cannot be made. */
public final class LockFiles {
    private LockFiles() {}

    public static LockFile open(Path store, Path file, boolean readOnly) {
        String platform = System.getProperty("os.name") + " " + System.getProperty("os.arch");
        if (!platform.matches("(Linux|Mac OS X) (amd64|x86_64|aarch64)")) {
            throw new MillraceException(
                    Reason.UNSUPPORTED_PLATFORM,
                    "Millrace's locks need Linux or macOS, on x86-64 or AArch64, and this is %s. Run it in a Linux container or virtual machine."
                            .formatted(platform));
        }
        try {
            return LockFile.open(file, readOnly);
        } catch (IOException e) {
            throw Failures.ofIo(store, "open", file, e);
        } catch (LinkageError e) {
            throw new MillraceException(
                    Reason.UNSUPPORTED_PLATFORM,
                    ("Millrace's locks need JNA, which cannot load: %s. Keep net.java.dev.jna:jna on the class path, and start the JVM with"
                                    + " --enable-native-access=ALL-UNNAMED -Djna.tmpdir=DIR, where DIR is writable, has room and is not mounted noexec.")
                            .formatted(e.getCause() == null ? e : e.getCause()),
                    e);
        }
    }
}
