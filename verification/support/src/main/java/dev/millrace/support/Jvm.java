package dev.millrace.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Command lines for JVMs that start quickly and, with no escape analysis, hide no allocation. */
public final class Jvm {
    public static final String CLASS_PATH = System.getProperty("java.class.path");
    public static final List<String> ADD_OPENS = List.of("--add-opens", "java.base/jdk.internal.misc=ALL-UNNAMED");
    /** The exit status after SIGKILL. */
    public static final int KILLED = 128 + 9;

    private static final List<String> LIGHT_FLAGS =
            List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx256m");

    private Jvm() {}

    public static List<String> command(Class<?> main, Object... arguments) {
        return command(List.of(), main, arguments);
    }

    /** Runs {@code main} on this JVM's class path. {@code flags} may override that, and the heap's size. */
    public static List<String> command(List<String> flags, Class<?> main, Object... arguments) {
        return bareCommand(Stream.concat(ADD_OPENS.stream(), flags.stream()).toList(), main.getName(), arguments);
    }

    /** As {@link #command}, without {@link #ADD_OPENS}. */
    public static List<String> bareCommand(List<String> flags, String main, Object... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(LIGHT_FLAGS);
        command.add("--enable-native-access=ALL-UNNAMED");
        command.addAll(List.of("-cp", CLASS_PATH));
        command.addAll(flags);
        command.add(main);
        Arrays.stream(arguments).map(String::valueOf).forEach(command::add);
        return command;
    }

    /** Sends a signal such as STOP, and says whether the process was there to get it. */
    public static boolean signal(String name, long pid) {
        try {
            Process kill = new ProcessBuilder("sh", "-c", "kill -s %s %d".formatted(name, pid)).start();
            return kill.onExit().join().exitValue() == 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
