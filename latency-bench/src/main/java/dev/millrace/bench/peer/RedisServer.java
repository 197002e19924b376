package dev.millrace.bench.peer;

import dev.millrace.bench.job.Job;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** A private Redis on loopback. On disk it syncs an append-only file every second, as Millrace does its log. */
public final class RedisServer implements AutoCloseable {
    private static final String PORT_FILE = "redis.port";

    private final Process process;

    public RedisServer(Job job) throws IOException {
        String port = Integer.toString(freePort());
        Path log = job.path().resolve("redis.log");
        process = new ProcessBuilder(
                        "redis-server",
                        "--bind",
                        "127.0.0.1",
                        "--port",
                        port,
                        "--dir",
                        job.directory(),
                        "--save",
                        "",
                        "--appendonly",
                        job.isOnDisk() ? "yes" : "no",
                        "--appendfsync",
                        "everysec",
                        "--auto-aof-rewrite-percentage",
                        "0")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        while (!Files.readString(log).contains("Ready to accept connections")) {
            if (!process.isAlive()) {
                throw new IOException("redis-server did not start:\n" + Files.readString(log));
            }
            LockSupport.parkNanos(1_000_000);
        }
        Files.writeString(job.path().resolve(PORT_FILE), port);
    }

    /** The version of the redis-server on the PATH, if there is one. */
    public static Optional<String> installedVersion() {
        try {
            Process probe = new ProcessBuilder("redis-server", "--version").start();
            String banner = new String(probe.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            return Optional.of(banner.strip().replaceFirst(".* v=(\\S+).*", "$1"));
        } catch (IOException notInstalled) {
            return Optional.empty();
        }
    }

    public static int portOf(Job job) throws IOException {
        return Integer.parseInt(Files.readString(job.path().resolve(PORT_FILE)));
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
