package dev.millrace.cli.internal.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Await;
import dev.millrace.support.Needs;
import dev.millrace.support.RealRedis;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.util.SafeEncoder;

/** A Redis or a Valkey on loopback, with any options, which can be started again on its port. */
final class Server implements AutoCloseable {
    private final List<String> command;
    private final Path directory;
    private final int port = freePort();
    private Process process;

    private Server(String program, Path scratch, String... options) throws IOException {
        directory = Files.createTempDirectory(scratch, "server");
        command = new ArrayList<>(List.of(program, "--bind", "127.0.0.1", "--port", "" + port, "--save", ""));
        command.addAll(List.of(options));
        process = start();
    }

    static Server redis(Path scratch, String... options) throws IOException {
        RealRedis.require("redis-server");
        return new Server("redis-server", scratch, options);
    }

    /** Each has a program called redis-server, so they are not on the PATH, but where .ci/run installs them. */
    static Server other(String name, Path scratch) throws IOException {
        String cache = Objects.requireNonNullElse(System.getenv("XDG_CACHE_HOME"), System.getenv("HOME") + "/.cache");
        Path program = Path.of(cache, "millrace-ci", name, "bin", "redis-server");
        Needs.that(program.toString(), Files.isExecutable(program));
        return new Server(program.toString(), scratch);
    }

    static int freePort() throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return free.getLocalPort();
        }
    }

    private Process start() throws IOException {
        Path log = directory.resolve("log");
        Process started = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Await.until("the server is ready", () -> !started.isAlive() || read(log).contains("Ready to accept"));
        assertThat(started.isAlive()).as(read(log)).isTrue();
        return started;
    }

    private static String read(Path log) {
        try {
            return Files.readString(log);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** It comes back with what the last SAVE had, or else empty. */
    void restart() throws IOException {
        close();
        process = start();
    }

    int port() {
        return port;
    }

    String address() {
        return "redis://127.0.0.1:" + port;
    }

    /** Returns the last reply, as text. */
    String send(String... commands) {
        try (Jedis client = new Jedis("127.0.0.1", port)) {
            Object reply = null;
            for (String line : commands) {
                String[] words = line.split(" ", -1);
                reply = client.sendCommand(() -> words[0].getBytes(UTF_8), Arrays.copyOfRange(words, 1, words.length));
            }
            return String.valueOf(SafeEncoder.encodeObject(reply));
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
