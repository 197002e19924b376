package dev.millrace.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Another JVM, whose main method uses {@link Child}. Its errors are part of its output. */
public final class ChildJvm implements AutoCloseable {

    private final Process process;
    private final List<String> output = new CopyOnWriteArrayList<>();
    private final Thread listener = new Thread(this::listen, "child-output");
    private int linesSeen;

    /** Runs a {@link Jvm#command}. */
    public ChildJvm(List<String> command) {
        try {
            process = new ProcessBuilder(command).redirectErrorStream(true).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        listener.setDaemon(true);
        listener.start();
    }

    private void listen() {
        try (BufferedReader lines = process.inputReader(UTF_8)) {
            lines.lines().forEach(output::add);
        } catch (IOException | UncheckedIOException e) {
            output.add("(output ended: " + e + ")");
        }
    }

    public long pid() {
        return process.pid();
    }

    /** Waits for the next line that starts with {@code prefix}, and returns the rest of it. */
    public String await(String prefix) {
        while (true) {
            Await.until("the child says " + prefix, () -> linesSeen < output.size() || !listener.isAlive());
            if (linesSeen == output.size()) {
                throw new AssertionError("The child ended without saying '%s':%n%s".formatted(prefix, output()));
            }
            String line = output.get(linesSeen++);
            if (line.startsWith(prefix)) {
                return line.substring(prefix.length()).strip();
            }
        }
    }

    /** Lets the child return from {@link Child#awaitGo}. */
    public void go() {
        try {
            process.getOutputStream().write('\n');
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw new AssertionError("The child has ended:\n" + output(), e);
        }
    }

    public void requireAlive() {
        if (!process.isAlive()) {
            throw new AssertionError("The child exited with %d:%n%s".formatted(awaitExit(), output()));
        }
    }

    /** Sends SIGKILL and waits. Fails if the child had already ended some other way. */
    public void kill() {
        process.toHandle().destroyForcibly();
        awaitKilled();
    }

    public void awaitKilled() {
        assertThat(awaitExit()).as(this::output).isEqualTo(Jvm.KILLED);
    }

    public int awaitExit() {
        Await.until("the child exits", () -> !process.isAlive() && !listener.isAlive());
        return process.exitValue();
    }

    /** Sends SIGSTOP, and waits until every thread has stopped. */
    public void pause() {
        signal("STOP");
        Await.until("the child has stopped", this::hasStopped);
    }

    public void resume() {
        signal("CONT");
    }

    private boolean hasStopped() {
        try (Stream<Path> threads = Files.list(Path.of("/proc", Long.toString(pid()), "task"))) {
            for (Path thread : threads.toList()) {
                if (!Files.readString(thread.resolve("stat")).contains(") T ")) {
                    return false;
                }
            }
            return true;
        } catch (IOException threadHasEnded) {
            return false;
        }
    }

    private void signal(String name) {
        assertThat(Jvm.signal(name, pid())).as(this::output).isTrue();
    }

    public String output() {
        return String.join("\n", output);
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.toHandle().destroyForcibly();
        awaitExit();
    }
}
