package dev.millrace.internal.offheap;

import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts the files that this process has mapped. A JVM that reaches the kernel's limit aborts. */
public final class Mappings {
    private static final int USUAL_KERNEL_LIMIT = 65_530;
    // The rest is for the JVM's heap and threads, and for the application.
    private static final int LIMIT = kernelLimit() / 8 * 7;
    private static final int CROWDED = LIMIT / 4 * 3;
    private static final AtomicInteger COUNT = new AtomicInteger();

    private Mappings() {}

    public static int count() {
        return COUNT.get();
    }

    /** Whether to unmap what is idle before mapping more. */
    public static boolean areCrowded() {
        return wouldCrowd(count());
    }

    public static boolean wouldCrowd(int mappings) {
        return mappings >= CROWDED;
    }

    static void requireRoom() throws IOException {
        if (count() >= LIMIT) {
            throw new IOException(
                    "this process has %d files mapped and in use; close some handles, or raise vm.max_map_count"
                            .formatted(count()));
        }
    }

    static void add(int change) {
        COUNT.addAndGet(change);
    }

    private static int kernelLimit() {
        // Buffered, because the kernel answers only the first read.
        try (BufferedReader setting =
                new BufferedReader(new FileReader("/proc/sys/vm/max_map_count", StandardCharsets.US_ASCII))) {
            return Integer.parseInt(setting.readLine());
        } catch (IOException notLinux) {
            return USUAL_KERNEL_LIMIT;
        }
    }
}
