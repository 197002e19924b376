package dev.millrace.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs a scenario's {@code main} in a child JVM, with mounts that nobody else sees and that go when it ends. */
public final class Sandbox {
    private static final List<String> UNSHARE = List.of("unshare", "--map-root-user", "--mount", "sh", "-ec");

    private Sandbox() {}

    /** The scenario's first argument is an empty tmpfs of this size. Returns what it printed. */
    public static String onTmpfs(Path root, int megabytes, List<String> flags, Class<?> scenario, Object... arguments)
            throws IOException, InterruptedException {
        return onTmpfs(root, megabytes, ":", flags, scenario, arguments);
    }

    /** Also runs {@code script}, in the shell that becomes the JVM, with the tmpfs as {@code $0}. */
    public static String onTmpfs(
            Path root, int megabytes, String script, List<String> flags, Class<?> scenario, Object... arguments)
            throws IOException, InterruptedException {
        Path disk = Files.createDirectory(root.resolve("disk"));
        String setUp = "mount -t tmpfs -o size=%dm tmpfs \"$0\"; %s; exec \"$@\"".formatted(megabytes, script);
        List<String> command = new ArrayList<>(UNSHARE);
        command.addAll(List.of(setUp, disk.toString()));
        Needs.command(
                "mounting in a private namespace",
                Stream.concat(command.stream(), Stream.of("true")).toList());
        command.addAll(Jvm.command(
                flags,
                scenario,
                Stream.concat(Stream.of(disk), Stream.of(arguments)).toArray()));
        return run(root, command);
    }

    /** As {@link #onTmpfs}, as the real root, for loop devices and other users. The scenario mounts what it needs. */
    public static String asRoot(Path root, List<String> flags, Class<?> scenario, Object... arguments)
            throws IOException, InterruptedException {
        needsAsRoot(root, "to give files away", "touch file; chown 12345:54321 file");
        List<String> command = new ArrayList<>(List.of("unshare", "--mount"));
        command.addAll(Jvm.command(
                flags,
                scenario,
                Stream.concat(Stream.of(root), Stream.of(arguments)).toArray()));
        return run(root, command);
    }

    /** The test {@link Needs} root, loop devices, and these file systems' tools and drivers. */
    public static void needsFileSystems(Path root, String... types) {
        for (String type : types) {
            String make = type.equals("squashfs")
                    ? "mksquashfs volume image -quiet"
                    : "truncate -s 320M image; mkfs." + type + " -q image";
            needsAsRoot(root, "to make and mount " + type, "mkdir volume; " + make + "; mount -o loop image volume");
        }
    }

    /** The script runs in a tmpfs of its own, so it leaves nothing. */
    private static void needsAsRoot(Path root, String purpose, String script) {
        String probe = "mount -t tmpfs tmpfs \"$0\"; cd \"$0\"; " + script;
        Needs.command("root, " + purpose, List.of("unshare", "--mount", "sh", "-ec", probe, root.toString()));
    }

    /** For a scenario: runs a script in its working directory, which is the test's own. */
    public static void shell(String script) throws IOException, InterruptedException {
        run(Path.of("").toAbsolutePath(), List.of("sh", "-ec", script));
    }

    /** Returns what the command printed, and fails with that unless it succeeds. */
    public static String run(Path root, List<String> command) throws IOException, InterruptedException {
        Path log = Files.createTempFile(root, "child", ".log");
        Process child = new ProcessBuilder(command)
                .directory(root.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            boolean succeeded = child.waitFor(10, TimeUnit.MINUTES) && child.exitValue() == 0;
            String output = Files.readString(log);
            assertThat(succeeded).withFailMessage(() -> output).isTrue();
            return output;
        } finally {
            child.descendants().forEach(ProcessHandle::destroyForcibly);
            child.destroyForcibly();
        }
    }
}
