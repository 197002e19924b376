package dev.millrace.torture;

import dev.millrace.support.Jvm;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** The running processes, one for each part. */
final class Cast implements AutoCloseable {

    private final Path directory;
    private final Ledger ledger;
    private final Map<Part, Process> processes = new EnumMap<>(Part.class);
    private final List<String> flags = new ArrayList<>();
    // A paused process cannot notice that this one has gone.
    private final Thread reaper = new Thread(this::killAll);

    Cast(Path directory, Ledger ledger) {
        this.directory = directory;
        this.ledger = ledger;
        flags.add("-XX:ErrorFile=" + directory.resolve("crash-%p.log"));
        // Most processes live for seconds, and would spend much of that in the compiler.
        flags.add("-XX:CompileThresholdScaling=10");
        Runtime.getRuntime().addShutdownHook(reaper);
    }

    /** Starting JVMs is most of a run's work, and an archive of their classes more than halves it. It needs jars. */
    void archiveClasses() throws IOException, InterruptedException {
        if (Pattern.compile(File.pathSeparator).splitAsStream(Jvm.CLASS_PATH).allMatch(path -> path.endsWith(".jar"))) {
            Path archive = directory.resolve("classes.jsa");
            Path stage = Files.createDirectory(directory.resolve("rehearsal"));
            Process rehearsal = launch(
                    Actor.REHEARSAL,
                    Jvm.command(
                            List.of("-XX:ArchiveClassesAtExit=" + archive), Actor.class, stage, Actor.REHEARSAL, 0));
            if (rehearsal.waitFor(2, TimeUnit.MINUTES) && Files.exists(archive)) {
                flags.add("-XX:SharedArchiveFile=" + archive);
            }
            rehearsal.destroyForcibly().waitFor();
        }
    }

    synchronized void start(Part part, long seed) throws IOException {
        List.of(Ledger.Word.STARTED, Ledger.Word.ROUNDS, Ledger.Word.HURRY).forEach(word -> ledger.set(part, word, 0));
        processes.put(part, launch(part.name(), Jvm.command(flags, Actor.class, directory, part, seed)));
    }

    private Process launch(String name, List<String> command) throws IOException {
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(logOf(name).toFile()))
                .start();
    }

    void kill(Part part) throws IOException, InterruptedException {
        // Through the handle, since Process.destroyForcibly also closes the pipe that the actor watches.
        processOf(part).toHandle().destroyForcibly();
        if (processOf(part).waitFor() != Jvm.KILLED) {
            throw failureOf(part);
        }
        processOf(part).getOutputStream().close();
    }

    /** Ends the part's rest. */
    void wake(Part part) throws IOException {
        try {
            processOf(part).getOutputStream().write(0);
            processOf(part).getOutputStream().flush();
        } catch (IOException e) {
            requireAllAlive();
            throw e;
        }
    }

    /** Sends STOP or CONT. */
    void signal(Part part, String signal) throws IOException {
        if (!Jvm.signal(signal, processOf(part).pid())) {
            requireAllAlive();
            throw new IOException("Could not send SIG%s to %s".formatted(signal, part));
        }
    }

    void requireAllAlive() throws IOException {
        for (Part part : Part.values()) {
            if (!processOf(part).isAlive()) {
                throw failureOf(part);
            }
        }
    }

    private Violation failureOf(Part part) throws IOException {
        return new Violation("%s exited by itself with status %d:%n%s"
                .formatted(part, processOf(part).exitValue(), Files.readString(logOf(part.name()))));
    }

    private synchronized Process processOf(Part part) {
        return Objects.requireNonNull(processes.get(part));
    }

    private Path logOf(String name) {
        return directory.resolve(name + ".log");
    }

    private synchronized void killAll() {
        processes.values().forEach(Process::destroyForcibly);
        processes.values().forEach(process -> process.onExit().join());
    }

    @Override
    public void close() {
        killAll();
        Runtime.getRuntime().removeShutdownHook(reaper);
    }
}
