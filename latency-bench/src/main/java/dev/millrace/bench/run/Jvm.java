package dev.millrace.bench.run;

import dev.millrace.bench.job.Peer;
import dev.millrace.bench.worker.WorkerMain;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The command line of a measured JVM: the same heap and collector for all, and each peer's own flags. */
public final class Jvm {
    private static final List<String> COMMON_FLAGS = List.of(
            "-Xms512m",
            "-Xmx512m",
            "-XX:+UseParallelGC",
            "-XX:-UsePerfData",
            "--enable-native-access=ALL-UNNAMED",
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED");

    private static final String OPEN_ZIP = "--add-opens=java.base/java.util.zip=ALL-UNNAMED";
    private static final String NO_BOUNDS_CHECKS = "-Dagrona.disable.bounds.checks=true";

    private static final List<String> CHRONICLE_FLAGS = List.of(
            NO_BOUNDS_CHECKS,
            "-Djvm.resource.tracing=false",
            "-Ddisable.single.threaded.check=true",
            "-Dchronicle.analytics.disable=true",
            "--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED",
            "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
            "--add-exports=jdk.unsupported/sun.misc=ALL-UNNAMED",
            "--add-exports=jdk.compiler/com.sun.tools.javac.file=ALL-UNNAMED",
            "--add-opens=jdk.compiler/com.sun.tools.javac=ALL-UNNAMED",
            "--add-opens=java.base/java.io=ALL-UNNAMED",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
            "--add-opens=java.base/java.util=ALL-UNNAMED");

    private Jvm() {}

    public static Path home() {
        return Path.of(System.getProperty("java.home"));
    }

    public static Path launcher(Path jdk) {
        return jdk.resolve("bin").resolve("java");
    }

    public static List<String> flags(Peer peer, Settings settings) {
        List<String> flags = new ArrayList<>(COMMON_FLAGS);
        flags.addAll(
                switch (peer) {
                    case FLOOR -> List.of(NO_BOUNDS_CHECKS);
                    case AERON, AERON_CLAIM, AERON_SBE, AERON_ARCHIVE -> List.of(NO_BOUNDS_CHECKS, OPEN_ZIP);
                    case MILLRACE_CLUSTER, AERON_CLUSTER -> List.of(OPEN_ZIP);
                    case CHRONICLE, CHRONICLE_METHODS, CHRONICLE_METHODS_BARE -> CHRONICLE_FLAGS;
                    default -> List.<String>of();
                });
        flags.addAll(settings.jvmArguments());
        return flags;
    }

    static List<String> workerCommand(Peer peer, Settings settings) {
        List<String> command = new ArrayList<>();
        command.add(launcher(home()).toString());
        command.addAll(flags(peer, settings));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), WorkerMain.class.getName()));
        return command;
    }

    static Path buildDirectory() {
        return Objects.requireNonNull(ownClasses().getParent());
    }

    private static Path ownClasses() {
        try {
            return Path.of(Jvm.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }
}
