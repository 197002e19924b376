package dev.millrace.torture.cluster;

import dev.millrace.support.Jvm;
import dev.millrace.torture.Violation;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.IoUtil;

/** Three machines on a bridge, each behind a firewall that opens its ten ports. It needs the namespaces that {@code bin/torture-cluster} makes. */
final class Machines {
    /** The one whose disk is small enough to fill. */
    static final int SMALL_DISK = 2;

    private static final String MEMBERS = "m0.test:9000,m1.test:9000,m2.test:9000";

    private final Path directory;
    private final Path launcher;
    private final Map<Integer, Process> nodes = new HashMap<>();
    private final Map<Integer, Process> applications = new HashMap<>();
    // Each machine's, as meddle.c reads them.
    private final List<LongBuffer> dials;

    Machines(Path directory, Path launcher) throws IOException {
        this.directory = directory;
        this.launcher = launcher;
        try (InputStream source = Objects.requireNonNull(Machines.class.getResourceAsStream("meddle.c"))) {
            Files.copy(source, directory.resolve("meddle.c"));
        }
        this.dials = IntStream.range(0, Books.MACHINES)
                .mapToObj(machine -> IoUtil.mapNewFile(dialsOf(machine).toFile(), 2 * Long.BYTES)
                        .order(ByteOrder.nativeOrder())
                        .asLongBuffer())
                .toList();
        shell("""
                cc -O -shared -fPIC -o meddle.so meddle.c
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
                  chain forbidden { type filter hook output priority 0; }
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
        heal();
    }

    private Path dialsOf(int machine) {
        return directory.resolve("dials-" + machine);
    }

    static Path socketOf(Path directory, int machine) {
        return directory.resolve("redis-" + machine);
    }

    static Path storeOf(Path directory, int machine) {
        return directory.resolve("disk-" + machine).resolve("store");
    }

    private Process start(String log, List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment()
                .merge(
                        "MILLRACE_JAVA_OPTS",
                        "-Djdk.net.hosts.file=" + directory.resolve("hosts"),
                        (given, own) -> given + " " + own);
        try {
            return builder.directory(directory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            directory.resolve(log + ".log").toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** With that machine's clock and disk. */
    private Process startOn(int machine, String log, List<String> command) {
        return start(
                log + "-" + machine,
                Stream.concat(
                                Stream.of(
                                        "env",
                                        "LD_PRELOAD=" + directory.resolve("meddle.so"),
                                        "MILLRACE_DIALS=" + dialsOf(machine)),
                                command.stream())
                        .toList());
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
                absent -> startOn(
                        machine,
                        "node",
                        millraceOn(
                                machine,
                                "node",
                                "--id",
                                "" + machine,
                                "--members",
                                MEMBERS,
                                "--unix-socket",
                                "" + socketOf(directory, machine),
                                "--trusted-network",
                                "--secret-file=secret")));
        if (withApplication) {
            applications.computeIfAbsent(
                    machine,
                    absent -> startOn(machine, "application", Jvm.command(Application.class, directory, machine)));
        }
    }

    /** Sends SIGTERM. */
    CompletableFuture<Void> stopNode(int machine) {
        Process node = Objects.requireNonNull(nodes.remove(machine));
        node.destroy();
        return node.onExit().thenAccept(ended -> {
            if (ended.exitValue() != 0) {
                throw new Violation("node %d did not stop cleanly".formatted(machine));
            }
        });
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

    /** What {@code sender} sends to {@code other} fails with EPERM. */
    void forbid(int sender, int other) {
        shell("ip netns exec m%d nft add rule ip wall forbidden ip daddr 10.77.0.%d drop".formatted(sender, other + 1));
    }

    void removeRoute(int sender, int other) {
        shell("ip -n m%d route add unreachable 10.77.0.%d".formatted(sender, other + 1));
    }

    void removeName(int machine) {
        shell("sed -i /m%d/d hosts".formatted(machine));
    }

    /** What the others send it waits in their kernels, for an answer to ARP. */
    void unplug(int machine) {
        shell("ip link set wire%d down; for n in 0 1 2; do ip -n m$n neighbour flush all; done".formatted(machine));
    }

    void skewClock(int machine, Duration by) {
        dials.get(machine).put(0, by.toSeconds());
    }

    void slowFlushes(int machine, Duration by) {
        dials.get(machine).put(1, by.toMillis());
    }

    void heal() {
        dials.forEach(each -> each.put(0, 0).put(1, 0));
        shell("""
                for n in 0 1 2; do
                  echo "10.77.0.$((n + 1)) m$n.test" >> hosts.new
                  ip link set wire$n up
                  ip -n m$n route flush type unreachable
                  ip netns exec m$n nft 'flush chain ip wall cut; flush chain ip wall forbidden'
                done
                mv hosts.new hosts
                """);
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
