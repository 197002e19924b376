package dev.millrace.samples;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts a sample's other processes. In production they would be services of their own. */
public final class ChildJvm {
    private ChildJvm() {}

    /** Runs {@code program} with this JVM's class path and console. It is stopped when this JVM exits. */
    public static Process start(Class<?> program, String... arguments) throws IOException {
        Process process = command(program, arguments).inheritIO().start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        return process;
    }

    /** Waits for these processes, and throws if one failed. */
    public static void awaitSuccess(List<Process> processes) throws InterruptedException {
        for (Process process : processes) {
            if (process.waitFor() != 0) {
                throw new IllegalStateException("Process " + process.pid() + " failed. Its error is above.");
            }
        }
    }

    static ProcessBuilder command(Class<?> program, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.add("--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED");
        command.add("--enable-native-access=ALL-UNNAMED");
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), program.getName()));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }
}
