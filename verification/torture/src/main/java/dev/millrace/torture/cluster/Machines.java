package dev.millrace.torture.cluster;

import dev.millrace.support.Jvm;
import dev.millrace.torture.Violation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.IoUtil;

/** Three machines on a bridge, each behind a firewall that opens its ten ports. It needs the namespaces that {@code bin/torture-cluster} makes. */
final class Machines {
    /** The one whose disk is small enough to fill. */
    static final int SMALL_DISK = 2;

    private static final String MEMBERS = "10.77.0.1:9000,10.77.0.2:9000,10.77.0.3:9000";

    private final Path directory;
    private final Path launcher;
    private final Map<Integer, Process> nodes = new HashMap<>();
    private final Map<Integer, Process> applications = new HashMap<>();

    Machines(Path directory, Path launcher) {
        this.directory = directory;
        this.launcher = launcher;
        shell("""
                mount -t tmpfs tmpfs /run
                mount -t tmpfs tmpfs /dev/shm
                (umask 077; head -c 32 /dev/urandom | base64 > secret)
                mkdir disk-0 disk-1 disk-2
                mount -t tmpfs -o size=512m tmpfs disk-2
                ip link add name switch type bridge
                ip link set switch up
                for n in 0 1 2; do
                  ip netns add m$n
                  ip link add name wire$n type veth peer name eth0 netns m$n
                  ip link set wire$n master switch up
                  ip -n m$n address add 10.77.0.$((n + 1))/24 dev eth0
                  ip -n m$n link set eth0 up
                  ip -n m$n link set lo up
                  ip netns exec m$n nft -f - <<END
                table ip wall {
                  chain cut { type filter hook input priority -1; }
                  chain ports {
                    type filter hook input priority 0; policy drop;
                    iif lo accept
                    ct state established accept
                    meta l4proto { tcp, udp } th dport 9000-9009 accept
                  }
                }
                END
                done
                """);
    }

    static Path storeOf(Path directory, int machine) {
        return directory.resolve("disk-" + machine).resolve("store");
    }

    private Process start(String log, List<String> command) {
        try {
            return new ProcessBuilder(command)
                    .directory(directory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            directory.resolve(log + ".log").toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void run(List<String> command) {
        if (start("commands", command).onExit().join().exitValue() != 0) {
            throw new Violation("%s failed: see commands.log".formatted(command));
        }
    }

    private void shell(String script) {
        run(List.of("sh", "-ec", script));
    }

    private List<String> millraceOn(int machine, String... words) {
        return Stream.concat(
                        Stream.of(
                                "ip",
                                "netns",
                                "exec",
                                "m" + machine,
                                launcher.toString(),
                                "--dir",
                                storeOf(directory, machine).toString()),
                        Stream.of(words))
                .toList();
    }

    void runOn(int machine, String... words) {
        run(millraceOn(machine, words));
    }

    /** Starts what is not running there. */
    void start(int machine, boolean withApplication) {
        nodes.computeIfAbsent(
                machine,
                absent -> start(
                        "node-" + machine,
                        millraceOn(
                                machine,
                                "node",
                                "--id",
                                "" + machine,
                                "--members",
                                MEMBERS,
                                "--trusted-network",
                                "--secret-file=secret")));
        if (withApplication) {
            applications.computeIfAbsent(
                    machine,
                    absent -> start("application-" + machine, Jvm.command(Application.class, directory, machine)));
        }
    }

    void stopNode(int machine) {
        Process node = Objects.requireNonNull(nodes.remove(machine));
        node.destroy();
        if (node.onExit().join().exitValue() != 0) {
            throw new Violation("node %d did not stop cleanly".formatted(machine));
        }
    }

    void kill(int machine, boolean withApplication) {
        Stream.of(nodes.remove(machine), withApplication ? applications.remove(machine) : null)
                .filter(Objects::nonNull)
                .map(Process::destroyForcibly)
                .toList()
                .forEach(process -> process.onExit().join());
    }

    void killApplications() {
        applications
                .values()
                .forEach(process -> process.destroyForcibly().onExit().join());
        applications.clear();
    }

    void signal(int machine, String name) {
        Stream.of(nodes, applications)
                .forEach(processes -> Jvm.signal(
                        name, Objects.requireNonNull(processes.get(machine)).pid()));
    }

    /** From now on {@code deaf} hears nothing from {@code other}. */
    void cut(int deaf, int other) {
        shell("ip netns exec m%d nft add rule ip wall cut ip saddr 10.77.0.%d drop".formatted(deaf, other + 1));
    }

    void heal() {
        shell("for n in 0 1 2; do ip netns exec m$n nft flush chain ip wall cut; done");
    }

    void fillDisk() {
        shell("! cat /dev/zero > disk-2/ballast");
    }

    void freeDisk() {
        shell("rm disk-2/ballast");
    }

    /** The small disk goes with the namespace. */
    void keepEvidence() {
        shell("cp -a disk-2 disk-2.copy || true");
    }

    void remove() {
        IntStream.range(0, Books.MACHINES).forEach(machine -> kill(machine, true));
        shell("umount --lazy disk-2");
        IoUtil.delete(directory.toFile(), false);
    }

    ProcessHandle node(int machine) {
        return Objects.requireNonNull(nodes.get(machine)).toHandle();
    }

    void requireAlive() {
        Stream.of(nodes, applications)
                .forEach(processes -> processes.forEach((machine, process) -> {
                    if (!process.isAlive()) {
                        throw new Violation(
                                "a process of machine %d exited with %d".formatted(machine, process.exitValue()));
                    }
                }));
    }
}
