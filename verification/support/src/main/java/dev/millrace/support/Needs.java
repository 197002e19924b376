package dev.millrace.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Assumptions;

/**
 * What a test needs beyond Linux, a JDK and the POSIX utilities. A test that lacks something says so and is skipped.
 * With {@code CI=true} it fails, since a skip there would hide it for good.
 */
public final class Needs {
    private Needs() {}

    /** Programs on the PATH. */
    public static void programs(String... names) {
        for (String name : names) {
            command(name + " on the PATH", List.of("sh", "-c", "command -v \"$0\"", name));
        }
    }

    /** A privilege or a facility of the kernel, which a probe tries out. Returns what the probe printed. */
    public static String command(String what, List<String> probe) {
        try {
            Process process =
                    new ProcessBuilder(probe).redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
            that(
                    output.isEmpty() ? what : what + " (" + output + ")",
                    process.onExit().join().exitValue() == 0);
            return output;
        } catch (IOException e) {
            return lack(what + " (" + e.getMessage() + ")");
        }
    }

    /** For a test of durability, which a store on tmpfs never claims. */
    public static void temporaryFilesOnADisk() {
        command(
                "java.io.tmpdir on a disk",
                List.of(
                        "sh",
                        "-c",
                        "! stat -fc %T \"$0\" | grep -E 'tmpfs|ramfs'",
                        System.getProperty("java.io.tmpdir")));
    }

    public static void that(String what, boolean isPresent) {
        if (!isPresent) {
            lack(what);
        }
    }

    private static String lack(String what) {
        if (Effort.IN_CI) {
            throw new AssertionError("This test needs " + what + ". With CI=true it may not be skipped.");
        }
        String message = "Skipped a test that needs " + what + ".";
        // Maven counts skipped tests, but does not show their reasons.
        System.out.println(message);
        return Assumptions.abort(message);
    }
}
