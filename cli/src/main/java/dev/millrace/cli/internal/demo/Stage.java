package dev.millrace.cli.internal.demo;

import dev.millrace.cli.internal.shell.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.agrona.IoUtil;

/** The demo's temporary directory and child processes, which are removed at the end, on Ctrl-C too. */
final class Stage implements AutoCloseable {
    private static final Path SHARED_MEMORY = Path.of("/dev/shm");
    private static final long ROOM_NEEDED = 60L << 20;
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(60);

    private final Path directory;
    private final Map<String, Process> children = new LinkedHashMap<>();
    private boolean closed;

    /** One that is not {@code small} is always on disk. */
    Stage(boolean small) throws IOException {
        boolean inMemory = small
                && Files.isWritable(SHARED_MEMORY)
                && SHARED_MEMORY.toFile().getUsableSpace() > ROOM_NEEDED;
        directory = Files.createTempDirectory(
                inMemory ? SHARED_MEMORY : Path.of(System.getProperty("java.io.tmpdir")), "millrace-demo-");
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    Path directory() {
        return directory;
    }

    synchronized Process start(String role, String... details) throws IOException {
        requireOpen();
        Process child = new ProcessBuilder(Stream.concat(
                                Stream.of(
                                        Path.of(System.getProperty("java.home"), "bin", "java")
                                                .toString(),
                                        "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                                        "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
                                        "--enable-native-access=ALL-UNNAMED",
                                        "-Xmx96m",
                                        "-XX:+UseSerialGC",
                                        // A killed JVM would leave its performance data file behind.
                                        "-XX:-UsePerfData",
                                        "-cp",
                                        System.getProperty("java.class.path"),
                                        DemoProcess.class.getName(),
                                        directory.toString(),
                                        role),
                                Stream.of(details))
                        .toList())
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        children.put(role, child);
        return child;
    }

    /** Sends SIGKILL and waits for the end. */
    synchronized void kill(String role) {
        Process child = children.remove(role);
        if (child != null) {
            child.destroyForcibly().onExit().join();
        }
    }

    void expect(String awaited, BooleanSupplier condition) {
        if (!await(condition)) {
            throw new Failure("The demo gave up waiting for %s. Try again on a quieter machine.".formatted(awaited));
        }
    }

    /** Waits for {@code condition}; false if it takes too long. Fails if a child does. */
    boolean await(BooleanSupplier condition) {
        long startNs = System.nanoTime();
        while (!condition.getAsBoolean()) {
            requireHealthyChildren();
            if (System.nanoTime() - startNs > PATIENCE_NS) {
                return false;
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        }
        return true;
    }

    @Override
    public synchronized void close() {
        closed = true;
        // SIGTERM first, so that a node removes its shared memory.
        children.values().forEach(child -> child.toHandle().destroy());
        children.values()
                .forEach(child -> child.onExit()
                        .completeOnTimeout(child, 10, TimeUnit.SECONDS)
                        .join());
        List.copyOf(children.keySet()).forEach(this::kill);
        IoUtil.delete(directory.toFile(), true);
    }

    private synchronized void requireHealthyChildren() {
        requireOpen();
        children.forEach((role, child) -> {
            if (!child.isAlive() && child.exitValue() != 0) {
                throw new Failure("The demo's %s ended early, with code %d.".formatted(role, child.exitValue()));
            }
        });
    }

    private void requireOpen() {
        if (closed) {
            throw new Failure("The demo was interrupted.");
        }
    }
}
