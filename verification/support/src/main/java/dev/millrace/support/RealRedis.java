package dev.millrace.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Assumptions;

/** Redis's own programs, found on the PATH. Where {@code CI=true}, their absence is a failure. */
public final class RealRedis implements AutoCloseable {
    private static final String VERSION = "8.8.0";

    private final Process process;
    private final int port;

    public RealRedis(Path directory) throws IOException {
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

    /** Skips the test, saying so, unless this release of the program is on the PATH. */
    public static void require(String program, String otherwise) {
        String found = version(program);
        if (found.contains(VERSION)) {
            return;
        }
        String message = "%s %s is not on the PATH (%s).".formatted(program, VERSION, found);
        assertThat(System.getenv("CI")).as(message + " CI must install it.").isNotEqualTo("true");
        System.out.println(message + " " + otherwise);
        Assumptions.abort(message);
    }

    private static String version(String program) {
        try (InputStream out = new ProcessBuilder(program, "--version").start().getInputStream()) {
            return new String(out.readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            return "none found";
        }
    }

    public int port() {
        return port;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
