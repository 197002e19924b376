package dev.millrace.simulator.machine;

import dev.millrace.internal.clock.GuardedClock;
import dev.millrace.internal.files.Mount;
import dev.millrace.internal.offheap.Mappings;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.ThreadLocalRandom;
import org.agrona.concurrent.IdleStrategy;
import org.jspecify.annotations.Nullable;

/** Everything else that could make two runs of one seed differ: time, chance, hash order and the host's file system. */
public final class Surroundings {
    private static final long ROOMY_BYTES = 1L << 40;

    private static @Nullable FileStore anyFileStore;

    private Surroundings() {}

    @StandsIn(System.class)
    public static long nanoTime() {
        return Hooks.machine().scheduler().current().nanoTime();
    }

    @StandsIn(System.class)
    public static long currentTimeMillis() {
        return Hooks.machine().wallMillis();
    }

    @StandsIn(IdleStrategy.class)
    public static void idle(IdleStrategy strategy) {
        Hooks.machine().sleep(Duration.ofMillis(5));
    }

    @StandsIn(ThreadLocalRandom.class)
    public static long nextLong(ThreadLocalRandom source) {
        return Hooks.machine().chance().nextLong();
    }

    @StandsIn(ThreadLocalRandom.class)
    public static long nextLong(ThreadLocalRandom source, long bound) {
        return nextLong(source, 0, bound);
    }

    @StandsIn(ThreadLocalRandom.class)
    public static long nextLong(ThreadLocalRandom source, long origin, long bound) {
        return Hooks.machine().chance().nextLong(origin, bound);
    }

    @StandsIn(ConcurrentHashMap.class)
    public static <T> Set<T> newKeySet() {
        return new CopyOnWriteArraySet<>();
    }

    /** The real one reads the mount table each time, and nothing that it says is used. */
    @StandsIn(Files.class)
    public static FileStore getFileStore(Path path) throws IOException {
        if (anyFileStore == null) {
            anyFileStore = Files.getFileStore(path);
        }
        return anyFileStore;
    }

    @StandsIn(Mount.class)
    public static Mount of(Path directory) {
        return new Mount(Hooks.machine().isInMemory() ? "tmpfs" : "ext4", 0);
    }

    @StandsIn(GuardedClock.class)
    public static long monotonicMillis() {
        return Hooks.machine().millis();
    }

    /** Dead actors never unmap. */
    @StandsIn(Mappings.class)
    public static int count() {
        return 0;
    }

    @StandsIn(FileStore.class)
    public static long getTotalSpace(FileStore store) {
        return ROOMY_BYTES;
    }

    @StandsIn(FileStore.class)
    public static long getUsableSpace(FileStore store) {
        return ROOMY_BYTES;
    }
}
