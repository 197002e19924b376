package dev.millrace.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Redis's own server, on a free loopback port. A test that starts one {@link Needs} it on the PATH. */
public final class RealRedis implements AutoCloseable {
    private static final String VERSION = "8.8.0";

    private final Process process;
    private final int port;

    public RealRedis(Path directory) throws IOException {
        require("redis-server");
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        Path log = directory.resolve("redis.log");
        process = new ProcessBuilder("redis-server", "--bind", "127.0.0.1", "--port", "" + port, "--save", "")
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            Await.until("Redis is ready", () -> !process.isAlive() || isReady(log));
            assertThat(process.isAlive()).as(Files.readString(log)).isTrue();
        } catch (RuntimeException | AssertionError failure) {
            close();
            throw failure;
        }
    }

    private static boolean isReady(Path log) {
        try {
            return Files.readString(log).contains("Ready to accept connections");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The test {@link Needs} this release of the program. */
    public static void require(String program) {
        String what = program + " " + VERSION;
        String found = Needs.command(what, List.of(program, "--version"));
        Needs.that(what + ", not " + found, found.contains(VERSION));
    }

    public int port() {
        return port;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
