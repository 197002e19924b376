package dev.millrace.support;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Starts JVMs for a test, and kills those that are left at its end. */
public final class Children implements AfterEachCallback {
    private final List<Process> started = new ArrayList<>();

    public Process start(Class<?> main, Object... args) throws IOException {
        return start(new ProcessBuilder(Jvm.command(List.of("-Xmx64m"), main, args)));
    }

    public Process start(ProcessBuilder builder) throws IOException {
        Process process = builder.start();
        started.add(process);
        return process;
    }

    public static void kill(Process process) {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        started.forEach(Children::kill);
    }
}
